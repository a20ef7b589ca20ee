// Crosstest runs the module's tests on other CPUs, and builds and vets it for
// other systems. It needs Linux on amd64, and is run from the module's root:
//
//	go run ./crosstest [REGEXP]
//
// It prints which kernels each CPU model chose and ran, and fails unless they are
// the expected ones. Then it names the assembly that nothing here can run. The
// argument picks models and systems by name.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/crc32c/crc32c/internal/cpu"
	"github.com/crc32c/crc32c/internal/parallel"
)

// kernelTest is the root package's test that has a subtest for each kernel.
const kernelTest = "TestEveryLengthMatchesTheReference"

func main() {
	log.SetFlags(0)
	flag.Parse()
	picked, err := regexp.Compile(flag.Arg(0))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf(layout, "CPU model", "chosen", "kernels run", "seconds", "")
	passed, failed := 0, 0
	// The go command uses several cores only for part of its work, so two systems overlap.
	err = parallel.Ordered(context.Background(), parallel.Queue{Workers: 2, Waiting: len(systems)}, slices.Values(systems),
		func(s system) []outcome { return s.check(picked) },
		func(outcomes []outcome) error {
			for _, o := range outcomes {
				verdict := "ok"
				if o.err == nil {
					passed++
				} else {
					failed++
					verdict = "FAIL: " + o.err.Error()
				}
				fmt.Printf(layout, o.name, o.chosen, o.ran, fmt.Sprintf("%.0f", o.took.Seconds()), verdict)
			}
			return nil
		})
	if err != nil {
		log.Fatal(err)
	}
	if names := untested(cpu.Host().Features); len(names) > 0 {
		fmt.Printf("NOT TESTED, as neither this CPU nor QEMU can run them:\n  %s\n", strings.Join(names, "\n  "))
	} else {
		fmt.Println("This CPU can run all of the assembly that QEMU cannot.")
	}
	fmt.Printf("%d passed, %d failed\n", passed, failed)
	if failed > 0 || passed == 0 {
		os.Exit(1)
	}
}

const layout = "%-28s %-9s %-24s %7s  %s\n"

// An outcome is a line of the table.
type outcome struct {
	name, chosen, ran string
	took              time.Duration
	err               error
}

// check vets the module and tests its models, as far as their names are picked.
func (s system) check(picked *regexp.Regexp) (outcomes []outcome) {
	if name := "build and vet " + s.name; picked.MatchString(name) {
		start := time.Now()
		err := s.vet()
		outcomes = append(outcomes, outcome{name: name, took: time.Since(start), err: err})
	}
	for _, m := range s.models {
		if picked.MatchString(m.name) {
			start := time.Now()
			chosen, ran, err := s.test(m)
			outcomes = append(outcomes, outcome{m.name, chosen, ran, time.Since(start), err})
		}
	}
	return outcomes
}

// goCommand returns a go command that builds for s.
func (s system) goCommand(args ...string) *exec.Cmd {
	goos, goarch, _ := strings.Cut(s.name, "/")
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "GOOS="+goos, "GOARCH="+goarch, "CGO_ENABLED=0", "CRC32C_KERNEL=")
	return cmd
}

func (s system) vet() error {
	for _, verb := range []string{"build", "vet"} {
		if output, err := s.goCommand(verb, "./...").CombinedOutput(); err != nil {
			return fmt.Errorf("go %s: %w\n%s", verb, err, output)
		}
	}
	return nil
}

// emulator returns the command line that runs the model's programs, if it needs one.
func (m model) emulator() (string, error) {
	program, _, _ := strings.Cut(m.exec, " ")
	if program == "" {
		return "", nil
	}
	if _, err := exec.LookPath(program); err != nil {
		debian := "qemu-user"
		if program == "node" {
			debian = "nodejs"
		}
		return "", fmt.Errorf("%s is missing: install Debian's %s", program, debian)
	}
	if program != "node" {
		return m.exec, nil
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	return filepath.Join(string(bytes.TrimSpace(root)), "lib", "wasm", "go_js_wasm_exec"), err
}

// test runs the model's tests, and returns the kernels that it chose and ran.
func (s system) test(m model) (chosen, ran string, err error) {
	emulator, err := m.emulator()
	if err != nil {
		return "", "", err
	}
	cmd := s.goCommand("test", "-short", "-json", "-count=1", "-vet=off", "-exec="+emulator)
	cmd.Args = append(cmd.Args, strings.Fields(m.packages)...)
	// Tests that start a program of their own put the emulator before it.
	cmd.Env = append(cmd.Env, "CRC32C_TEST_EXEC="+emulator)
	cmd.Stderr = os.Stderr
	events, failure := cmd.Output()

	outputs, failures := map[string]string{}, ""
	for line := range bytes.Lines(events) {
		var event struct{ Action, Package, Test, Output string }
		if err := json.Unmarshal(line, &event); err != nil {
			return "", "", err
		}
		key := event.Package + " " + event.Test
		outputs[key] += event.Output
		if _, name, ok := strings.Cut(event.Output, "chosen kernel: "); ok && event.Test == kernelTest {
			chosen = strings.TrimSpace(name)
		}
		// A name with a slash is a further shape of a kernel.
		if name, ok := strings.CutPrefix(event.Test, kernelTest+"/"); ok && event.Action == "pass" && !strings.Contains(name, "/") {
			ran = strings.TrimSpace(ran + " " + name)
		}
		if strings.HasSuffix(event.Action, "fail") {
			failures += "\n" + outputs[key]
		}
	}
	switch {
	case failure != nil:
		err = errors.New(failure.Error() + failures)
	case chosen != m.chooses || ran != m.runs:
		err = fmt.Errorf("it must choose %s, and run %s", m.chooses, m.runs)
	}
	return chosen, ran, err
}
