package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// startOnTerminal starts cmd with a new terminal for its output and errors, and returns the screen.
func (sh *shell) startOnTerminal(cmd *exec.Cmd) *bufio.Reader {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		sh.t.Skip(err)
	}
	sh.t.Cleanup(func() { _ = screen.Close() })
	sh.must(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN)
	sh.must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	sh.must(err)
	defer terminal.Close()
	cmd.Stdout, cmd.Stderr = terminal, terminal
	sh.must(cmd.Start())
	return bufio.NewReader(screen)
}

func TestTerminalGetsABarThatIsErasedAndNoEscapesFromNames(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("\x1b[2J", digits)
	cmd := sh.command("sum", "-", "\x1b[2J") // the bar's total is the file's size
	stdin, err := cmd.StdinPipe()
	sh.must(err)
	screen := sh.startOnTerminal(cmd)
	_, err = io.WriteString(stdin, digits)
	sh.must(err)
	bar, err := screen.ReadString(']')
	sh.must(err)
	sh.must(stdin.Close())
	rest, _ := io.ReadAll(screen) // a terminal ends with an error
	sh.must(cmd.Wait())

	if !strings.Contains(bar, "B/s") || !regexp.MustCompile(`\r +\re3069283  -\r\n(.*\r)?e3069283  \\x1b\[2J\r\n`).Match(rest) {
		t.Errorf("got %q, then %q", bar, rest)
	}
}

func TestInterruptKeepsResultsAndKillsByItsSignal(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("a", digits)
	sh.must(unix.Mkfifo(sh.path("stalled"), 0o666))
	for _, endless := range []string{"/dev/zero", "stalled"} {
		cmd := sh.command("sum", "a", endless)
		var stderr strings.Builder
		cmd.Stderr = &stderr
		pipe, err := cmd.StdoutPipe()
		sh.must(err)
		sh.must(cmd.Start())
		stdout := bufio.NewReader(pipe)
		first, err := stdout.ReadString('\n')
		sh.must(err)
		time.Sleep(progressDelay) // when a bar would show, were this a terminal
		sh.must(cmd.Process.Signal(syscall.SIGTERM))
		rest, _ := io.ReadAll(stdout)
		if err := cmd.Wait(); fmt.Sprint(err) != "signal: terminated" || first+string(rest) != "e3069283  a\n" || stderr.Len() > 0 {
			t.Errorf("%s: %v, after %q%q, errors %q", endless, err, first, rest, &stderr)
		}
	}
}

func TestTheBarCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	for flags, want := range map[string]string{"--no-progress": "e3069283  -\r\n", "--status --expect e3069283": ""} {
		t.Run(flags, func(t *testing.T) {
			t.Parallel()
			sh := newShell(t)
			cmd := sh.command(strings.Fields("sum " + flags)...)
			stdin, err := cmd.StdinPipe()
			sh.must(err)
			screen := sh.startOnTerminal(cmd)
			_, err = io.WriteString(stdin, digits)
			sh.must(err)
			time.Sleep(progressDelay + 3*tick)
			sh.must(stdin.Close())
			got, _ := io.ReadAll(screen) // a terminal ends with an error
			sh.must(cmd.Wait())
			if string(got) != want {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestTheBarHasATotalForAFolder(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	sh.write("top/a", digits)
	sh.write("top/d/b", digits)
	sh.write("last", digits)
	sh.must(unix.Mkfifo(sh.path("stalled"), 0o666))
	cmd := sh.command("sum", "-r", "-j", "1", "top", "stalled", "last")
	screen := sh.startOnTerminal(cmd)
	defer time.AfterFunc(10*time.Second, func() { _ = cmd.Process.Kill() }).Stop()
	for bar := ""; !strings.Contains(bar, "18 B of 27 B"); {
		var err error
		bar, err = screen.ReadString(']')
		sh.must(err)
	}
	sh.must(os.WriteFile(sh.path("stalled"), nil, 0o666))
	sh.must(cmd.Wait())
}
