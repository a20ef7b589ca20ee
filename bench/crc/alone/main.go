// Alone is the report with only the checksum's rows. It builds in a second and for any
// system, so the sweep runs it with other shapes, and the report on 386 and in wasm.
package main

import (
	"flag"
	"io"
	"log"
	"regexp"

	"github.com/crc32c/crc32c/bench/crc"
	"github.com/crc32c/crc32c/bench/report"
)

func main() {
	r := report.Report{Out: io.Discard, Picked: new(regexp.Regexp), Method: report.LeastOfMany}
	flag.TextVar(r.Picked, "rows", regexp.MustCompile(""), "run only the rows whose names match this `regexp`")
	flag.Func("sizes", "time these `lengths` in the crc/size rows", crc.SetSizes)
	asJSON := flag.String("json", "", "write the results to this `file`")
	flag.Parse()
	crc.Rows(&r)
	if r.Failures > 0 {
		log.Fatal("a row gave a wrong result")
	}
	if err := r.Save(*asJSON); err != nil {
		log.Fatal(err)
	}
}
