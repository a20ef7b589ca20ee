package report

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
)

// childVariable marks a process that Child started.
const childVariable = "CRC32C_BENCH_CHILD"

// IsChild reports whether Child started this process.
func IsChild() bool { return os.Getenv(childVariable) != "" }

// Child runs this program again with more environment variables, for rows that
// need another choice at init. The child prints its rows, and calls HandBack.
func (r *Report) Child(env ...string) {
	var results bytes.Buffer
	var child Tally
	self, err := os.Executable()
	if err == nil {
		cmd := exec.Command(self, os.Args[1:]...)
		cmd.Env = append(append(os.Environ(), childVariable+"=1"), env...)
		cmd.Stdout, cmd.Stderr = r.Out, &results
		err = cmd.Run()
	}
	if err == nil {
		// The runtime may have warned about GODEBUG on earlier lines.
		lines := bytes.Split(bytes.TrimSpace(results.Bytes()), []byte("\n"))
		err = json.Unmarshal(lines[len(lines)-1], &child)
	}
	if err != nil {
		child.Failures++
		r.printf("%v FAILED: %v\n%s", env, err, &results)
	}
	r.Results, r.Failures = append(r.Results, child.Results...), r.Failures+child.Failures
}

// HandBack passes a child's results to its parent.
func (r *Report) HandBack() error { return json.NewEncoder(os.Stderr).Encode(r.Tally) }
