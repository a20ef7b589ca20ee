package main

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// changeMidway runs the command on the file "in" as its standard input, and calls
// change while it is stopped with a part of that read. It reports false if the
// command was too quick to catch.
func (sh *shell) changeMidway(change func(*os.File) error, args ...string) (_ outcome, caught bool) {
	stdin, err := os.Open(sh.path("in"))
	sh.must(err)
	defer stdin.Close()
	file, err := os.OpenFile(sh.path("in"), os.O_WRONLY, 0)
	sh.must(err)
	defer file.Close()
	info, err := file.Stat()
	sh.must(err)

	cmd := sh.command(args...)
	var stdout, stderr strings.Builder
	cmd.Stdin = stdin
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	sh.must(cmd.Start())
	position := func() int64 {
		at, err := stdin.Seek(0, 1) // the command shares it
		sh.must(err)
		return at
	}
	for position() == 0 {
		runtime.Gosched()
	}
	sh.must(cmd.Process.Signal(syscall.SIGSTOP))
	sh.must(unix.Waitid(unix.P_PID, cmd.Process.Pid, nil, unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil))
	if caught = position() < info.Size(); caught {
		sh.must(change(file))
	}
	sh.must(cmd.Process.Signal(syscall.SIGCONT))
	_ = cmd.Wait()
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}, caught
}

func TestAnInputThatChangesWhileItIsReadFailsAndReplacesNothing(t *testing.T) {
	sh := newShell(t)
	const lineSize = 1024
	var text strings.Builder
	for key := range 12_000 {
		fmt.Fprintf(&text, "%032x %0990d\n", key, 0)
	}
	for cause, change := range map[string]func(*os.File) error{
		"shrank":  func(f *os.File) error { return f.Truncate(11_999 * lineSize) },
		"changed": func(f *os.File) error { _, err := f.WriteAt([]byte("f"), 0); return err },
	} {
		for _, command := range []string{"sum", "seal -f -o out", "run build -f -o out"} {
			var got outcome
			for caught := false; !caught; {
				sh.write("in", text.String())
				sh.write("out", "precious")
				got, caught = sh.changeMidway(change, strings.Fields(command)...)
			}
			want := outcome{"", "crc32c: standard input: file " + cause + " while it was read\n", 1}
			if got != want || sh.read("out") != "precious" {
				t.Errorf("%s, where the file %s: %+v", command, cause, got)
			}
		}
	}
}

// The command's first thread takes the signal. Here that thread has a low
// priority on a crowded core, while the others are free to see the input end.
func TestCtrlCOnAPipelineNeverSealsAPartOfItsInput(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a crowded core")
	}
	sh := newShell(t)
	var allowed, core unix.CPUSet
	sh.must(unix.SchedGetaffinity(0, &allowed))
	for i := 0; core.Count() == 0; i++ {
		if allowed.IsSet(i) {
			core.Set(i)
		}
	}
	for range 16 {
		hog := sh.program("sh", "-c", "while :; do :; done")
		sh.must(hog.Start())
		t.Cleanup(func() { _ = hog.Wait() }) // the end of the test kills it
		sh.must(unix.SchedSetaffinity(hog.Process.Pid, &core))
	}
	sh.write("out", "precious")
	for try := range 10 {
		cmd := sh.command("seal", "--force", "-o", "out")
		stdin, err := cmd.StdinPipe()
		sh.must(err)
		sh.must(cmd.Start())
		_, err = stdin.Write(make([]byte, 1<<20)) // more than a pipe holds, so it is under way
		sh.must(err)
		sh.must(unix.SchedSetaffinity(cmd.Process.Pid, &core))
		sh.must(unix.Setpriority(unix.PRIO_PROCESS, cmd.Process.Pid, 5))
		sh.must(cmd.Process.Signal(syscall.SIGINT))
		sh.must(stdin.Close())
		if err := cmd.Wait(); fmt.Sprint(err) != "signal: interrupt" || sh.read("out") != "precious" {
			t.Fatalf("try %d: ended with %v, and the file has %d bytes", try, err, len(sh.read("out")))
		}
	}
}

func TestCommandsThatShareAPipeOrAFileWriteWholeLines(t *testing.T) {
	t.Parallel()
	sh := newShell(t)
	name := strings.Repeat("n", 200)
	sh.write(name, digits)
	sh.write("names", strings.Repeat(name+"\n", 8000))
	const sums = "xargs -P 4 -n 500 crc32c sum < names"
	for _, script := range []string{sums + " | (sleep 0.1; cat)", sums + " > list; cat list"} {
		if got := sh.script(script); got != (outcome{stdout: strings.Repeat("e3069283  "+name+"\n", 8000)}) {
			lines := regexp.MustCompile("(?m)^e3069283  "+name+"$").FindAllString(got.stdout, -1)
			t.Errorf("%s: %d whole lines, status %d, %s", script, len(lines), got.status, got.stderr)
		}
	}
}

func TestManyWorkersMakeDoWithFewOpenFiles(t *testing.T) {
	if testing.Short() {
		t.Skip("needs large files")
	}
	sh := newShell(t)
	sh.write("large", strings.Repeat("x", 16<<20))
	names := strings.Join(slices.Repeat([]string{"large"}, 40), " ")
	if got := sh.script("ulimit -n 16; crc32c sum -j 32 " + names); got.status != 0 || strings.Count(got.stdout, "\n") != 40 {
		t.Errorf("status %d: %.200s", got.status, got.stderr)
	}
}
