// Probe is the program that model disassembles and traces. For each length in
// its arguments, it calls our Checksum and that of hash/crc32, between marks.
package main

import (
	"hash/crc32"
	"log"
	"os"
	"runtime"
	"strconv"

	"github.com/crc32c/crc32c"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// The trace is read for the first thread alone.
func init() { runtime.LockOSThread() }

//go:noinline
func mark() {}

func main() {
	for _, arg := range os.Args[1:] {
		n, err := strconv.Atoi(arg)
		if err != nil {
			log.Fatal(err)
		}
		p := make([]byte, n)
		for range 5 { // the shortest turn counts, as the scheduler may cut into one
			mark()
			ours := crc32c.Checksum(p)
			mark()
			theirs := crc32.Checksum(p, castagnoli)
			mark()
			if ours != theirs {
				log.Fatalf("%d bytes: ours %08x, theirs %08x", n, ours, theirs)
			}
		}
	}
}
