// Bench prints the speed report: each row is our code and a peer, checked for
// equal results and then timed in turn, with the ratio beside its target.
//
//	go run -C bench . [-check] [-rows REGEXP]
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"time"

	"github.com/klauspost/cpuid/v2"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/command"
	"github.com/crc32c/crc32c/bench/crc"
	"github.com/crc32c/crc32c/bench/envelope"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run"
)

// suites lists the parts of the report in order.
var suites = []func(*report.Report){
	crc.Rows,
	envelope.Rows,
	run.Rows,
	command.Rows,
}

func main() {
	r := report.Report{Out: os.Stdout, Picked: new(regexp.Regexp)}
	check := flag.Bool("check", false, "exit with status 1 if a row misses its target")
	flag.TextVar(r.Picked, "rows", regexp.MustCompile(""), "run only the rows whose names match this `regexp`")
	flag.DurationVar(&r.Budget, "time", 100*time.Millisecond, "least time to spend on each row")
	flag.Func("sizes", "time these `lengths` from 8 B to 8 MiB, such as 100,4096, in the crc/size rows", func(list string) error {
		return json.Unmarshal([]byte("["+list+"]"), &crc.Sizes)
	})
	asJSON := flag.String("json", "", "also write the results to this `file`")
	flag.Parse()
	if report.IsChild() {
		crc.ForcedRows(&r)
		if err := r.Save(*asJSON); err != nil {
			log.Fatal(err)
		}
		return
	}

	fmt.Printf("%s (family %d), %d cores, %s %s/%s, kernel %s\n\n", cpuid.CPU.BrandName, cpuid.CPU.Family,
		runtime.GOMAXPROCS(0), runtime.Version(), runtime.GOOS, runtime.GOARCH, crc32c.Kernel())
	r.Heading()
	for _, suite := range suites {
		suite(&r)
	}
	fmt.Printf("\n%d rows, %d missed, %d failed\n", len(r.Results), r.Misses(), r.Failures)
	if *asJSON != "" {
		if err := r.Save(*asJSON); err != nil {
			log.Fatal(err)
		}
	}
	if r.Failures > 0 || len(r.Results) == 0 || *check && r.Misses() > 0 {
		os.Exit(1)
	}
}
