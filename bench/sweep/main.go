// Sweep times a kernel in several shapes, to tune it for the CPU at hand.
//
//	go run -C bench ./sweep -kernel gfni -sizes 4096,65536 Long.Near=0,1024 Long.Words=8,16
//
// It tries every combination of the values, each checked before it is timed,
// and prints each row's ratio to its peer, which for a plain checksum is
// hash/crc32. A time is the least of many short samples, so it repeats on a busy
// machine. The fields are those of Shape in gen/crc/shapes.go.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/internal/shapes"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/internal/cpu"
)

var (
	kernel = flag.String("kernel", chosen(), "the kernel to tune, or one of its shapes, such as avx512/zen4")
	sizes  = flag.String("sizes", "256,512,1024,2048,4096,16384,262144,8388608", "the `lengths` to time")
	rows   = flag.String("rows", "^crc/size=.{1,7}/align=13", "the report's rows to run, as a `regexp`")
)

// chosen returns the ID of the shape that this CPU would choose.
func chosen() string { return cpu.Table(cpu.Host().Arch)[cpu.Host().Choose("")].ID() }

func main() {
	log.SetFlags(0)
	flag.Parse()
	if name, _, _ := strings.Cut(*kernel, "/"); !slices.Contains(crc32c.Kernels(), name) {
		log.Fatalf("this CPU cannot run %q, only %v", *kernel, crc32c.Kernels())
	}
	dir, err := os.MkdirTemp("", "crc32c-sweep")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	headed := false
	for _, trial := range shapes.Trials(flag.Args()) {
		results, err := try(dir, trial)
		if err != nil {
			fmt.Printf("%v: %v\n", trial, err)
			continue
		}
		var names, ratios strings.Builder
		for _, result := range results {
			name := strings.NewReplacer("crc/", "", "size=", "", "/align=", "+").Replace(result.Name)
			fmt.Fprintf(&names, "%s  ", name)
			fmt.Fprintf(&ratios, "%*.2f  ", len(name), result.Ratio)
		}
		if !headed {
			fmt.Println(&names)
			headed = true
		}
		fmt.Println(&ratios, trial)
	}
}

func try(dir string, trial shapes.Trial) ([]report.Result, error) {
	path, err := trial.Build(dir, *kernel, runtime.GOARCH, "./crc/alone")
	if err != nil {
		return nil, err
	}
	program := exec.Command(path, "-rows", *rows, "-sizes", *sizes)
	name, family, _ := strings.Cut(*kernel, "/")
	program.Env = append(os.Environ(), "CRC32C_KERNEL="+name+"/"+family)
	tally, err := report.Collect(program)
	return tally.Results, err
}
