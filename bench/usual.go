package main

import (
	"regexp"
	"strings"
)

// usualGroups are those that the report runs by default: every feature through each of
// its interfaces, small and large. Keep them to 120 rows and to four minutes on Zen 3.
var usualGroups = []string{
	"crc/size=100/align=13",
	"crc/size=4096/align=0",
	"crc/size=131072/align=0",
	"crc/random/size=1..300",
	"crc/cold/size=65536",
	"crc/chunks/size=512/align=0",
	"crc/copy/size=100/align=0",
	"crc/copy/size=262144/align=0",
	"crc/chain/size=15",
	"crc/combine/len=1000",
	"crc/at/size=536870912",
	"crc32/size=100",
	"kernel/sse42/size=65536",
	"kernel/pclmul/size=65536",
	"kernel/avx2/size=65536",
	"portable/purego/few",
	"portable/386/few",
	"portable/wasm/few",

	"envelope/memory/64KiB",
	"envelope/memory/16MiB",
	"envelope/read/in-cache",
	"envelope/read/requests",
	"envelope/command/seal/64KiB",
	"envelope/command/seal/16MiB",
	"envelope/command/verify/16MiB",
	"envelope/recovery/repair/16MiB",

	"run/merge/random16/inputs=8",
	"run/scheduled/0-6",
	"run/file/16",
	"run/write/0-6",
	"run/split/128MiB",
	"run/stack/get/paths",
	"run/stack/scan/paths",
	"run/level",
	"run/backward/random16",
	"run/find",
	"run/object-store/read",
	"run/command/small",

	"command/sum/1GiB",
	"command/sum/20000x4KiB",
	"command/sum/tiny",

	"kafka/segment/16KiB",
	"kafka/folder/small",
	"kafka/search/pairs",
	"kafka/salvage",
	"kafka/verify/72B",
	"kafka/stamp/16KiB",
}

// exactly returns an expression that matches the given names and no others.
func exactly(names []string) *regexp.Regexp {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, regexp.QuoteMeta(name))
	}
	return regexp.MustCompile("^(" + strings.Join(quoted, "|") + ")$")
}
