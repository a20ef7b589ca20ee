package main

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run"
)

const (
	keyA = "0000000000000000000000000000000a"
	keyB = "0000000000000000000000000000000b"
	keyC = "0000000000000000000000000000000c"
)

func (sh *shell) buildRun(name, text string, flags ...string) {
	sh.t.Helper()
	sh.write(name+".txt", text)
	sh.ok(append([]string{"run", "build", "-o", name, name + ".txt"}, flags...)...)
}

func (sh *shell) lacks(name string) {
	sh.t.Helper()
	if _, err := os.Lstat(sh.path(name)); err == nil {
		sh.t.Errorf("%s was published", name)
	}
}

// These are the README's commands.
func TestRunGoesFromAPipeBackToText(t *testing.T) {
	sh := newShellOnEveryCPU(t)
	sh.pipe(keyB+"\n"+strings.ToUpper(keyA)+"  FF", "run", "build", "-o", "r")
	sh.prints(keyA+"\tff\n"+keyB+"\n", "run", "dump", "r")
}

func TestRunMergeEqualsABuildOfWhatRemains(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("old", keyA+" 01\n"+keyB+" 0202\n")
	sh.buildRun("new", keyB+"\n"+keyC+" 03\n")
	sh.buildRun("want", keyA+" 01\n"+keyC+" 03\n")
	sh.write("gone", "\ufeff# in both\r\n00000000-0000-0000-0000-00000000000B\r\n")
	sh.write("none", "")
	out := "old"
	if runtime.GOOS == "windows" { // which replaces no file that is in use
		out = "all"
	}
	sh.ok("run", "merge", "-o", out, "--force", "--delete", "gone", "--delete", "none", "old", "new")
	if sh.read(out) != sh.read("want") {
		t.Error("the files differ")
	}
}

func TestRunMergeTakesManyRunsAndKeepsTombstonesUnlessTold(t *testing.T) {
	sh := newShell(t)
	text := []string{"--keys=text", "--values=text"}
	sh.buildRun("1", "apple\tred\npear\tgreen\nplum\tblue\n", text...)
	sh.buildRun("2", "pear\t\\N\nplum\t\\N\nfig tree\n", text...)
	sh.buildRun("3", "plum\tfirst\nplum\tlast\n", append(text, "--keep-last")...)
	sh.ok("run", "merge", "-o", "kept", "1", "2", "3")
	sh.prints("apple\tred\nfig tree\npear\t\\N\nplum\tlast\n", append([]string{"run", "dump", "kept"}, text...)...)

	sh.write("gone", "fig tree\n")
	sh.ok("run", "merge", "-o", "dropped", "--drop-tombstones", "--filter", "--keys=text", "--delete=gone", "kept")
	sh.buildRun("want", "plum\tlast\napple\tred\n", append(text, "--filter")...)
	if sh.read("dropped") != sh.read("want") {
		t.Error("the files differ")
	}
	sh.prints("dropped: OK\n", "verify", "dropped")
}

func TestRunDumpPrintsARangeWithoutItsEnd(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("r", "\\N\n0a\n0a00\n0b\n")
	for flags, want := range map[string]string{
		"--from=0a": "0a\n0a00\n0b\n", "--to=0a00": "\\N\n0a\n", "--from=01 --to=0b": "0a\n0a00\n",
		"--from=": "\\N\n0a\n0a00\n0b\n", "--to=": "", "--from=0c": "", "--from=0b --to=0a": "",
	} {
		sh.prints(want, append([]string{"run", "dump", "r"}, strings.Fields(flags)...)...)
	}
}

func TestRunGetLooksUpEveryKeyOnStandardInput(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("r", "0a 01\n0b\n0c \\N\n")
	sh.want(sh.pipe("0B\r\n0a\r\n", "run", "get", "r", "-"), outcome{stdout: "0b\n0a\t01\n"})
	sh.want(sh.pipe("0c\n0d\n0a", "run", "get", "r", "-"), outcome{
		"0a\t01\n", "crc32c: r: the key \"0c\" has a tombstone\ncrc32c: r: no record has the key \"0d\"\n", 1,
	})
	sh.want(sh.pipe("0a\n0b 01\n0a", "run", "get", "r", "-"), outcome{
		"0a\t01\n", "crc32c: standard input: line 2: a list of keys has no values\n", 1,
	})
}

func TestRunCommandsReadVersion1(t *testing.T) {
	sh := newShell(t)
	old, err := os.ReadFile("../../run/testdata/v1/varied.fv")
	sh.must(err)
	sh.write("old", string(old))
	sh.buildRun("built", sh.ok("run", "dump", "old"))
	sh.ok("run", "merge", "-o", "merged", "old")
	if sh.read("merged") != sh.read("built") || !strings.Contains(sh.ok("info", "old"), "version:    1\n") {
		t.Error("the files differ, or the version is wrong")
	}
}

