// Package proc runs whole processes for the report: our command, and its peers.
package proc

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A Scratch is a temporary folder for a group's files. Processes run in it.
type Scratch string

// InScratch calls body with a new folder, which it then removes.
func InScratch(body func(Scratch) error) error {
	dir, err := os.MkdirTemp("", "crc32c-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	return body(Scratch(dir))
}

// Path returns the full name of a file in the folder.
func (s Scratch) Path(name string) string { return filepath.Join(string(s), name) }

// Command builds crc32c into the folder, as the README does, and returns its path.
func (s Scratch) Command() (string, error) { return s.Build("../cmd/crc32c") }

// Build builds the program whose source is in dir, relative to bench, and returns its path.
// env has more variables for the go command.
func (s Scratch) Build(dir string, env ...string) (string, error) {
	binary := s.Path(filepath.Base(dir))
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	build := exec.Command("go", "build", "-C", dir, "-o", binary)
	build.Env = slices.Concat(os.Environ(), env, []string{"CGO_ENABLED=0"})
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w: %s", dir, err, out)
	}
	return binary, nil
}

// Output runs a program and returns what it printed.
func (s Scratch) Output(argv ...string) (string, error) {
	var stdout strings.Builder
	cmd := s.prepare(argv)
	cmd.Stdout = &stdout
	err := finish(cmd)
	return stdout.String(), err
}

// Job returns a side of a report.Row, which runs a program and discards what it prints.
func (s Scratch) Job(argv ...string) func(n int) error {
	return func(n int) error {
		for range n {
			if err := finish(s.prepare(argv)); err != nil {
				return err
			}
		}
		return nil
	}
}

// PeakMiB runs a program and returns its peak resident memory. It needs GNU time:
// a child of this process would be charged with this process's own peak.
func (s Scratch) PeakMiB(argv ...string) (float64, error) {
	figure := s.Path("peak")
	if err := s.Job(append([]string{"time", "-f", "%M", "-o", figure}, argv...)...)(1); err != nil {
		return 0, err
	}
	text, err := os.ReadFile(figure)
	if err != nil {
		return 0, err
	}
	var kib float64
	_, err = fmt.Sscan(string(text), &kib)
	return kib / 1024, err
}

// Installed reports whether a peer is on the PATH.
func Installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func (s Scratch) prepare(argv []string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir = string(s)
	return cmd
}

func finish(cmd *exec.Cmd) error {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, bytes.TrimSpace(stderr.Bytes()))
	}
	return nil
}
