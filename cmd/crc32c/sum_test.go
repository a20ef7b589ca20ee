package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
)

const digits = "123456789" // whose checksum is e3069283

func TestSumReadsFilesAndStandardInput(t *testing.T) {
	sh := newShellOnEveryCPU(t)
	sh.write("a", digits)
	sh.write("empty", "")
	sh.want(sh.pipe("hello world", "sum", "a", "-", "empty", "-"),
		outcome{stdout: "e3069283  a\nc99465aa  -\n00000000  empty\n00000000  -\n"})
}

func TestSumPrintsEveryStyle(t *testing.T) {
	sh := newShell(t)
	sh.write("a", digits)
	for flags, want := range map[string]string{
		"--base64":       "4waSgw==  a\n",
		"--tag":          "CRC32C (a) = e3069283\n",
		"--tag --base64": "CRC32C (a) = 4waSgw==\n",
		"-b":             "e3069283 *a\n",
		"-t":             "e3069283  a\n",
		"-t -b":          "e3069283 *a\n",
		"-b -t":          "e3069283  a\n",
		"-z":             "e3069283  a\x00",
		"--json":         `{"path":"a","crc32c":"e3069283","base64":"4waSgw==","size":9}` + "\n",
	} {
		sh.prints(want, strings.Fields("sum a "+flags)...)
	}
}

func TestOddNamesSurviveAListAndStayText(t *testing.T) {
	sh := newShell(t)
	if runtime.GOOS != "linux" {
		t.Skip("needs names of any bytes")
	}
	names := []string{"a\nb\\c\r", "\x1b[2J", "caf\xe9", " *x ", `b\s`}
	for _, name := range names {
		sh.write(name, digits)
	}
	sh.prints(`\e3069283  a\nb\\c\r`+"\n", "sum", names[0])
	sh.prints("e3069283  "+names[0]+"\x00", "sum", "-z", names[0])
	sh.prints(`{"path":"caf\ufffd","path_base64":"Y2Fm6Q==","crc32c":"e3069283","base64":"4waSgw==","size":9}`+"\n", "sum", "--json", names[2])
	for _, style := range []string{"-t", "--tag"} {
		sh.write("list", sh.ok(append([]string{"sum", style}, names...)...))
		sh.prints(`\a\nb\\c\r: OK`+"\n"+`"\x1b[2J": OK`+"\n"+`"caf\xe9": OK`+"\n *x : OK\nb\\s: OK\n", "sum", "-c", "list")
	}
	sh.fails(`"no\nsuch\x1b": no such file`, "sum", "no\nsuch\x1b")
}

func TestUnreadableFileFailsAndTheOthersAreStillSummed(t *testing.T) {
	sh := newShell(t)
	sh.needUnix()
	sh.write("dir/a", digits)
	sh.want(sh.run("sum", "missing", "dir", "dir/a"),
		outcome{"e3069283  dir/a\n", "crc32c: missing: no such file or directory\ncrc32c: dir: is a directory; -r sums the files under it\n", 1})
}

func TestObjectStoresPublishedValues(t *testing.T) {
	sh := newShell(t)
	for content, want := range map[string]string{
		"": "AAAAAA==", "data": "rth90Q==", "some text\n": "DkjKuA==", strings.Repeat("a", 65536): "TpXtPw==",
		"The quick brown fox jumps over the lazy dog": "ImIEBA==",
	} {
		sh.want(sh.pipe(content, "sum", "--base64"), outcome{stdout: want + "  -\n"})
	}

	object := strings.Repeat("a", 2*5242881+10)
	sh.write("s3", object)
	sh.prints("eTdAQA==  s3\n", "sum", "--base64", "s3")
	sh.prints("XF5+4A==-3  s3\n", "sum", "--part-size", "5242881", "s3")
	sh.want(sh.pipe(object, "sum", "--part-size", "5242881"), outcome{stdout: "XF5+4A==-3  -\n"})
	sh.prints("2/Ckiw==  s3\n", "sum", "--base64", "--offset", "5242881", "--length", "5242881", "s3")
	sh.prints("5yZkMA==  s3\n", "sum", "--base64", "--offset", "10485762", "s3")
	sh.prints("eTdAQA==\n", "combine", "--base64", "2/Ckiw==:5242881", "dbf0a48b:5242881", "5yZkMA==:10")

	sh.prints("s3: OK\n", "sum", "--expect", "XF5+4A==-3", "--part-size", "5242881", "s3")
	sh.prints("s3: OK\n", "sum", "--expect", "eTdAQA==", "--part-size", "5242881", "s3")
	sh.fails("makes 2 parts of 8388608 bytes, but the checksum is of 3: the file may be intact", "sum", "--expect", "XF5+4A==-3", "s3")
	sh.write("list", sh.ok("sum", "--part-size", "8MiB", "s3"))
	sh.prints("s3: OK\n", "sum", "-c", "list")
}

