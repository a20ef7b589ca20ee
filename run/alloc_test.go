//go:build !race

package run

import (
	"runtime/debug"
	"testing"
)

func TestGetAllocatesNothing(t *testing.T) {
	r, dst := series(0, 1, 1000, upTo(6)).run(t), make([]byte, 0, 6)
	if n := testing.AllocsPerRun(100, func() { _, _, _ = r.Get(dst, keyOf(500)) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestAllocationsDoNotGrowWithTheRecords(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // which would empty the pools
	allocations := func(records, parts int) (merge, write float64) {
		m := series(0, 2, records, upTo(6))
		older, newer, keys, buf := m.run(t), series(0, 3, records, upTo(6)).run(t), m.keys(), make([]byte, 50*records)
		opts := MergeOptions{Output: quick, Workers: 1, partWeight: int64(100 * records / parts)}
		merge = testing.AllocsPerRun(2, func() {
			_, _, err := MergeBytes(t.Context(), buf, older, newer, opts)
			check(t, err)
		})
		return merge, testing.AllocsPerRun(1, func() {
			w := NewWriter(buf, quick)
			for _, key := range keys {
				check(t, w.Add(key, m[key]))
			}
			must(w.Seal())
		})
	}
	mergeFew, writeFew := allocations(2000, 2)
	mergeMany, writeMany := allocations(20000, 20)
	if mergeMany > mergeFew+5 || writeMany > writeFew+30 { // a Writer's memory grows by doubling
		t.Errorf("ten times the records: a merge goes from %v allocations to %v, and a Writer from %v to %v",
			mergeFew, mergeMany, writeFew, writeMany)
	}
}
