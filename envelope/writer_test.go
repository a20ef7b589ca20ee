package envelope

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
)

// randomLength favours the edges of blocks and tiles.
func randomLength(rng *rand.Rand, most int) int {
	n := rng.IntN(most>>rng.IntN(6) + 1)
	unit := []int{1, 1, BlockSize, tileSize}[rng.IntN(4)]
	return min(max(n/unit*unit+rng.IntN(3)-1, 0), most)
}

type cut struct{ from, to int }

func randomCuts(rng *rand.Rand, n int) (cuts []cut) {
	most := []int{BlockSize, 2 * tileSize, 4 * n}[rng.IntN(3)]
	for from := 0; from < n; {
		to := min(from+randomLength(rng, max(most, 1)), n)
		cuts = append(cuts, cut{from, to})
		from = to
	}
	return cuts
}

func streamInPieces(t *testing.T, rng *rand.Rand, w *Writer, p []byte) {
	w.BeginSection()
	for _, c := range randomCuts(rng, len(p)) {
		var from io.Reader = bytes.NewReader(p[c.from:c.to]) // io.Copy makes one Write of this
		if rng.IntN(3) == 0 {
			from = iotest.DataErrReader(from) // and calls ReadFrom for this
		}
		if n, err := io.Copy(w, from); err != nil || int(n) != c.to-c.from {
			t.Fatalf("wrote %d bytes of %d, with the error %v", n, c.to-c.from, err)
		}
	}
}

// fillInPieces has three workers write p, shuffled, through windows where there are any.
func fillInPieces(t *testing.T, rng *rand.Rand, s *Reservation, p []byte) {
	cuts := randomCuts(rng, len(p))
	rng.Shuffle(len(cuts), func(i, j int) { cuts[i], cuts[j] = cuts[j], cuts[i] })
	var workers sync.WaitGroup
	for worker := range 3 {
		workers.Add(1)
		go func() {
			defer workers.Done()
			for i := worker; i < len(cuts); i += 3 {
				off := int64(cuts[i].from)
				data := bytes.Clone(p[cuts[i].from:cuts[i].to])
				from := data
				if window := s.Window(off, int64(len(data))); window != nil && i%2 == 0 {
					from = window[:copy(window, data)]
				}
				if _, err := s.WriteAt(from, off); err != nil {
					t.Error(err)
				}
				clear(data) // the Writer must not have kept it
			}
		}()
	}
	workers.Wait()
}

func TestEveryWayOfWritingGivesTheSameFile(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	pool := random(1, scaled(5*tileSize, 20*tileSize))
	for seed := range uint64(scaled(8, 160)) {
		rng := rand.New(rand.NewPCG(seed, 1))
		runtime.GOMAXPROCS(1 + rng.IntN(5))
		c := content{kind: fmt.Sprint(seed), metadata: pool[:rng.IntN(100)], noIdentity: seed%4 >= 2}
		for range 1 + rng.IntN(3) {
			c.sections = append(c.sections, pool[len(pool)-randomLength(rng, len(pool)):])
		}

		name := tempName(t)
		toFile := seed%2 == 0
		options := c.options()
		options.Workers = rng.IntN(3)
		w := NewWriter(bytes.Clone(pool[:randomLength(rng, len(pool))]), options) // dirty memory
		if toFile {
			var err error
			w, err = Create(name, options)
			must(t, err)
		}
		var later []func()
		for _, p := range c.sections {
			if rng.IntN(2) == 0 {
				streamInPieces(t, rng, w, p)
				continue
			}
			s, err := w.Reserve(int64(len(p)))
			must(t, err)
			fill := func() { fillInPieces(t, rng, s, p) }
			if rng.IntN(2) == 0 {
				fill()
			} else {
				later = append(later, fill)
			}
		}
		for _, fill := range later {
			fill()
		}
		w.SetMetadata(c.metadata)
		receipt, err := w.Seal()
		must(t, err)

		file := w.Bytes()
		if toFile {
			file, err = os.ReadFile(name)
			must(t, errors.Join(err, os.Remove(name)))
		}
		checkContent(t, file, c) // the reference reader accepts only one file for a content
		if want := mustOpen(t, file).Receipt(); receipt != want {
			t.Fatalf("seed %d: the receipt is %v, want %v", seed, receipt, want)
		}
	}
}

