package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// emulator goes before the binary, when that is built for another CPU.
var emulator = strings.Fields(os.Getenv("CRC32C_TEST_EXEC"))

// hangLimit is when a process that hangs is killed, so that only its test fails.
const hangLimit = 4 * time.Minute

var binaryDir string

func TestMain(m *testing.M) {
	m.Run()
	if binaryDir != "" {
		_ = os.RemoveAll(binaryDir)
	}
}

// buildBinary builds the command once, for the target and with the tags of this test.
// Where there is no go command, as under Wine, CRC32C_TEST_BINARY names one that is built.
var buildBinary = sync.OnceValues(func() (path string, err error) {
	if built := os.Getenv("CRC32C_TEST_BINARY"); built != "" {
		return built, nil
	}
	if binaryDir, err = os.MkdirTemp("", "crc32c"); err != nil {
		return "", err
	}
	path = filepath.Join(binaryDir, "crc32c")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path)
	build.Env = append(os.Environ(), "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "-tags" || s.Key == "-race" {
				build.Args = append(build.Args, s.Key+"="+s.Value)
			}
		}
	}
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return path, nil
})

// A shell runs the real binary in a folder of its own.
type shell struct {
	t      *testing.T
	binary string
	dir    string
	env    []string // added to the test's own
}

// newShell skips the test under emulation with -short, as processes start slowly there.
func newShell(t *testing.T) *shell {
	t.Helper()
	if len(emulator) > 0 && testing.Short() {
		t.Skip("too slow under emulation for -short")
	}
	return newShellOnEveryCPU(t)
}

// newShellOnEveryCPU is for the few tests that are worth their time under emulation.
func newShellOnEveryCPU(t *testing.T) *shell {
	t.Helper()
	if runtime.GOARCH == "wasm" {
		t.Skip("WebAssembly cannot start a process")
	}
	binary, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	return &shell{t: t, binary: binary, dir: t.TempDir(), env: []string{"GORACE=atexit_sleep_ms=0"}}
}

func (sh *shell) must(err error) {
	sh.t.Helper()
	if err != nil {
		sh.t.Fatal(err)
	}
}

func (sh *shell) path(name string) string { return filepath.Join(sh.dir, name) }

// write creates a file, and the folders above it.
func (sh *shell) write(name, content string) {
	sh.t.Helper()
	sh.must(os.MkdirAll(filepath.Dir(sh.path(name)), 0o777))
	sh.must(os.WriteFile(sh.path(name), []byte(content), 0o666))
}

func (sh *shell) read(name string) string {
	sh.t.Helper()
	content, err := os.ReadFile(sh.path(name))
	sh.must(err)
	return string(content)
}

// command prepares "crc32c args...".
func (sh *shell) command(args ...string) *exec.Cmd {
	argv := slices.Concat(emulator, []string{sh.binary}, args)
	return sh.program(argv[0], argv[1:]...)
}

// program prepares any program, and skips the test if it is not installed.
func (sh *shell) program(name string, args ...string) *exec.Cmd {
	if _, err := exec.LookPath(name); err != nil {
		sh.t.Skip(err)
	}
	ctx, cancel := context.WithTimeout(sh.t.Context(), hangLimit)
	sh.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = sh.dir
	cmd.Env = append(cmd.Environ(), sh.env...)
	return cmd
}

// An outcome is all that a finished process said.
type outcome struct {
	stdout, stderr string
	status         int
}

// finish runs cmd to its end.
func (sh *shell) finish(cmd *exec.Cmd) outcome {
	sh.t.Helper()
	var stdout, stderr bytes.Buffer
	if cmd.Stdout == nil {
		cmd.Stdout = &stdout
	}
	cmd.Stderr = &stderr
	if err := cmd.Run(); !errors.As(err, new(*exec.ExitError)) {
		sh.must(err)
	}
	return outcome{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// run runs "crc32c args...".
func (sh *shell) run(args ...string) outcome {
	sh.t.Helper()
	return sh.finish(sh.command(args...))
}

// pipe runs "crc32c args..." with a pipe for standard input.
func (sh *shell) pipe(stdin string, args ...string) outcome {
	sh.t.Helper()
	cmd := sh.command(args...)
	cmd.Stdin = strings.NewReader(stdin)
	return sh.finish(cmd)
}

// ok requires status 0 and a silent standard error, and returns standard output.
func (sh *shell) ok(args ...string) string {
	sh.t.Helper()
	got := sh.run(args...)
	if got.status != 0 || got.stderr != "" {
		sh.t.Fatalf("crc32c %q: status %d\n%s%s", args, got.status, got.stdout, got.stderr)
	}
	return got.stdout
}

// prints requires success, with exactly want on standard output.
func (sh *shell) prints(want string, args ...string) {
	sh.t.Helper()
	if got := sh.ok(args...); got != want {
		sh.t.Errorf("crc32c %q printed\n%q, want\n%q", args, got, want)
	}
}

// fails requires status 1, and one line on standard error that contains cause.
func (sh *shell) fails(cause string, args ...string) outcome {
	sh.t.Helper()
	got := sh.run(args...)
	if got.status != 1 || !strings.Contains(got.stderr, cause) || strings.Count(got.stderr, "\n") != 1 {
		sh.t.Errorf("crc32c %q: status %d, error %q; want 1 and one line with %q", args, got.status, got.stderr, cause)
	}
	return got
}

func (sh *shell) needUnix() {
	if runtime.GOOS == "windows" {
		sh.t.Skip("needs Unix's file names, links or shell")
	}
}

func (sh *shell) needNativeBinary() {
	if len(emulator) > 0 {
		sh.t.Skip("another program cannot start a foreign binary")
	}
}

func (sh *shell) want(got, want outcome) {
	sh.t.Helper()
	if got != want {
		sh.t.Errorf("got\n%#v, want\n%#v", got, want)
	}
}

// script runs shell commands with crc32c on the PATH.
func (sh *shell) script(text string) outcome {
	sh.t.Helper()
	return sh.scriptIn(os.Environ(), text)
}

// scriptIn is like script, with env in place of the test's own environment.
func (sh *shell) scriptIn(env []string, text string) outcome {
	sh.t.Helper()
	sh.needUnix()
	sh.needNativeBinary()
	cmd := sh.program("sh", "-c", text)
	cmd.Env = slices.Concat(env, sh.env, []string{"PWD=" + sh.dir, "PATH=" + filepath.Dir(sh.binary) + ":" + os.Getenv("PATH")})
	return sh.finish(cmd)
}
