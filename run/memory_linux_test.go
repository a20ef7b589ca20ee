//go:build !race

package run

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
)

// residentBytes returns the memory of this process that is in RAM.
func residentBytes() int {
	var size, resident int
	must(fmt.Sscan(string(must(os.ReadFile("/proc/self/statm"))), &size, &resident))
	return resident * os.Getpagesize()
}

func TestACursorKeepsNoBufferThatItHasOutgrown(t *testing.T) {
	if testing.Short() {
		t.Skip("needs long values")
	}
	const longest = 66 << 20
	value := make([]byte, longest)
	path := filepath.Join(t.TempDir(), "run")
	model{"a": value[:15<<20], "b": value[:30<<20], "c": value[:63<<20], "d": value}.write(t, must(Create(path, quick)))
	r := must(Open(path))
	defer r.Close()

	debug.FreeOSMemory()
	before := residentBytes()
	peak := 0
	c := r.Cursor()
	defer c.Close()
	for c.Next() {
		peak = max(peak, residentBytes()-before)
	}
	check(t, c.Err())
	if peak < longest/2 || peak > longest+20<<20 {
		t.Errorf("%d MiB were resident, for a value of %d", peak>>20, longest>>20)
	}
}