func TestWritingNothingGivesOneEmptySection(t *testing.T) {
	checkContent(t, content{}.seal(t), content{sections: [][]byte{nil}})
}

func TestTheStatedCapacityIsEnough(t *testing.T) {
	for _, n := range []int{0, 1, tileSize, 4*tileSize + 1} {
		buf := make([]byte, 1, n+n/4096+1024)
		w := NewWriter(buf, Options{})
		_, _ = w.Write(make([]byte, n))
		if _, err := w.Seal(); err != nil || &w.Bytes()[0] != &buf[0] {
			t.Errorf("%d bytes moved to new memory, with the error %v", n, err)
		}
	}
}

func TestReservingAllAllocatesOnce(t *testing.T) {
	lengths := []int64{1 << 20, 0, 3 << 20, 0, 5}
	data := make([]byte, 3<<20)
	var w *Writer
	used := allocatedBy(func() {
		w = NewWriter(nil, Options{NoIdentity: true})
		sections, err := w.ReserveAll(lengths...)
		must(t, err)
		for i, s := range sections {
			_, _ = s.WriteAt(data[:lengths[i]], 0)
		}
		_, _ = w.Write([]byte("streamed"))
		_, err = w.Seal()
		must(t, err)
	})
	if used > 4<<20+100<<10 {
		t.Errorf("allocated %d bytes", used)
	}
	checkContent(t, w.Bytes(), content{sections: [][]byte{data[:1<<20], nil, data, nil, data[:5], []byte("streamed")}, noIdentity: true})
}

func TestALengthThatMemoryCannotHoldIsAnError(t *testing.T) {
	for _, lengths := range [][]int64{{1 << 45}, {1 << 46, 1 << 46}, {MaxSize - 64}, {MaxSize, MaxSize}, {math.MaxInt64, math.MaxInt64}} {
		w := NewWriter(nil, Options{})
		_, err := w.ReserveAll(lengths...)
		if _, errSeal := w.Seal(); err == nil || errSeal == nil {
			t.Errorf("%d: got %v, and %v from Seal", lengths, err, errSeal)
		}
	}
}

func TestABufferThatChangesDuringAWriteIsSealedAsItWasSummed(t *testing.T) {
	// The model disk is called between the summing and the writing.
	p := random(1, 5*tileSize+100)
	d := newDisk(withUnnamed)
	w, err := create(d, target, Options{Workers: 1})
	must(t, err)
	d.before = func(string) error {
		for i := 0; i < len(p); i += BlockSize / 2 {
			p[i]++
		}
		return nil
	}
	s, err := w.Reserve(int64(len(p)))
	must(t, err)
	_, _ = s.WriteAt(p[:100], 0)
	_, _ = s.WriteAt(p[100:], 100)
	_, _ = w.Write(p)
	_, err = w.Seal()
	must(t, err)
	must(t, openAndVerify(t, d.names[target].data))
}

func TestTheLargestKindMetadataAndSectionCountRoundTrip(t *testing.T) {
	c := content{kind: strings.Repeat("k", MaxKind), metadata: pattern(MaxMetadata)}
	for i := range MaxSections {
		c.sections = append(c.sections, pattern(i%3))
	}
	checkContent(t, c.seal(t), c)
}

