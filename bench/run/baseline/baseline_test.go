package baseline_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/crc32c/crc32c/bench/run/baseline"
	"github.com/crc32c/crc32c/bench/run/workload"
)

func check(t *testing.T, name string, m baseline.Merge, want map[string]string) {
	t.Helper()
	keys := slices.Sorted(maps.Keys(want))
	m.Run()
	for i, wanted := range keys {
		if key, value, ok := m.Record(i); !ok || string(key) != wanted || string(value) != want[wanted] {
			t.Fatalf("%s, %s: record %d is %q, %x; want %q, %x", name, m.Name, i, key, value, wanted, want[wanted])
		}
	}
	if _, _, ok := m.Record(len(keys)); ok {
		t.Errorf("%s, %s: too many records", name, m.Name)
	}
}

func newestWins(tables []*baseline.Table) map[string]string {
	records := map[string]string{}
	for _, t := range tables {
		for i := range t.Len() {
			records[string(t.Keys.At(i))] = string(t.Values.At(i))
		}
	}
	return records
}

func TestStacksAgreeWithAMap(t *testing.T) {
	for _, keys := range []workload.Keys{workload.Random16, workload.Paths} {
		for _, inputs := range []int{2, 8, 64} {
			tables := workload.Stack{Keys: keys, Values: workload.Fixed, Inputs: inputs, Records: 5000}.Generate()
			check(t, fmt.Sprint(keys.Name, "/", inputs), baseline.Stack(tables), newestWins(tables))
		}
	}
}

func TestKeysThatDifferOnlyInTheirLastByteAreOrdered(t *testing.T) {
	tables := []*baseline.Table{{}, {}, {}, {}}
	for i := range 60 {
		for input, every := range []int{2, 3, 5, 7} {
			if i%every == 0 {
				tables[input].Append(append(make([]byte, 15), byte(i)), fmt.Appendf(nil, "%16d", input))
			}
		}
	}
	check(t, "four inputs", baseline.Stack(tables), newestWins(tables))
	check(t, "two inputs", baseline.Stack(tables[:2]), newestWins(tables[:2]))
}

func TestPairsAgreeWithAMap(t *testing.T) {
	for _, values := range []workload.Values{workload.Fixed, workload.Tiny, workload.Medium} {
		older, newer, cancelled := workload.Pair{Values: values, Records: 2000}.Generate()
		want := newestWins([]*baseline.Table{older})
		for _, i := range cancelled {
			delete(want, string(older.Keys.At(int(i))))
		}
		maps.Copy(want, newestWins([]*baseline.Table{newer}))
		check(t, values.Name, baseline.Scheduled(older, newer, cancelled), want)
	}
}
