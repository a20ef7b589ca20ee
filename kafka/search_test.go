package kafka

import (
	"bytes"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

type countingReader struct {
	io.ReaderAt
	bytes atomic.Int64
}

func (r *countingReader) ReadAt(p []byte, off int64) (int, error) {
	r.bytes.Add(int64(len(p)))
	return r.ReaderAt.ReadAt(p, off)
}

func TestFalseHeadersCostNoMoreThanTheirBytes(t *testing.T) {
	size := 2 << 20
	if testing.Short() {
		size = 64 << 10
	}
	for what, c := range map[string]struct {
		segment []byte
		good    int
	}{
		"numbers":           {kafkatest.Numbers(size), 1},
		"numbers alone":     {kafkatest.Numbers(size)[100:], 0},
		"pairs":             {kafkatest.FalsePairs(size), size / 128},
		"claims of magic 0": {kafkatest.FalseClaims(size, 0, size/2), 1},
		"claims of magic 2": {kafkatest.FalseClaims(size, 2, size/2), 1},
	} {
		p := c.segment
		r := &countingReader{ReaderAt: bytes.NewReader(p)}
		got, err := Options{Workers: 1}.CheckAt(t.Context(), r, int64(len(p)))
		if err != nil || got.Batches-got.BadBatches != int64(c.good) || r.bytes.Load() > 10*int64(len(p)) {
			t.Errorf("%s: %d good batches, want %d; read %d bytes of %d; %v", what, got.Batches-got.BadBatches, c.good, r.bytes.Load(), len(p), err)
		}
	}
}

func TestAStreamGetsTheSameReportHoweverFarTheSearchGoesBack(t *testing.T) {
	if testing.Short() {
		t.Skip("needs 80 MB")
	}
	const size = 1 << 20
	garbled := with(kafkatest.Segment(40, size), size+lengthAt, 0x7f, 0, 0, 0, 0, 0, 0, 0, 2, 0)
	if got := checkEveryWay(t, garbled, 8*size); len(got.Damage) != 1 || got.Damage[0].Lost != (Range{1, 2}) {
		t.Errorf("a header that claims 2 GB: %s", brief(got))
	}
	large := append([]byte("junk"), kafkatest.Segment(2, spoolMemory+size)...)
	if got := checkEveryWay(t, large, 8*size); got.Batches != 2 || got.LostBytes != 4 {
		t.Errorf("large batches: %s", brief(got))
	}
}

func TestOnlyADamagedStreamNeedsATemporaryFile(t *testing.T) {
	if testing.Short() {
		t.Skip("needs 40 MB")
	}
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	p := slices.Concat(kafkatest.Segment(20, 1<<20), make([]byte, 20<<20))
	if got, err := Check(bytes.NewReader(p)); err != nil || !got.OK() {
		t.Errorf("intact: %s, %v", brief(got), err)
	}
	if got, err := Check(bytes.NewReader(with(p, 100, 0, 0))); err == nil || got.OK() {
		t.Errorf("damaged: %s, %v", brief(got), err)
	}
}

func TestRangeCRCsAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	p := kafkatest.Segment(1, 70_000)
	for kind, polynomial := range map[*crcKind]uint32{&castagnoli: crc32.Castagnoli, &ieee: crc32.IEEE} {
		r := rangeCRCs{source: sized(t.Context(), bytes.NewReader(p), int64(len(p)), func(int64) {})}
		table := crc32.MakeTable(polynomial)
		for from := 0; from < len(p); from += random.IntN(3 * sumSpacing) {
			to := from + random.IntN(len(p)-from+1)>>random.IntN(8)
			if got, ok := r.between(kind, int64(from), int64(to)); !ok || got != crc32.Checksum(p[from:to], table) {
				t.Fatalf("polynomial %x, bytes %d to %d: %x, %v", polynomial, from, to, got, ok)
			}
		}
		if _, ok := r.between(kind, int64(len(p)), int64(len(p))+1); ok {
			t.Error("a range past the end is all there")
		}
	}
}

func TestSmallIntegersSeldomLookLikeAHeader(t *testing.T) {
	p := kafkatest.Numbers(64 << 10)[100:]
	plausible := 0
	for len(p) > headerSize {
		i := indexHeader(p, len(p)-headerSize)
		if i < 0 {
			break
		}
		plausible++
		p = p[i+1:]
	}
	if plausible > 10 {
		t.Errorf("%d headers would each cost a CRC", plausible)
	}
}
