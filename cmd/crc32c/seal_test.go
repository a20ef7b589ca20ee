package main

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/crc32c/crc32c/envelope"
)

// helloIdentity is that of an envelope of hello.
const (
	hello         = "hello, world\n"
	helloIdentity = "3c2d02d0050245fed5c841b2de199fcc397e46e45f2247066aac1a1ce6839b37"
)

// sealText seals text, from standard input, as the named file.
func (sh *shell) sealText(name, text string, flags ...string) {
	sh.t.Helper()
	if got := sh.pipe(text, append([]string{"seal", "-o", name}, flags...)...); got.status != 0 {
		sh.t.Fatal(got.stderr)
	}
}

// flip flips the lowest bit of a file's byte.
func (sh *shell) flip(name string, at int) {
	content := []byte(sh.read(name))
	content[at] ^= 1
	sh.write(name, string(content))
}

// selfCheckingPage returns a block that ends in its own CRC. All such have the same CRC.
func selfCheckingPage(fill string) string {
	p := []byte(strings.Repeat(fill, envelope.BlockSize-4))
	return string(binary.LittleEndian.AppendUint32(p, crc32.Checksum(p, crc32.MakeTable(crc32.Castagnoli))))
}

// holdsOnly requires that the folder has just the given files, in order of name.
func (sh *shell) holdsOnly(want ...string) {
	sh.t.Helper()
	entries, err := os.ReadDir(sh.dir)
	sh.must(err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		sh.t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func TestSealGivesTheSameIdentityOnEveryCPU(t *testing.T) {
	sh := newShellOnEveryCPU(t)
	sh.write("in", hello)
	sh.prints(helloIdentity+"  out\n", "seal", "-o", "out", "in")
}

func TestUnsealReturnsWhatWasSealedFromAFileOrAPipe(t *testing.T) {
	sh := newShell(t)
	for _, text := range []string{"", strings.Repeat(hello, 100_000)} {
		sh.write("in", text)
		sh.ok("seal", "-f", "-o", "file.env", "in")
		sh.sealText("pipe.env", text, "-f")
		sh.prints("", "unseal", "-f", "-o", "out", "file.env")
		if sh.read("file.env") != sh.read("pipe.env") || sh.read("out") != text || sh.ok("unseal", "pipe.env") != text {
			t.Errorf("%d bytes do not come back", len(text))
		}
	}
	sh.holdsOnly("file.env", "in", "out", "pipe.env")
}

func TestSealAndUnsealLoseNothingOnBadArguments(t *testing.T) {
	sh := newShell(t)
	sh.write("precious", hello)
	sh.write("folder/file", "")
	sh.sealText("a.env", "a")
	sh.fails("precious: file already exists; --force", "seal", "-o", "precious", "a.env")
	sh.fails("precious: file already exists; --force", "unseal", "-o", "precious", "a.env")
	sh.fails("folder: not a regular file", "seal", "-o", "folder", "a.env") // and no advice to use --force
	sh.fails("missing: ", "seal", "-f", "-o", "precious", "missing")
	sh.fails("folder: ", "seal", "-f", "-o", "precious", "folder")
	sh.fails("precious: not an envelope", "unseal", "-f", "-o", "a.env", "precious")
	sh.fails("missing/out: ", "seal", "-o", "missing/out", "precious")
	sh.fails("-o needs", "unseal", "-o", "", "a.env")
	sh.fails("must be a file, not a pipe", "unseal", "-")
	sh.holdsOnly("a.env", "folder", "precious")
	if sh.read("precious") != hello {
		t.Error("the file was changed")
	}
}

func TestAPipeThatHoldsNothingReplacesNothing(t *testing.T) {
	sh := newShell(t)
	sh.sealText("backup", hello)
	for _, script := range []string{"false | crc32c seal --force -o backup", "crc32c seal --force -o backup <&-"} {
		got := sh.script(script)
		if got.status != 1 || !strings.Contains(got.stderr, "backup: not replaced, as the input held nothing") {
			t.Errorf("%s: got %+v", script, got)
		}
		sh.prints(hello, "unseal", "backup")
	}
	sh.holdsOnly("backup")

	sh.write("empty", "")
	sh.ok("seal", "--force", "-o", "backup", "empty")
	sh.prints("", "unseal", "backup")
}

func TestAMissingOutputIsAskedForInPlainWords(t *testing.T) {
	sh := newShell(t)
	sh.fails("name the file to write with -o; usage: crc32c seal -o OUT [FILE]", "seal", "in")
	sh.fails("name the file to write with -o; usage: crc32c repair -o OUT FILE", "repair", "in")
}

func TestAPrivateFileStaysPrivateThroughAnEnvelope(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no mode bits")
	}
	sh := newShell(t)
	sh.must(os.WriteFile(sh.path("in"), nil, 0o600))
	sh.ok("seal", "-o", "in.env", "in")
	sh.ok("unseal", "-o", "out", "in.env")
	info, err := os.Stat(sh.path("out"))
	sh.must(err)
	if info.Mode() != 0o600 {
		t.Errorf("the mode is %v", info.Mode())
	}
}

func TestUnsealWritesNothingUnlessAllIsIntact(t *testing.T) {
	sh := newShell(t)
	sh.sealText("late.env", strings.Repeat(hello, 100_000))
	sh.flip("late.env", 1_000_000)
	a, b := selfCheckingPage("a"), selfCheckingPage("b")
	sh.sealText("page.env", a)
	sh.write("page.env", strings.Replace(sh.read("page.env"), a, b, 1))
	for name, cause := range map[string]string{
		"late.env": "crc32c: late.env: damaged envelope: bad block 61 of section 0",
		"page.env": "; try 'crc32c repair', or else 'crc32c unseal --salvage'",
	} {
		if got := sh.fails(cause, "unseal", name); got.stdout != "" {
			t.Errorf("%s: wrote %d bytes", name, len(got.stdout))
		}
		sh.fails(cause, "unseal", "-o", "out", name)
	}
	sh.holdsOnly("late.env", "page.env")
}

func TestAnEnvelopeOnStandardInputIsReadIfThatCanSeek(t *testing.T) {
	sh := newShell(t)
	sh.sealText("a.env", hello)
	sh.want(sh.script("crc32c verify - < a.env && crc32c unseal - < a.env"), outcome{stdout: "-: OK\n" + hello})
}

func TestVerifyJudgesEachFileAndNamesTheCause(t *testing.T) {
	sh := newShell(t)
	sh.sealText("good", hello)
	sh.write("flipped", sh.read("good"))
	sh.flip("flipped", 70)
	sh.write("short", sh.read("good")[:100])
	sh.write("foreign", hello)
	for name, cause := range map[string]string{
		"flipped": "bit 0 in byte 70", "short": "cut short", "foreign": "not an envelope", "missing": "missing: ", ".": "not a regular file",
	} {
		if got := sh.fails(cause, "verify", name, "good"); got.stdout != name+": FAILED\ngood: OK\n" {
			t.Errorf("%s: printed %q", name, got.stdout)
		}
	}
	want := `{"path":"good","ok":true,"identity":"` + helloIdentity + `"}
{"path":"foreign","ok":false,"error":"not an envelope"}
`
	if got := sh.fails("not an envelope", "verify", "--json", "good", "foreign"); got.stdout != want {
		t.Errorf("printed %s", got.stdout)
	}
}

func TestVerifyAcceptsOnlyTheGivenIdentity(t *testing.T) {
	sh := newShell(t)
	sh.sealText("good", hello)
	sh.sealText("other", "forged")
	sh.sealText("bare", hello, "--no-identity")
	sh.prints("good: OK\n", "verify", "--identity", strings.ToUpper(helloIdentity), "good")
	sh.prints("bare: OK\n", "verify", "bare")
	sh.fails("not "+helloIdentity, "verify", "--identity", helloIdentity, "other")
	sh.fails("without an identity", "verify", "--identity", helloIdentity, "bare")
	sh.fails("64 hexadecimal digits", "verify", "--identity", strings.Repeat("0", 64), "bare")
	sh.fails("64 hexadecimal digits", "verify", "--identity", "", "good")
}

func TestVerifyChecksTheLinesThatSealPrints(t *testing.T) {
	sh := newShell(t)
	sh.needUnix()
	sh.write("in", hello)
	var list, verdicts string
	for _, name := range []string{"plain", " two  spaces ", "new\nline", `"quoted"`} {
		list += sh.ok("seal", "-o", name, "in")
		verdicts += display(name) + ": OK\n"
	}
	sh.write("list", list)
	sh.write("windows", "\ufeff# kept\r\n\r\n"+strings.ReplaceAll(strings.ReplaceAll(list, helloIdentity, strings.ToUpper(helloIdentity)), "\n", "\r\n"))
	sh.prints(verdicts+verdicts, "verify", "-c", "list", "windows")
	sh.want(sh.pipe(list, "verify", "-c"), outcome{stdout: verdicts})
	sh.fails("list: not an envelope; 'crc32c verify -c'", "verify", "list")
	sh.write("sums", sh.ok("sum", "in"))
	sh.fails("sums: not an envelope; 'crc32c sum -c'", "verify", "sums")

	sh.write("padded", helloIdentity+"\tplain  \n")
	sh.prints("plain: OK\n", "verify", "-c", "padded")
	sh.write("mac", strings.ReplaceAll(list, "\n", "\r"))
	sh.fails("mac: line 1: a carriage return", "verify", "-c", "mac")
	sh.write("empty", "")
	sh.write("torn", list+helloIdentity[:20])
	sh.fails("empty: lists no files", "verify", "-c", "empty")
	sh.fails("torn: line 5: want an identity", "verify", "-c", "torn")
	sh.fails("plain: line 1: want an identity", "verify", "-c", "plain")
	sh.fails("none of the others", "verify", "-c", "--identity", helloIdentity, "list")
	sh.sealText("plain", "forged", "--force")
	if got := sh.fails("not "+helloIdentity, "verify", "-c", "list"); !strings.HasPrefix(got.stdout, "plain: FAILED\n") {
		t.Errorf("printed %q", got.stdout)
	}
}

func FuzzReceipt(f *testing.F) {
	f.Add(helloIdentity + "  name")
	f.Add("new\nline")
	f.Fuzz(func(t *testing.T, text string) {
		_, _, _ = parseReceipt([]byte(text))
		want := envelope.Identity{1}
		identity, name, err := parseReceipt([]byte(formatReceipt(want, text)))
		sameName := display(name) == display(text) || display(name) == strings.TrimRight(text, " ")
		if err != nil || identity != want || !sameName {
			t.Errorf("%q comes back as %q, with the error %v", text, name, err)
		}
	})
}

func TestANameThatLooksQuotedSurvivesAReceipt(t *testing.T) {
	sh := newShell(t)
	sh.needUnix()
	receipts := sh.pipe("one", "seal", "-o", "a\nb").stdout + sh.pipe("two", "seal", "-o", `"a\nb"`).stdout
	sh.want(sh.pipe(receipts, "verify", "-c"), outcome{`"a\nb": OK` + "\n" + `./"a\nb": OK` + "\n", "", 0})
}

func TestInfoDescribesAnEnvelopeAndKeepsItsTextInert(t *testing.T) {
	sh := newShell(t)
	w, err := envelope.Create(sh.path("a.env"), envelope.Options{Kind: "odd\n\x1b[2J", NoIdentity: true})
	sh.must(err)
	w.SetMetadata([]byte{0xab})
	_, _ = w.Write([]byte("x"))
	w.BeginSection()
	_, err = w.Seal()
	sh.must(err)
	crc := fmt.Sprintf("%08x", crc32.Checksum([]byte(sh.read("a.env")), crc32.MakeTable(crc32.Castagnoli)))

	sh.prints(`size:       193 bytes
identity:   none
crc32c:     `+crc+`
kind:       odd\n\x1b[2J
metadata:   ab
section 0:  1 byte
section 1:  0 bytes
`, "info", "a.env")

	var got struct {
		CRC32C   string
		Sections []int
	}
	sh.must(json.Unmarshal([]byte(sh.ok("info", "--json", "a.env")), &got))
	if got.CRC32C != crc || fmt.Sprint(got.Sections) != "[1 0]" {
		t.Errorf("the JSON holds %v", got)
	}
	sh.fails("holds 2 sections", "unseal", "a.env")
}
