package main

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/crc32c/crc32c/envelope"
)

const (
	keyA = "0000000000000000000000000000000a"
	keyB = "0000000000000000000000000000000b"
	keyC = "0000000000000000000000000000000c"
)

func (sh *shell) buildRun(name, text string) {
	sh.t.Helper()
	sh.write(name+".txt", text)
	sh.ok("run", "build", "-o", name, name+".txt")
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

func TestInfoDescribesARun(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("r", keyA+" 01\n"+keyB+" 0202\n")
	sh.buildRun("empty", "")
	for _, c := range [][]string{
		{"layout:     fv\nrecords:    2\nkeys:       16 bytes each\nvalues:     3 bytes in all\n", "info", "r"},
		{`"run":{"layout":"ff","records":0,"key_width":16,"value_bytes":0}`, "info", "--json", "empty"},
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

	sh.fails("twice: line 4: the key "+keyA+" is also on line 1", "run", "build", "-o", "out", "twice")
	sh.fails("twice: line 4: a list of keys has no values", "run", "merge", "-o", "out", "--delete", "twice", "r", "r")
	sh.fails("crc32c: damaged: damaged envelope", "run", "merge", "-o", "out", "r", "damaged")
	sh.fails("crc32c: damaged: damaged envelope", "run", "dump", "damaged")
	sh.fails("crc32c: damaged: damaged envelope", "run", "get", "damaged", keyB)
	sh.fails("crc32c: twice: not a run", "run", "merge", "-o", "out", "twice", "r")
	sh.fails("crc32c: sealed: not a run", "run", "dump", "sealed")
	sh.fails("r: no record has the key "+keyB, "run", "get", "r", keyB)
	sh.fails("32 hex digits", "run", "get", "r", "0a")
	sh.fails("--force", "run", "merge", "-o", "r", "r", "r")
	sh.fails("--force", "run", "build", "-o", "r", "r.txt")
	sh.lacks("out")
}

func TestAnUnsortedRunUnderValidChecksumsFails(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("r", keyA+"\n"+keyB+"\n")
	good, err := envelope.Open(sh.path("r"))
	sh.must(err)
	defer good.Close()
	w, err := envelope.Create(sh.path("bad"), envelope.Options{Kind: good.Kind()})
	sh.must(err)
	w.SetMetadata(good.Metadata())
	w.BeginSection()
	w.BeginSection()
	_, err = fmt.Fprintf(w, "%16s%16s", "second", "first")
	sh.must(err)
	_, err = w.Seal()
	sh.must(err)

	const cause = "crc32c: bad: malformed run: keys out of order at record 1"
	sh.fails(cause, "verify", "bad")
	sh.fails(cause, "run", "dump", "bad")
	sh.fails(cause, "run", "merge", "-o", "out", "r", "bad")
	sh.lacks("out")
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