func TestMisuseFailsTheWriterAndPublishesNothing(t *testing.T) {
	const size = 2*BlockSize + 10
	fill := func(cuts ...cut) func(*Writer) {
		return func(w *Writer) {
			s, err := w.Reserve(size)
			must(t, err)
			for _, c := range cuts {
				_, _ = s.WriteAt(make([]byte, c.to-c.from), int64(c.from))
			}
		}
	}
	for _, test := range []struct {
		misuse func(*Writer)
		want   string
	}{
		{fill(), "not written in full"},
		{fill(cut{0, size - 1}), "not written in full"},
		{fill(cut{0, 5}, cut{6, size}), "not written in full"},
		{fill(cut{0, BlockSize}, cut{2 * BlockSize, size}), "not written in full"},
		{fill(cut{0, size}, cut{0, BlockSize}), "written twice"},
		{fill(cut{0, size}, cut{5, 6}), "written twice"},
		{fill(cut{5, 6}, cut{0, size}), "written twice"},
		{fill(cut{0, 6}, cut{5, 9}, cut{10, size}), "written twice"}, // the overlap would pay for the gap
		{fill(cut{0, size + 1}), "outside section 0"},
		{fill(cut{-1, 1}), "outside section 0"},
		{func(w *Writer) { _, _ = w.Reserve(-1) }, "negative"},
		{func(w *Writer) { _, _ = w.Reserve(math.MaxInt64) }, "more than 281474976710656 bytes"},
		{func(w *Writer) { w.SetMetadata(make([]byte, MaxMetadata+1)) }, "65535 bytes of metadata"},
		{func(w *Writer) { _, _ = w.ReadFrom(iotest.TimeoutReader(strings.NewReader("half"))) }, "timeout"},
		{func(w *Writer) { _ = w.Close() }, "closed"},
		{func(w *Writer) {
			for range MaxSections + 1 {
				w.BeginSection()
			}
		}, "255 sections"},
	} {
		disk := newDisk(withUnnamed)
		w, err := create(disk, target, Options{})
		must(t, err)
		test.misuse(w)
		if _, err := w.Seal(); err == nil || !strings.Contains(err.Error(), test.want) || len(disk.names) > 0 {
			t.Errorf("got %v and %d files, want %q and none", err, len(disk.names), test.want)
		}
	}
	if _, err := Create(tempName(t), Options{Kind: strings.Repeat("k", MaxKind+1)}); err == nil {
		t.Error("too long a kind was accepted")
	}
}

func TestASealedWriterRefusesMore(t *testing.T) {
	w := NewWriter(nil, Options{})
	s, err := w.Reserve(1)
	must(t, err)
	_, _ = s.WriteAt([]byte("a"), 0)
	_, err = w.Seal()
	must(t, err)

	_, errWrite := w.Write([]byte("b"))
	_, errWriteAt := s.WriteAt([]byte("b"), 0)
	_, errSeal := w.Seal()
	for _, err := range []error{errWrite, errWriteAt, errSeal} {
		wantError(t, err, fs.ErrClosed)
	}
	if s.Window(0, 1) != nil {
		t.Error("a window is still open")
	}
	must(t, w.Close())
	checkContent(t, w.Bytes(), content{sections: [][]byte{[]byte("a")}})
}

func TestMoreThan4GiBRoundTrip(t *testing.T) {
	if os.Getenv("CRC32C_TEST_HUGE") != "1" {
		t.Skip("CRC32C_TEST_HUGE is not 1")
	}
	name := tempName(t)
	data := random(1, 3<<20+1)
	w, err := Create(name, Options{})
	must(t, err)
	const writes = 1400
	for range writes {
		_, _ = w.Write(data)
	}
	w.BeginSection()
	_, _ = w.Write([]byte("end"))
	receipt, err := w.Seal()
	must(t, err)

	r, err := Open(name)
	must(t, err)
	defer r.Close()
	must(t, r.Verify(t.Context()))
	last, end := make([]byte, len(data)), make([]byte, 3)
	must(t, errors.Join(Read(r.Section(0), last, (writes-1)*int64(len(data)), le), Read(r.Section(1), end, 0, le)))
	if !bytes.Equal(last, data) || string(end) != "end" || r.Receipt() != receipt {
		t.Error("wrong bytes or receipt beyond 4 GiB")
	}
}
