// Package shapes builds programs with a kernel of another shape, and leaves the
// source tree alone. It expects to run in the bench folder.
package shapes

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A Trial is changes to a kernel's shape, such as Long.Ring=7.
type Trial []string

// Trials returns every combination of choices such as Long.Ring=6,7,8.
func Trials(choices []string) []Trial {
	trials := []Trial{nil}
	for _, choice := range choices {
		field, values, _ := strings.Cut(choice, "=")
		var longer []Trial
		for _, trial := range trials {
			for value := range strings.SplitSeq(values, ",") {
				longer = append(longer, append(trial[:len(trial):len(trial)], field+"="+value))
			}
		}
		trials = longer
	}
	return trials
}

func (t Trial) String() string {
	if len(t) == 0 {
		return "as shipped"
	}
	return strings.Join(t, " ")
}

// Build generates the assembly under dir, and builds a package with it for an
// architecture. It returns the program's path.
func (t Trial) Build(dir, kernel, goarch, pkg string) (string, error) {
	args := []string{"run", "-C", "..", "./gen", "-o", dir}
	for _, change := range t {
		args = append(args, "-shape", kernel+"."+change)
	}
	if err := run(exec.Command("go", args...)); err != nil {
		return "", err
	}
	name := "asm_" + goarch + ".s"
	source, err := filepath.Abs(filepath.Join("..", name))
	if err != nil {
		return "", err
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": {source: filepath.Join(dir, name)}})
	if err != nil {
		return "", err
	}
	overlayPath, program := filepath.Join(dir, "overlay.json"), filepath.Join(dir, "trial.exe")
	if err := os.WriteFile(overlayPath, overlay, 0o666); err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-overlay", overlayPath, "-o", program, pkg)
	// Without cgo there is no ISA-L, after whose AVX-512 code pclmul runs at half its speed.
	build.Env = append(os.Environ(), "GOARCH="+goarch, "CGO_ENABLED=0")
	return program, run(build)
}

// run returns an error with the first line that a failed command prints.
func run(cmd *exec.Cmd) error {
	output, err := cmd.CombinedOutput()
	if err != nil {
		first, _, _ := bytes.Cut(output, []byte("\n"))
		return fmt.Errorf("%s (%w)", first, err)
	}
	return nil
}
