package extsort

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// randomRecords have keys of few letters after a common prefix, so that many repeat
// and many are prefixes of others.
func randomRecords(rng *rand.Rand, n, prefix, longestKey, longestValue int) []Record {
	records := make([]Record, n)
	for i := range records {
		r := &records[i]
		r.Line = int64(i + 1)
		r.Key = bytes.Repeat([]byte{0xff}, prefix)
		for range rng.IntN(longestKey + 1) {
			r.Key = append(r.Key, []byte{0, 0, 0, 1, 0xff}[rng.IntN(5)])
		}
		if r.Tombstone = rng.IntN(10) == 0; !r.Tombstone {
			r.Value = bytes.Repeat([]byte{byte(i)}, rng.IntN(longestValue+1))
		}
	}
	return records
}

func TestRecordsComeBackInOrderAndLeaveNoFile(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for name, c := range map[string]struct{ records, chunkSize, prefix, longestKey, longestValue int }{
		"none":                   {0, 1000, 0, 0, 0},
		"one chunk":              {3000, 1 << 20, 0, 30, 20},
		"equal keys":             {200, 2000, 7, 0, 3},
		"a long common prefix":   {3000, 50_000, 100, 18, 20},
		"more than one merge":    {2*fanIn + 1, 1, 3, 9, 5},
		"the longest keys":       {20, 200_000, 1<<16 - 4, 3, 20},
		"values beyond a buffer": {30, 300_000, 0, 4, 2 * readSize},
	} {
		dir := t.TempDir()
		s := New(dir, c.chunkSize)
		want := randomRecords(rng, c.records, c.prefix, c.longestKey, c.longestValue)
		feeds := []*Feed{s.NewFeed(), s.NewFeed()}
		for i := range want {
			if err := feeds[rng.IntN(2)].Add(&want[i]); err != nil {
				t.Fatal(err)
			}
		}
		slices.SortFunc(want, func(a, b Record) int { return cmp.Or(bytes.Compare(a.Key, b.Key), cmp.Compare(b.Line, a.Line)) })
		err := s.Each(t.Context(), 2, func(got *Record) error {
			w := want[0]
			sameBytes := bytes.Equal(got.Key, w.Key) && bytes.Equal(got.Value, w.Value)
			if !sameBytes || got.Line != w.Line || got.Tombstone != w.Tombstone {
				t.Fatalf("%s: got line %d, want line %d as it was added", name, got.Line, w.Line)
			}
			want = want[1:]
			return nil
		})
		s.Close()
		if left, _ := os.ReadDir(dir); err != nil || len(want) > 0 || len(left) > 0 {
			t.Errorf("%s: error %v, %d records missing, files left %v", name, err, len(want), left)
		}
	}
}

func TestAFailureToSpoolIsReported(t *testing.T) {
	s := New(filepath.Join(t.TempDir(), "missing"), 64)
	defer s.Close()
	if err := s.NewFeed().Add(&Record{}); err != nil {
		t.Fatal(err)
	}
	if err := s.Each(t.Context(), 1, func(*Record) error { return nil }); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