func TestRangesOfStandardInput(t *testing.T) {
	sh := newShell(t)
	const padded = "ab" + digits + "cd"
	sh.want(sh.pipe(padded, "sum", "--offset", "2", "--length", "9"), outcome{stdout: "e3069283  -\n"})
	sh.want(sh.pipe(padded, "sum", "--offset", "14"),
		outcome{"", "crc32c: standard input: offset 14 is past the end of the file, which has 13 bytes\n", 1})

	sh.write("a", padded)
	file, err := os.Open(sh.path("a"))
	sh.must(err)
	defer file.Close()
	_, err = file.Seek(1, 0) // as if an earlier command had read a byte
	sh.must(err)
	cmd := sh.command("sum", "--offset", "1", "--length", "9")
	cmd.Stdin = file
	sh.want(sh.finish(cmd), outcome{stdout: "e3069283  -\n"})
}

// makeSparse writes a file that ends in a hole, or skips the test if that would be read.
func (sh *shell) makeSparse(name, start string, size int64) {
	if runtime.GOOS != "linux" {
		sh.t.Skip("holes are skipped only on Linux")
	}
	sh.write(name, start)
	if err := os.Truncate(sh.path(name), size); err != nil {
		sh.t.Skip(err)
	}
	file, err := input.Open(sh.t.Context(), sh.path(name), nil)
	sh.must(err)
	defer file.Close()
	if !file.HasHoles() {
		sh.t.Skip("needs a file system whose word on holes is taken")
	}
}

// Reading these zeros would outlast the test.
func TestHolesAreSkipped(t *testing.T) {
	sh := newShell(t)
	// Zeros repeat every 2^31-1 bytes, so this is the published value for 0x12345678 of them.
	sh.makeSparse("sparse", "hello world", 11+0x12345678+4000*(1<<31-1))
	sh.prints("cf0e9553  sparse\n", "sum", "sparse")
}

func TestRecursiveSumIsInOrderOfNameWithAnyWorkers(t *testing.T) {
	sh := newShell(t)
	var want []string
	for i := range 300 {
		name := fmt.Sprintf("top/%d/%d", i%7, i)
		sh.write(name, digits)
		want = append(want, "e3069283  "+name+"\n")
	}
	slices.Sort(want)
	for _, jobs := range []string{"1", "2", "64"} {
		sh.prints(strings.Join(want, ""), "sum", "-r", "-j", jobs, "top/")
	}
}

func TestRecursiveSumTakesOnlyFiles(t *testing.T) {
	sh := newShell(t)
	sh.needUnix()
	sh.write("-", digits)
	sh.want(sh.script("mkfifo fifo; ln -s ./- link; ln -s . loop; crc32c sum -r > list; cat list"),
		outcome{stdout: "e3069283  ./-\ne3069283  ./link\n", stderr: "crc32c: ./loop: link to a folder, not followed\n"})
}

func TestSumRefusesFlagsThatMakeNoSense(t *testing.T) {
	sh := newShell(t)
	for flags, cause := range map[string]string{
		"--part-size 0":         "at least 1 byte",
		"--part-size 8MB":       "ambiguous unit: write MiB",
		"--offset -1":           "want a whole number of bytes",
		"-j 0":                  "from 1 to 1024",
		"--quiet":               "--quiet needs --check",
		"--skip-links":          "--skip-links needs --recursive",
		"-c --tag":              "--tag does not go with --check",
		"--json -z":             "--zero does not go with --json",
		"--expect e306928":      `"e306928" is not a CRC32C`,
		"--expect=":             `"" is not a CRC32C`,
		"--expect e3069283 a b": "checks one file, not 2",
	} {
		sh.fails(cause, strings.Fields("sum "+flags)...)
	}
}

func TestSizesHaveBinaryUnits(t *testing.T) {
	const refused = -1
	for text, want := range map[string]byteCount{
		"0": 0, "010": 10, "7B": 7, "8MiB": 8 << 20, "8 mib": 8 << 20, "2k": 2048, "8388607T": 8388607 << 40,
		"": refused, "MiB": refused, "1.5GiB": refused, "+1": refused, "1,000": refused, "8388608T": refused, "8GB": refused,
	} {
		got := byteCount(refused)
		if err := got.Set(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q: got %d, %v", text, got, err)
		}
	}
}

func TestCombineRefusesWhatIsNotAPart(t *testing.T) {
	sh := newShell(t)
	sh.fails("missing argument", "combine")
	for part, cause := range map[string]string{
		"e3069283": "want CRC:LENGTH", ":9": "not a CRC32C", "e3069283:-9": "whole number of bytes",
		"XF5+4A==-3:9": "composite", "e3069283:0": "no bytes",
	} {
		if got := sh.fails(cause, "combine", "00000000:0", part); got.stdout != "" || !strings.Contains(got.stderr, "part 2") {
			t.Errorf("%s: %+v", part, got)
		}
	}
}

func TestKernelsListsWhatCanBePicked(t *testing.T) {
	sh := newShell(t)
	sh.env = append(sh.env, "CRC32C_KERNEL=portable")
	if got := sh.ok("kernels"); !regexp.MustCompile(`^cpu: +` + runtime.GOARCH + `.*\nkernels: .*portable.*\nin use: +portable\n$`).MatchString(got) {
		t.Errorf("got %q", got)
	}
	sh.env = append(sh.env, "CRC32C_KERNEL=fastest")
	got := sh.pipe(digits, "sum")
	if got.stdout != "e3069283  -\n" || got.status != 0 || !strings.Contains(got.stderr, "warning: CRC32C_KERNEL=fastest is not") {
		t.Errorf("got %+v", got)
	}
}
