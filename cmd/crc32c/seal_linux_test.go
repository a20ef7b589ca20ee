package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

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

func TestAMergeThatWaitsForItsKeysCanBeStopped(t *testing.T) {
	sh := newShell(t)
	sh.buildRun("r", keyA)
	sh.must(unix.Mkfifo(sh.path("first"), 0o666))
	sh.must(unix.Mkfifo(sh.path("stalled"), 0o666))
	cmd := sh.command("run", "merge", "-o", "out", "--delete", "first", "--delete", "stalled", "r", "r")
	sh.must(cmd.Start())
	sh.must(os.WriteFile(sh.path("first"), nil, 0o666)) // returns once the command is under way
	time.Sleep(tick / 2)
	sh.must(cmd.Process.Signal(syscall.SIGTERM))
	defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	if err := cmd.Wait(); fmt.Sprint(err) != "signal: terminated" {
		t.Errorf("ended with %v", err)
	}
	sh.lacks("out")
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

func TestAFileOfAnotherGroupIsKeptFromTheUsersOwn(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	sh := newShell(t)
	for _, step := range [][]string{{"seal", "-o", "a.env", "in"}, {"repair", "-o", "b.env", "a.env"}, {"unseal", "-o", "out", "b.env"}} {
		from := sh.path(step[3])
		if step[0] == "seal" {
			sh.write("in", hello)
		}
		sh.must(os.Chmod(from, 0o640))
		if os.Chown(from, -1, os.Getegid()+1) != nil {
			t.Skip("this user cannot give a file to another group")
		}
		if got := sh.run(step...); got.status != 0 {
			t.Fatal(got.stderr)
		}
		info, err := os.Stat(sh.path(step[2]))
		sh.must(err)
		if info.Mode() != 0o600 {
			t.Errorf("%s gives the mode %v", step[0], info.Mode())
		}
	}
}

func TestATerminalGetsOnlyTextUnlessForced(t *testing.T) {
	sh := newShell(t)
	sh.sealText("text", "tab\tand é")
	sh.sealText("binary", "clear\x1b[2J")
	for args, want := range map[string]string{
		"text": "tab\tand é", "binary": "crc32c: binary: holds binary data", "--salvage binary": "crc32c: binary: holds binary data", "-f binary": "clear\x1b[2J",
	} {
		cmd := sh.command(strings.Fields("unseal " + args)...)
		screen, _ := io.ReadAll(sh.startOnTerminal(cmd)) // a terminal ends with an error
		if err := cmd.Wait(); !strings.Contains(string(screen), want) || (err != nil) != strings.HasPrefix(want, "crc32c") {
			t.Errorf("%s: got %q and %v", args, screen, err)
		}
	}
}
