package crc

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
)

// A build is one that has only the portable kernel.
type build struct {
	name string
	env  []string // of the go command
}

var portableBuilds = []build{
	{"purego", []string{"GOFLAGS=-tags=purego"}},
	{"386", []string{"GOARCH=386"}},
	{"wasm", []string{"GOOS=js", "GOARCH=wasm"}},
}

// portable sets that kernel beside the slice-by-8 of hash/crc32 in the same build.
func (s suite) portable() {
	for _, b := range portableBuilds {
		s.Group("portable/"+b.name+"/few", func(g *report.Group) error {
			return b.addRows(g, "65,512,65536")
		})
		s.Group("portable/"+b.name+"/more", func(g *report.Group) error {
			return b.addRows(g, "1,8,17,31,63,64,95,128,255,2048,4096,5499,5500,8192,1048576")
		})
	}
}

// addRows builds the program in crc/alone, and has it time some lengths.
func (b build) addRows(g *report.Group, sizes string) error {
	if b.name == "wasm" && !proc.Installed("node") {
		g.Skip("node is not installed")
		return nil
	}
	return proc.InScratch(func(dir proc.Scratch) error {
		program, err := b.program(dir)
		if err != nil {
			return err
		}
		program.Args = append(program.Args, "-rows", "^crc/size=.*/align=13$", "-sizes", sizes)
		g.On(report.OneCore, func() error {
			tally, err := report.Collect(program)
			for _, result := range tally.Results {
				result.Job = fmt.Sprintf("`%s`: %s", b.name, result.Job)
				result.Peer = Std + " slice-by-8"
				g.Add(result)
			}
			return err
		})
		return nil
	})
}

func (b build) program(dir proc.Scratch) (*exec.Cmd, error) {
	path, err := dir.Build("crc/alone", b.env...)
	if err != nil {
		return nil, err
	}
	program := exec.Command(path)
	if b.name == "wasm" {
		root, err := goCommand("env", "GOROOT")
		if err != nil {
			return nil, err
		}
		program = exec.Command(filepath.Join(root, "lib", "wasm", "go_js_wasm_exec"), path)
	}
	program.Env = []string{"PATH=" + os.Getenv("PATH"), "GODEBUG=cpu.all=off"} // wasm has room for little more
	program.Stderr = os.Stderr
	return program, nil
}
