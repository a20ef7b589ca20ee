package main

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAStoppedSealLeavesNothing(t *testing.T) {
	sh := newShell(t)
	signals := []os.Signal{syscall.SIGTERM}
	if unnamed, err := os.OpenFile(sh.dir, os.O_RDWR|unix.O_TMPFILE, 0o600); err == nil {
		sh.must(unnamed.Close())
		signals = append(signals, syscall.SIGKILL)
	}
	for _, signal := range signals {
		cmd := sh.command("seal", "-o", "out")
		stdin, err := cmd.StdinPipe()
		sh.must(err)
		sh.must(cmd.Start())
		_, err = stdin.Write(make([]byte, 1<<20)) // more than a pipe holds, so it is under way
		sh.must(err)
		sh.must(cmd.Process.Signal(signal))
		if cmd.Wait() == nil {
			t.Errorf("success after %v", signal)
		}
		sh.holdsOnly()
	}
}

func TestAWriteThatTheSystemRefusesIsBlamedOnTheOutput(t *testing.T) {
	sh := newShell(t)
	sh.write("in", strings.Repeat(hello, 200_000))
	sh.ok("seal", "-o", "in.env", "in")
	for _, args := range [][]string{{"seal", "-o", "out", "in"}, {"unseal", "-o", "out", "in.env"}} {
		limited := slices.Concat([]string{"-c", `trap "" XFSZ; ulimit -f 100; exec "$@"`, "sh"}, sh.command(args...).Args)
		if got := sh.finish(sh.program("sh", limited...)); got.status != 1 || got.stderr != "crc32c: out: file too large\n" {
			t.Errorf("%s: status %d, error %q", args[0], got.status, got.stderr)
		}
		sh.holdsOnly("in", "in.env")
	}
}
