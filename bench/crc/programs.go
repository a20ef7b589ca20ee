package crc

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
)

// enginesSource is the program that is timed with each checksum.
const enginesSource = "./crc/engines"

// checksumFiles names, for each engine's module, the file that takes its checksums.
var checksumFiles = map[string]string{
	"github.com/cockroachdb/pebble/v2": "internal/crc/crc.go",
	"github.com/syndtr/goleveldb":      "leveldb/util/crc32.go",
}

// Adopting this module changes one import path in either file.
const (
	oldImport = `"hash/crc32"`
	newImport = `"github.com/crc32c/crc32c/crc32"`
)

// programs times two storage engines after that change, beside themselves before it.
func (s suite) programs() {
	s.Group("program/engines", func(g *report.Group) error {
		return proc.InScratch(func(dir proc.Scratch) error {
			theirs, err := dir.Build(enginesSource)
			if err != nil {
				return err
			}
			ours, err := buildAdopted(dir)
			if err != nil {
				return err
			}
			for _, job := range []struct {
				name, words string
				sizes       []int
			}{
				{"log-write", "Pebble writes 16 MiB of log", []int{100, 4 * kib, 64 * kib}},
				{"log-replay", "Pebble replays it", []int{100, 4 * kib, 64 * kib}},
				{"table-write", "goleveldb writes 16 MiB of table", []int{100, 1000}},
				{"table-scan", "goleveldb scans it", []int{100, 1000}},
				{"table-get", "goleveldb looks up 5,000 keys in it", []int{100, 1000}},
			} {
				for _, size := range job.sizes {
					words := fmt.Sprintf("%s, records of %s", job.words, bytesInWords(size))
					g.On(report.OneCore, func() error { return compareEngines(g, words, ours, theirs, job.name, fmt.Sprint(size)) })
				}
			}
			return nil
		})
	})
}

// buildAdopted builds the program against changed copies of the engines, and returns its path.
func buildAdopted(dir proc.Scratch) (string, error) {
	goMod, err := os.ReadFile("go.mod")
	if err != nil {
		return "", err
	}
	goSum, err := os.ReadFile("go.sum")
	if err != nil {
		return "", err
	}
	for module, file := range checksumFiles {
		source, err := goCommand("list", "-m", "-f", "{{.Dir}}", module)
		if err != nil {
			return "", err
		}
		copied := dir.Path(strings.ReplaceAll(module, "/", "-"))
		if err := os.CopyFS(copied, os.DirFS(source)); err != nil {
			return "", err
		}
		if err := adopt(filepath.Join(copied, file)); err != nil {
			return "", err
		}
		goMod = fmt.Appendf(goMod, "\nreplace %s => %q\n", module, copied)
	}
	if err := errors.Join(os.WriteFile(dir.Path("go.mod"), goMod, 0o666), os.WriteFile(dir.Path("go.sum"), goSum, 0o666)); err != nil {
		return "", err
	}
	program := dir.Path("adopted.exe")
	_, err = goCommand("build", "-modfile", dir.Path("go.mod"), "-o", program, enginesSource)
	return program, err
}

func adopt(path string) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if !bytes.Contains(source, []byte(oldImport)) {
		return fmt.Errorf("%s does not import %s", path, oldImport)
	}
	source = bytes.Replace(source, []byte(oldImport), []byte(newImport), 1)
	return os.WriteFile(path, source, 0o666)
}

func goCommand(args ...string) (string, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w", args[0], err)
	}
	return strings.TrimSpace(string(output)), nil
}

// compareEngines adds the row for one job of the two builds.
func compareEngines(g *report.Group, job, ourProgram, theirProgram string, args ...string) error {
	ours, err := startEngines(ourProgram, args)
	if err != nil {
		return err
	}
	theirs, err := startEngines(theirProgram, args)
	if err != nil {
		return errors.Join(err, ours.stop())
	}
	g.Compare(report.Row{
		Job: job, Peer: "itself with " + Std, Ours: ours.do, Theirs: theirs.do,
		Check: func() error { return cmp.Or(ours.do(0), theirs.do(0), report.Equal(ours.digest, theirs.digest)) },
	})
	return errors.Join(ours.stop(), theirs.stop())
}

// engines is a running copy of the program, which waits to be told to do its job.
type engines struct {
	cmd     *exec.Cmd
	orders  io.WriteCloser
	answers io.Reader
	digest  uint32 // of the job's output
}

func startEngines(program string, args []string) (e *engines, err error) {
	e = &engines{cmd: exec.Command(program, args...)}
	e.cmd.Stderr = os.Stderr
	if e.orders, err = e.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if e.answers, err = e.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return e, e.cmd.Start()
}

func (e *engines) do(times int) error {
	if _, err := fmt.Fprintln(e.orders, times); err != nil {
		return err
	}
	_, err := fmt.Fscanln(e.answers, &e.digest)
	return err
}

func (e *engines) stop() error { return errors.Join(e.orders.Close(), e.cmd.Wait()) }
