//go:build !race

package run

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestAWarmGetAllocatesNothing(t *testing.T) {
	s := append(stackOf(t, quick, everything(1000), series(0, 1, 1000, widthOf(4))), series(0, 7, 1000, upTo(6)).run(t, filtered))
	for _, text := range []string{"key361", string(integer(500)), string(integer(700)), "absent"} {
		n := testing.AllocsPerRun(20, func() {
			var key, dst [16]byte
			_, _, _ = s.Get(dst[:0], key[:copy(key[:], text)])
			_, _, _ = s[0].Get(dst[:0], key[:copy(key[:], text)])
		})
		if n > 0 {
			t.Errorf("%q: %v allocations", text, n)
		}
	}
}

func TestAMergeAllocatesLittleWhateverItsSize(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // which would empty the pools
	const records = 30_000
	s := stackOf(t, quick, series(0, 2, records, upTo(6)), series(0, 3, records, upTo(6)), model{"huge": noise, "huger": noise})
	buf := make([]byte, 50*records+2*len(noise))
	var before, after runtime.MemStats
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1)) // as each processor has pools of its own
	for range 3 {
		runtime.ReadMemStats(&before)
		_, _, err := MergeBytes(t.Context(), buf, s, MergeOptions{Output: quick, Workers: 1})
		check(t, err)
		runtime.ReadMemStats(&after)
		if after.TotalAlloc-before.TotalAlloc < records {
			return
		}
	}
	t.Errorf("%d bytes for %d records", after.TotalAlloc-before.TotalAlloc, 2*records)
}
