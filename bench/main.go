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
	chart := flag.String("chart", "", "draw the crc/size rows into this SVG `file`")
	flag.Parse()

	machine := fmt.Sprintf("%s (family %d), %s %s/%s, kernel %s", cpuid.CPU.BrandName, cpuid.CPU.Family,
		runtime.Version(), runtime.GOOS, runtime.GOARCH, crc32c.Kernel())
	if report.IsChild() {
		crc.ForcedRows(&r)
	} else {
		fmt.Printf("%s, %d cores\n\n", machine, runtime.GOMAXPROCS(0))
		r.Heading()
		for _, suite := range suites {
			suite(&r)
		}
		fmt.Printf("\n%d rows, %d missed, %d failed\n", len(r.Results), r.Misses(), r.Failures)
	}
	if *asJSON != "" {
		must(r.Save(*asJSON))
	}
	if report.IsChild() {
		return
	}
	if *chart != "" {
		must(os.WriteFile(*chart, crc.Chart(r.Results, machine), 0o666))
	}
	if r.Failures > 0 || len(r.Results) == 0 || *check && r.Misses() > 0 {
		os.Exit(1)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
