package main

import (
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestWildcardsMatchAsOnWindows(t *testing.T) {
	sh := newShell(t)
	for _, name := range []string{"a.iso", "B.ISO", "c.txt", "[1] d/[2].iso"} {
		sh.write(name, digits)
	}
	t.Chdir(sh.dir)
	for arg, want := range map[string][]string{
		"*.iso":     {"B.ISO", "a.iso"},
		"?.TXT":     {"c.txt"},
		"[1] d/*":   {"[1] d/[2].iso"},
		"*/[2].is?": {"[1] d/[2].iso"},
		"[ab].iso":  {"[ab].iso"},
		"nothing.*": {"nothing.*"},
	} {
		if got := expandWildcards(arg); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", arg, got, want)
		}
	}
}

func TestOnlyOnWindowsDoesTheCommandExpandWildcards(t *testing.T) {
	sh := newShell(t)
	sh.write("a.iso", digits)
	sh.write("b.iso", digits)
	if runtime.GOOS != "windows" {
		sh.fails("*.iso: no such file", "sum", "*.iso")
		return
	}
	sh.prints("e3069283  a.iso\ne3069283  b.iso\n", "sum", "*.iso")
	sh.fails(`extra argument "b.iso"`, "seal", "-o", "out", "*.iso")
	sh.buildRun("keys.run", "*.iso\t01\n", "--keys=text")
	sh.prints("keys.run: OK\n", "verify", "*.run")
	sh.prints("01\n", strings.Fields("run get --keys=text *.run *.iso")...) // a key is no file
}
