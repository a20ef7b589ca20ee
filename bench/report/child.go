package report

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// Save writes the tally to a file, as JSON.
func (t Tally) Save(path string) error {
	content, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}

// Collect runs a report program, and returns the tally that it saves.
func Collect(program *exec.Cmd) (Tally, error) {
	var tally Tally
	dir, err := os.MkdirTemp("", "crc32c-report")
	if err != nil {
		return tally, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "tally.json")
	program.Args = append(program.Args, "-json", path)
	if err := program.Run(); err != nil {
		return tally, fmt.Errorf("%s: %w", program.Path, err)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return tally, err
	}
	return tally, json.Unmarshal(content, &tally)
}

// childVariable marks a process that Child started.
const childVariable = "CRC32C_BENCH_CHILD"

// IsChild reports whether Child started this process.
func IsChild() bool { return os.Getenv(childVariable) != "" }

// Child runs this program again with more environment variables, and takes over
// its rows. It is for rows that need another choice at init.
func (r *Report) Child(env ...string) {
	self, _ := os.Executable() // if there is none, running it says so
	program := exec.Command(self, os.Args[1:]...)
	program.Env = append(append(os.Environ(), childVariable+"=1"), env...)
	program.Stdout, program.Stderr = r.Out, os.Stderr
	child, err := Collect(program)
	if err != nil {
		child.Failures++
		r.printf("%v FAILED: %v\n", env, err)
	}
	r.Results, r.Failures = append(r.Results, child.Results...), r.Failures+child.Failures
}
