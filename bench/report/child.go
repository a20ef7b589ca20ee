package report

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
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

// childVariable names the one group that a child process runs.
const childVariable = "CRC32C_BENCH_CHILD"

// IsChild reports whether [Report.GroupWith] started this process.
func IsChild() bool { return os.Getenv(childVariable) != "" }

// GroupWith is [Report.Group] for rows that need another choice at init. It runs
// this program again, for that group alone, with more environment variables.
// A GODEBUG among them adds to the one that is set.
func (r *Report) GroupWith(env []string, name string, body func(*Group) error) {
	if os.Getenv(childVariable) == name {
		r.run(name, body)
	}
	if IsChild() || !r.picks(name) {
		return
	}
	self, _ := os.Executable() // if there is none, running it says so
	program := exec.Command(self, os.Args[1:]...)
	program.Env = append(os.Environ(), childVariable+"="+name)
	for _, setting := range env {
		if more, ok := strings.CutPrefix(setting, "GODEBUG="); ok {
			setting = "GODEBUG=" + os.Getenv("GODEBUG") + "," + more
		}
		program.Env = append(program.Env, setting)
	}
	program.Stdout, program.Stderr = r.Out, os.Stderr
	child, err := Collect(program)
	if err != nil {
		r.printFailure(name, err)
		child.Failures++
	}
	r.Results = append(r.Results, child.Results...)
	r.Failures += child.Failures
}
