package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/crc32c/crc32c/bench/internal/shapes"
)

const (
	module = "github.com/crc32c/crc32c"
	probe  = "./model/probe"
	turns  = 500
)

// llvm holds LLVM's name for each architecture, and an option for all its instructions.
var llvm = map[string]struct{ triple, all string }{
	"amd64":   {"x86_64", "--mattr="},
	"arm64":   {"aarch64", "--mattr=+crc,+aes,+sha3"},
	"s390x":   {"s390x", "--mattr=+distinct-ops,+vector,+vector-enhancements-2"},
	"ppc64le": {"powerpc64le", "--mattr=+power9-vector,+crypto"},
}

// model returns the bytes per cycle of the kernel's long loop on each core.
func (s subject) model(dir string, trial shapes.Trial) (string, error) {
	program, err := trial.Build(dir, s.kernel, s.goarch, probe)
	if err != nil {
		return "", err
	}
	bytes, err := s.bytesPerTurn(filepath.Join(dir, "asm_"+s.goarch+".s"))
	if err != nil {
		return "", err
	}
	listing, err := s.disassemble(program, module+"."+s.symbol())
	if err != nil {
		return "", err
	}
	var line strings.Builder
	for _, c := range s.cores {
		rate, err := s.rate(listing, bytes, c)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&line, "  %s %.1f", c.name, rate)
		if c.floor == levelWithStandard {
			if c.floor, err = s.standardRate(program, c); err != nil {
				return "", err
			}
		}
		if c.floor > 0 {
			fmt.Fprintf(&line, " (%.3g)%s", c.floor, verdict(rate >= c.floor))
		}
	}
	return line.String(), nil
}

// symbol names the function with the kernel's loops.
func (s subject) symbol() string { return "update_" + strings.ReplaceAll(s.kernel, "/", "_") }

func (s subject) disassemble(program, symbol string) (string, error) {
	return tool("", "llvm-objdump-19", "-d", "--no-show-raw-insn", llvm[s.goarch].all, "--disassemble-symbols="+symbol, program)
}

// rate returns the bytes per cycle of the long loop in a listing, given its bytes per turn.
func (s subject) rate(listing string, bytes float64, c core) (float64, error) {
	target := llvm[s.goarch]
	summary, err := tool(longLoop(listing), "llvm-mca-19", "-mtriple="+target.triple, "-mcpu="+c.name, target.all, fmt.Sprint("-iterations=", turns))
	if err != nil {
		return 0, err
	}
	cycles, err := lastNumber(summary, `Total Cycles: +(\d+)`)
	return bytes * turns / cycles, err
}

// bytesPerTurn reads what the generator says of the kernel's last loop.
func (s subject) bytesPerTurn(path string) (float64, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	_, function, _ := strings.Cut(string(source), "\nTEXT ·"+s.symbol()+"<>")
	function, _, _ = strings.Cut(function, "\nTEXT ")
	return lastNumber(function, `loop takes (\d+) bytes`)
}

var (
	instruction = regexp.MustCompile(`(?m)^ *([0-9a-f]+):\s+([^<\n]*)`)
	jumpTarget  = regexp.MustCompile(`\s0x([0-9a-f]+) ?$`)
)

// longLoop returns the largest loop in a disassembly that has no other inside it.
func longLoop(listing string) string {
	var code, longest []string
	index, lastLoopEnd := map[string]int{}, -1
	for i, match := range instruction.FindAllStringSubmatch(listing, -1) {
		index[match[1]] = i
		code = append(code, jumpTarget.ReplaceAllString(match[2], " top"))
		if jump := jumpTarget.FindStringSubmatch(match[2]); jump != nil {
			if top, backward := index[jump[1]]; backward {
				if top > lastLoopEnd && len(code[top:]) > len(longest) {
					longest = code[top:]
				}
				lastLoopEnd = i
			}
		}
	}
	return "top:\n" + strings.Join(longest, "\n") + "\n"
}

func lastNumber(text, pattern string) (float64, error) {
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1)
	if matches == nil {
		return 0, fmt.Errorf("found no %q", pattern)
	}
	return strconv.ParseFloat(matches[len(matches)-1][1], 64)
}

// tool runs one of LLVM's programs.
func tool(input, name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Stdin = strings.NewReader(input)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		err = fmt.Errorf("%w: install Debian's llvm-19", err)
	}
	return string(output), err
}