func TestInfoDescribesARun(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("r", keyA+" 01\n"+keyB+" 0202\n")
	sh.buildRun("empty", "")
	sh.buildRun("varied", "0a 01\n0b0b \\N\n", "--filter")
	for _, c := range [][]string{
		{"layout:     fv\nrecords:    2\nkeys:       16 bytes each\nvalues:     3 bytes in all\n", "info", "r"},
		{"keys:       3 bytes in all\nvalues:     1 byte in all\ntombstones: 1\nfilter:     yes\n", "info", "varied"},
		{`"run":{"layout":"ff","records":0,"key_width":0,"value_bytes":0,`, "info", "--json", "empty"},
		{`"records":2,"value_bytes":1,"key_bytes":3,"tombstones":1,"version":2,"filter":true,`, "info", "--json", "varied"},
	} {
		if got := sh.ok(c[1:]...); !strings.Contains(got, c[0]) {
			t.Errorf("%q printed %q", c[1:], got)
		}
	}
}

func TestRunCommandsNameTheFileAndTheCause(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("r", keyA+" 01\n")
	sh.write("twice", keyA+"\n"+keyB+"\n\n"+keyA+" 01\n")
	sh.ok("seal", "-o", "sealed", "twice")
	sh.write("damaged", strings.Replace(sh.read("r"), "\x00\x00\x00\x00\x0a", "\x00\x00\x00\x00\x0b", 1))

	sh.fails(`twice: line 4: the key "`+keyA+`" is also on line 1`, "run", "build", "-o", "out", "twice")
	sh.fails("twice: line 4: a list of keys has no values", "run", "merge", "-o", "out", "--delete", "twice", "r", "r")
	sh.fails("crc32c: damaged: damaged envelope", "run", "merge", "-o", "out", "r", "damaged")
	sh.fails("crc32c: damaged: damaged envelope", "run", "dump", "damaged")
	sh.fails("crc32c: damaged: damaged envelope", "run", "get", "damaged", keyB)
	sh.fails("crc32c: twice: not a run", "run", "merge", "-o", "out", "twice", "r")
	sh.fails("crc32c: sealed: not a run", "run", "dump", "sealed")
	sh.fails(`r: no record has the key "`+keyB+`"`, "run", "get", "r", keyB)
	sh.fails(`the key "apple" is not hex; --keys text`, "run", "get", "r", "apple")
	sh.fails(`--to: the key "abc" has an odd number`, "run", "dump", "--to", "abc", "r")
	sh.fails("want hex or text", "run", "dump", "--keys", "utf8", "r")
	sh.fails("--keys is for the lists of --delete", "run", "merge", "-o", "out", "--keys", "text", "r")
	sh.fails("at most 255 runs, not 256", append([]string{"run", "merge", "-o", "out"}, slices.Repeat([]string{"r"}, 256)...)...)
	sh.fails("--force", "run", "merge", "-o", "r", "r", "r")
	sh.fails("--force", "run", "build", "-o", "r", "r.txt")
	sh.lacks("out")
}

// The run is of version 1, which has no index to forge. One pair of keys is out of
// order, at its start or further in.
func TestAnUnsortedRunUnderValidChecksumsFails(t *testing.T) {
	for _, bad := range []int{1, 1024} {
		sh := newShell(t)
		w, err := envelope.Create(sh.path("bad"), envelope.Options{Kind: run.Kind})
		sh.must(err)
		w.SetMetadata(binary.LittleEndian.AppendUint64([]byte("\x01\x00ff\x10\x00\x00\x00"), uint64(bad+1)))
		w.BeginSection()
		w.BeginSection()
		for i := range bad + 1 {
			_, err = fmt.Fprintf(w, "%16d", (i+1)%(bad+1))
			sh.must(err)
		}
		_, err = w.Seal()
		sh.must(err)

		const cause = "crc32c: bad: malformed run: keys out of order"
		sh.fails(cause, "verify", "bad")
		sh.fails(cause, "run", "dump", "bad")
		sh.fails(cause, "run", "merge", "-o", "out", "bad")
		sh.lacks("out")
	}
}

func TestRunsMadeFromAPrivateFileArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no permission bits")
	}
	sh := newShell(t)
	sh.buildRun("public", keyA)
	sh.must(os.Chmod(sh.path("public.txt"), 0o600))
	sh.ok("run", "build", "-o", "private", "public.txt")
	sh.ok("run", "merge", "-o", "merged", "private", "public")
	info, err := os.Stat(sh.path("merged"))
	sh.must(err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestRunMergeTakesARangeOfKeys(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("old", "a\t01\nb\t01\nd\t01\n", "--keys=text")
	sh.buildRun("new", "b\t02\nc\t\\N\n", "--keys=text")
	for flags, want := range map[string]string{
		"--from=b":        "b\t02\nc\t\\N\nd\t01\n",
		"--to=c":          "a\t01\nb\t02\n",
		"--from=b --to=d": "b\t02\nc\t\\N\n",
		"--from=d --to=b": "",
		"--to=":           "",
	} {
		sh.ok(strings.Fields("run merge -f -o out old new " + flags + " --keys=text")...)
		sh.prints(want, "run", "dump", "--keys=text", "out")
	}
}

func TestRunMergeSaysHowManyKeysToDeleteMatchedNoRecord(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("r", "apple\npear\nplum\n", "--keys=text")
	got := sh.pipe("plu\napple\npear \npear \n", "run", "merge", "-o", "out", "--no-identity", "--keys=text", "--delete=-", "r")
	sh.want(got, outcome{stderr: `crc32c: 2 keys of --delete matched no record (first: "pear ")` + "\n"})
	sh.prints("pear\nplum\n", "run", "dump", "--keys=text", "out")
}

func TestRunMergeErasesNoMetadataUnlessTold(t *testing.T) {
	sh := newShell(t)
	w, err := run.Create(sh.path("r"), run.Options{Metadata: []byte{0xc0, 0xff, 0xee}})
	sh.must(err)
	_, err = w.Seal()
	sh.must(err)
	before := sh.read("r")
	sh.fails("r: has metadata, which this would erase; pass --metadata HEX", "run", "merge", "-f", "-o", "r", "./r")
	sh.fails("want hex", "run", "merge", "-f", "-o", "r", "--metadata", "xy", "r")
	if sh.read("r") != before {
		t.Fatal("the run was replaced")
	}

	sh.ok("run", "merge", "-o", "merged", "--metadata", "C0FFEE", "r")
	sh.buildRun("built", "", "--metadata", "c0ffee")
	if sh.read("merged") != before || sh.read("built") != before {
		t.Error("the metadata was not stored")
	}
	if runtime.GOOS != "windows" { // which replaces no file that is in use
		sh.ok("run", "merge", "-f", "-o", "r", "--metadata", "", "r")
		if got := sh.ok("info", "--json", "r"); !strings.Contains(got, `"filter":false,"metadata":""`) {
			t.Errorf("got %s", got)
		}
	}
}

func TestRunBuildFromAnEmptyPipeReplacesNothing(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("r", keyA)
	for _, text := range []string{"", "# the dump starts here\n"} {
		if got := sh.pipe(text, "run", "build", "-f", "-o", "r"); got.status != 1 || !strings.Contains(got.stderr, "not replaced") {
			t.Errorf("%q: %+v", text, got)
		}
		sh.prints(keyA+"\n", "run", "dump", "r")
	}
	sh.buildRun("r", "", "--force") // an empty file is meant
	sh.prints("", "run", "dump", "r")
}

// Values that end in their own CRC32C all have the same one. So the CRC of a block
// still holds when one such value is copied over another.
func TestAWholeRunDumpChecksTheIdentity(t *testing.T) {
	sh := newShell(t)
	page := func(text string) string {
		return string(binary.LittleEndian.AppendUint32([]byte(text), crc32c.Checksum([]byte(text))))
	}
	first, second := page("the first page"), page("the other page")
	sh.buildRun("r", fmt.Sprintf("01 %x\n02 %x\n", first, second))
	sh.write("r", strings.Replace(sh.read("r"), second, first, 1))
	sh.prints(fmt.Sprintf("%x\n", first), "run", "get", "r", "02") // no CRC can tell
	sh.fails("identity", "run", "dump", "r")
}

func TestRunDumpAndGetKeepOnlyOneLongValueInMemory(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("needs long values, and GNU time")
	}
	sh := newShell(t)
	sh.needNativeBinary()
	const longest = 104 // MiB
	w, err := run.Create(sh.path("r"), run.Options{})
	sh.must(err)
	value := []byte(strings.Repeat("a", longest<<20))
	for key, size := range []int{24, 48, 100, longest} { // each outgrows the memory of the one before
		sh.must(w.Add([]byte{byte(key)}, value[:size<<20]))
	}
	_, err = w.Seal()
	sh.must(err)

	for _, command := range []string{"dump r", "get r -"} {
		args := append([]string{"-f", "%M", sh.binary, "run"}, strings.Fields(command+" --values=text")...)
		cmd := sh.program("time", args...)
		cmd.Stdin = strings.NewReader("00\n01\n02\n03\n")
		cmd.Stdout = io.Discard
		got := sh.finish(cmd)
		kib, err := strconv.Atoi(strings.TrimSpace(got.stderr))
		if err != nil || kib>>10 > 64+longest {
			t.Errorf("%s: %d MiB were resident: %+v", command, kib>>10, got)
		}
	}
}
