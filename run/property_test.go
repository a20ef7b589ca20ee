package run

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// eachStack runs a test on seeded random stacks of every kind of key.
func eachStack(t *testing.T, test func(t *testing.T, rng *rand.Rand, models []model)) {
	for k, kind := range keyKinds {
		for seed := range scale(1, 6) {
			t.Run(fmt.Sprint(kind.name, "/", seed), func(t *testing.T) {
				t.Parallel()
				rng := rand.New(rand.NewPCG(uint64(k), uint64(seed)))
				runs := []int{1, 2, 2, 3, 5, 8, 13, 70}[rng.IntN(8)]
				records := []int{scale(1500, 7000), 40, 600, 3000, 12000, 45000}[seed]
				test(t, rng, randomStack(rng, kind, runs, records))
			})
		}
	}
}

// probes returns some of the keys, and keys next to those.
func probes(rng *rand.Rand, keys []string) []string {
	all := []string{"", "\x00", "\xff\xff\xff\xff\xff\xff\xff\xff\xff"}
	for range min(len(keys), scale(20, 60)) {
		key := keys[rng.IntN(len(keys))]
		all = append(all, key, key+"\x00", key[:rng.IntN(len(key)+1)])
	}
	return all
}

func TestAStackReadsAsAMapDoes(t *testing.T) {
	eachStack(t, func(t *testing.T, rng *rand.Rand, models []model) {
		s := stackOf(t, Options{NoIdentity: true, Filter: rng.IntN(2) == 0}, models...)
		all := overlay(models...)
		want := all.withoutTombstones()
		keys := want.keys()
		want.yields(t, s.All(), keys)

		for _, key := range probes(rng, all.keys()) {
			value, found, err := s.Get([]byte("dst"), []byte(key))
			check(t, err)
			if found != (want[key] != nil) || string(value) != "dst"+string(want[key]) {
				t.Fatalf("Get(%.40q) = %.40q, %v", key, value, found)
			}
			i, _ := slices.BinarySearch(keys, key)
			if j := i + rng.IntN(30); j < len(keys) {
				want.yields(t, s.Range([]byte(key), append([]byte{}, keys[j]...)), keys[i:j])
			}
		}
	})
}

func TestARunReadsAsASortedListDoes(t *testing.T) {
	eachStack(t, func(t *testing.T, rng *rand.Rand, models []model) {
		m := overlay(models...)
		r := m.run(t, quick)
		keys := m.keys()
		m.yields(t, r.All(), keys)
		dead := len(m) - len(m.withoutTombstones())
		if r.Len() != int64(len(m)) || r.Tombstones() != int64(dead) {
			t.Errorf("%d records and %d tombstones, want %d and %d", r.Len(), r.Tombstones(), len(m), dead)
		}
		for _, key := range probes(rng, keys) {
			i, has := slices.BinarySearch(keys, key)
			got, found, err := r.Search([]byte(key))
			check(t, err)
			if got != int64(i) || found != has {
				t.Fatalf("Search(%.40q) = %d, %v; want %d, %v", key, got, found, i, has)
			}

			record, err := r.At(nil, int64(i))
			right := err != nil // past the last record
			if i < len(keys) {
				right = err == nil && string(record.Key) == keys[i] && m.holds(record)
			}
			if !right {
				t.Fatalf("At(%d) = %.40v, %v", i, record, err)
			}

			j := min(i+rng.IntN(40), len(keys))
			m.yields(t, r.Slice(int64(i), int64(j)), keys[i:j])
			size := 0
			for _, key := range keys[i:j] {
				size += len(key) + len(m[key])
			}
			if got := must(r.SliceBytes(int64(i), int64(j))); got != int64(size) {
				t.Fatalf("SliceBytes(%d, %d) = %d, want %d", i, j, got, size)
			}
		}
	})
}
