// Bench prints the speed report: each row is our code and a peer, checked for
// equal results and then timed in turn, with the ratio beside its floor.
//
//	go run -C bench . [-check] [-all | -rows REGEXP] [-markdown FILE]
package main

import (
	_ "embed"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"runtime/pprof"

	"github.com/klauspost/cpuid/v2"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/command"
	"github.com/crc32c/crc32c/bench/crc"
	"github.com/crc32c/crc32c/bench/envelope"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run"
)

//go:embed floors.tsv
var floors string

// suites lists the parts of the report in order. Each may start more tables.
var suites = []struct {
	table string
	rows  func(*report.Report)
}{
	{"The checksum", crc.Rows},
	{"Envelopes", envelope.Rows},
	{"Runs", run.Rows},
	{"The command", command.Rows},
}

func main() {
	r := report.Report{Out: os.Stdout, Picked: exactly(usualGroups), Method: report.MedianOfFew}
	check := flag.Bool("check", false, "exit with status 1 if a row misses its floor")
	flag.BoolFunc("all", "run every row, and not only the usual ones", func(string) error {
		r.Picked = regexp.MustCompile("")
		return nil
	})
	flag.Func("rows", "run the rows, usual or not, whose names match this `regexp`", func(text string) (err error) {
		r.Picked, err = regexp.Compile(text)
		return err
	})
	flag.BoolVar(&r.List, "list", false, "print the rows' names, and run none")
	flag.IntVar(&r.Cores, "cores", 0, "run only the rows in which our side has `n` cores")
	flag.IntVar(&r.Method.Rounds, "rounds", r.Method.Rounds, "time every row `n` times")
	flag.Func("sizes", "time these `lengths` up to 8 MiB, such as 100,4096, in the crc/size rows", crc.SetSizes)
	asJSON := flag.String("json", "", "also write the results to this `file`")
	markdown := flag.String("markdown", "", "also write the results to this `file`, as tables for the manual")
	chart := flag.String("chart", "", "draw the crc/size rows into this SVG `file`")
	profile := flag.String("cpuprofile", "", "write a CPU profile to this `file`, for go tool pprof -tagfocus side=ours;\nrows that run in a process of their own write file.child")
	flag.Parse()
	if r.Method.Rounds < 1 || flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	var err error
	r.Floors, err = report.ParseFloors(floors, report.HostFamily())
	must(err)

	machine := fmt.Sprintf("%s (family %d), %s %s/%s, kernel %s", cpuid.CPU.BrandName, cpuid.CPU.Family,
		runtime.Version(), runtime.GOOS, runtime.GOARCH, crc32c.Kernel())
	if !r.List && !report.IsChild() {
		fmt.Printf("%s, %d rounds\n\n", machine, r.Method.Rounds)
		r.Heading()
	}
	runSuites(&r, *profile)
	if *asJSON != "" {
		must(r.Save(*asJSON))
	}
	if r.List || report.IsChild() {
		return
	}
	r.PrintUnusedFloors()
	fmt.Printf("\n%d rows, %d missed, %d failed\n", len(r.Results), r.Misses(), r.Failures)
	if *markdown != "" {
		must(os.WriteFile(*markdown, r.Markdown(), 0o666))
	}
	if *chart != "" {
		must(os.WriteFile(*chart, crc.Chart(r.Results, machine), 0o666))
	}
	failedCheck := *check && r.Misses() > 0
	if r.Failures > 0 || len(r.Results) == 0 || failedCheck {
		os.Exit(1)
	}
}

func runSuites(r *report.Report, profile string) {
	if profile != "" {
		if report.IsChild() {
			profile += ".child"
		}
		file, err := os.Create(profile)
		must(err)
		must(pprof.StartCPUProfile(file))
		defer func() {
			pprof.StopCPUProfile()
			must(file.Close())
		}()
	}
	for _, suite := range suites {
		r.Table(suite.table)
		suite.rows(r)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
