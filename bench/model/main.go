// Model estimates the speed of kernels on CPUs that are not at hand.
//
//	go run -C bench ./model
//	go run -C bench ./model -kernel eor3 Long.Words=4,8 Long.Rows=10,12
//
// The first form models each kernel's long loop with llvm-mca, on x86 beside a plain
// carry-less fold, and counts the instructions of short calls under QEMU. It exits
// with status 1 if a floor is
// missed. The second models one kernel in every combination of some values, as
// sweep times them. They need Debian's llvm-19 and qemu-user.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/crc32c/crc32c/bench/internal/shapes"
)

// A core is a CPU that LLVM has a model of, and its floor in bytes per cycle.
type core struct {
	name  string
	floor float64
}

// A subject is a kernel's shape, and the cores that choose it.
type subject struct {
	kernel, goarch string
	cores          []core
}

// LLVM's model of Alder Lake is left out: in it a chain of CRC instructions waits
// for the one before, although its register is zeroed. So are those of Zen 1 and 2,
// which give pclmul a quarter of the rate of its CRC instructions alone.
var subjects = []subject{
	{"sse42", "amd64", []core{{name: "nehalem"}}},
	{"pclmul", "amd64", []core{{name: "haswell"}}},
	{"pclmul/skylake", "amd64", []core{{name: "broadwell"}, {name: "cascadelake"}}},
	{"avx2/zen3", "amd64", []core{{name: "znver3"}}},
	{"avx512", "amd64", []core{{name: "sapphirerapids"}}},
	{"avx512/icelake", "amd64", []core{{name: "icelake-server"}}},
	{"avx512/zen4", "amd64", []core{{"znver4", 22}}},
	{"crc", "arm64", []core{{name: "cortex-a72"}}},
	{"pmull", "arm64", []core{{"neoverse-n1", 13.5}}},
	{"eor3", "arm64", []core{{"neoverse-v1", 21}, {"neoverse-v2", 21}}},
	{"vx", "s390x", []core{{name: "z13"}, {"z14", 15.5}}},
	{"vxe2", "s390x", []core{{"z15", 30}, {name: "z16"}}},
	{"power8", "ppc64le", []core{{"pwr8", levelWithStandard}}},
	{"power9", "ppc64le", []core{{"pwr9", levelWithStandard}, {"pwr10", levelWithStandard}}},
	{"crcc", "loong64", nil}, // LLVM has no model of its cores
}

// plainFold has only carry-less multiplies, and enough rows to keep them busy, as ISA-L has.
// It has no middle loop, which would be larger and so be modelled in its place.
var plainFold = shapes.Trial{
	"Middle.From=0", "Long.From=1409", "Long.Rows=8", "Long.Ring=8", "Long.Words=0", "Long.Near=0", "Long.Far=0",
}

func (s subject) withoutFloors() subject {
	s.cores = slices.Clone(s.cores)
	for i := range s.cores {
		s.cores[i].floor = 0
	}
	return s
}

var missed bool

func main() {
	log.SetFlags(0)
	kernel := flag.String("kernel", "", "model only this kernel, in the shapes that the arguments give")
	flag.Parse()
	if *kernel != "" {
		subjects = slices.DeleteFunc(subjects, func(s subject) bool { return s.kernel != *kernel })
	}
	shapesWithoutKernel := *kernel == "" && flag.NArg() > 0
	if len(subjects) == 0 || shapesWithoutKernel {
		log.Fatal("-kernel must name a kernel that has a model")
	}
	if err := run(*kernel == ""); err != nil {
		log.Fatal(err)
	}
	if missed && flag.NArg() == 0 {
		os.Exit(1)
	}
}

func run(everything bool) error {
	dir, err := os.MkdirTemp("", "crc32c-model")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	fmt.Println("Bytes per cycle in the long loop, as modelled by llvm-mca (and the floor)")
	for _, s := range subjects {
		for _, trial := range shapes.Trials(flag.Args()) {
			if line, err := s.model(dir, trial); err == nil {
				fmt.Printf("%-15s%s  %v\n", s.kernel, line, trial)
			} else if len(trial) > 0 {
				fmt.Printf("%v: %v\n", trial, err)
			} else {
				return err
			}
		}
		if everything && s.goarch == "amd64" && s.kernel != "sse42" {
			line, err := s.withoutFloors().model(dir, plainFold)
			if err != nil {
				return err
			}
			fmt.Printf("%-15s%s  a plain fold\n", "", line)
		}
	}
	if !everything {
		return nil
	}
	fmt.Printf("\nInstructions in a call, as counted under QEMU: ours / hash/crc32's\n%-8s", "")
	for _, length := range lengths {
		fmt.Printf("%12s", length+" B")
	}
	for _, s := range subjects {
		if emulators[s.goarch] != "" {
			line, err := s.count(dir)
			if err != nil {
				return err
			}
			fmt.Printf("\n%-8s%s", s.kernel, line)
		}
	}
	fmt.Println()
	return nil
}

// verdict marks and remembers a miss.
func verdict(met bool) string {
	if met {
		return ""
	}
	missed = true
	return " MISS"
}
