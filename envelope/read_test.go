package envelope

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestEveryReadChecksWhatItHandsOutHoweverOftenItWasGood(t *testing.T) {
	data := random(1, 3*BlockSize+700)
	file := content{sections: [][]byte{data}, noIdentity: true}.seal(t)
	forEachVictim(t, file, func(t *testing.T, v victim) {
		s := v.Section(0)
		for _, c := range []cut{
			{0, 8}, {504, 520}, {512, 1024}, {BlockSize - 8, BlockSize + 8}, {BlockSize, 2 * BlockSize},
			{100, 3*BlockSize + 100}, {len(data) - 8, len(data)}, {3 * BlockSize, len(data) - 4},
		} {
			p, numbers := make([]byte, c.to-c.from), make([]uint32, (c.to-c.from)/4)
			reads := []func() error{
				func() error { _, err := s.ReadAt(p, int64(c.from)); return err },
				func() error { return Read(s, numbers, int64(c.from), binary.BigEndian) },
				func() error { return Read(s, numbers, int64(c.from), binary.LittleEndian) },
			}
			for _, at := range []int64{int64(c.from), int64(c.from+c.to) / 2, int64(c.to - 1)} {
				for _, read := range reads {
					must(t, read())
					v.flip(file, alignment+at)
					damage := damageIn(t, read())
					block := v.trailer.partAt(alignment + at)
					bad := bytes.Clone(file[block.start:block.end()])
					bad[alignment+at-block.start] ^= 1
					if damage.Bit != 8*(alignment+at) || damage.Computed != plainCRC(bad) {
						t.Fatalf("%v, byte %d: %v", c, at, damage)
					}
					numbersLeft := numbers[0] != 0 && numbers[len(numbers)-1] != 0
					if bytes.Count(p, zeros[:1]) != len(p) || numbersLeft {
						t.Fatalf("%v: bytes were left in the buffer", c)
					}
					v.write(file[alignment+at:][:1], alignment+at)
				}
			}
		}
	})
}

func TestASecondResponseThatDiffersIsDamage(t *testing.T) {
	s := &store{data: content{sections: [][]byte{pattern(BlockSize)}}.seal(t)}
	section := s.open(t).Section(0)
	p := make([]byte, 11)
	_, err := section.ReadAt(p, 1000)
	must(t, err)
	s.respond = func(p []byte, off int64) error { p[alignment+1005-off] ^= 1; return nil }
	_, err = section.ReadAt(p, 1000)
	wantError(t, err, ErrDamaged)
}

func TestMarksTakeUnderAHundredthOfTheBlocksReadInPart(t *testing.T) {
	size := scaled(64, 1024) * BlockSize
	s := mustOpen(t, content{sections: [][]byte{make([]byte, size)}, noIdentity: true}.seal(t)).Section(0)
	used := allocatedBy(func() {
		var p [8]byte
		for off := 0; off < size; off += BlockSize / 2 {
			if _, err := s.ReadAt(p[:], int64(off)); err != nil {
				t.Error(err)
			}
		}
	})
	if used > uint64(size/100) {
		t.Errorf("%d bytes for %d", used, size)
	}
}

func TestAReaderAtGetsFewLargeConcurrentRequests(t *testing.T) {
	mebibytes := scaled(6, 40)
	long := make([]byte, mebibytes<<20)
	many := content{noIdentity: true}
	for range MaxSections {
		many.sections = append(many.sections, long[:len(long)/MaxSections|1])
	}
	for _, c := range []content{{sections: [][]byte{long}, noIdentity: true}, many}[:scaled(1, 2)] {
		s := &store{data: c.seal(t)}
		var r *Reader
		expect := func(call string, most int, concurrent bool, do func() error) {
			t.Helper()
			s.requests, s.most = 0, 0
			must(t, do())
			tooFewAtOnce := concurrent && s.most < 2
			if s.requests > most || tooFewAtOnce {
				t.Errorf("%s of %d sections made %d requests, %d at once", call, len(c.sections), s.requests, s.most)
			}
		}
		readAt := func(from io.ReaderAt, n int) func() error {
			return func() error { _, err := from.ReadAt(make([]byte, n), BlockSize-5); return err }
		}
		expect("opening", 3, false, func() error { r = s.open(t); return nil })
		s.respond = func([]byte, int64) error { time.Sleep(5 * time.Millisecond); return nil }
		expect("Verify", mebibytes, true, func() error { return r.Verify(t.Context()) })
		expect("Extract", mebibytes, true, func() error { return r.Extract(t.Context(), io.Discard) })
		pass := r.NewPass(t.Context(), PassOptions{})
		for _, from := range []io.ReaderAt{r.Section(0), r.Section(0), pass.Section(0)} {
			expect("a short read", 1, false, readAt(from, 1000))
			if len(c.sections) == 1 {
				expect("a long read", mebibytes-1, true, readAt(from, len(long)-BlockSize))
			}
		}
		expect("one worker", mebibytes, false, func() error { return r.VerifyWith(t.Context(), PassOptions{Workers: 1}) })
		if s.most != 1 {
			t.Errorf("one worker made %d requests at once", s.most)
		}
	}
}

func TestPaddingBehindAReaderAtIsCheckedByAPass(t *testing.T) {
	file := small.seal(t)
	file[alignment+70]++
	wantError(t, (&store{data: file}).open(t).Verify(t.Context()), ErrDamaged)
}

func TestCloseGivesTheMappingBackAtOnce(t *testing.T) {
	r := mustOpenFile(t, small.seal(t))
	mapped := func() bool {
		maps, err := os.ReadFile("/proc/self/maps")
		if err != nil {
			t.Skip("this system does not list mappings")
		}
		return strings.Contains(string(maps), r.Name())
	}
	if !mapped() {
		t.Skip("the file is not among the mappings, as under some emulators")
	}
	mappings := func() int { maps, _ := os.ReadFile("/proc/self/maps"); return bytes.Count(maps, []byte("\n")) }
	before := mappings()
	var kept []*Reader // so that no collection can do the work
	for range 200 {
		other, err := Open(r.Name())
		must(t, err)
		kept = append(kept, other)
	}
	for i := 0; i < len(kept); i += 2 { // every other one, or the gaps could join
		must(t, kept[i].Close())
	}
	if more := mappings() - before; more > 150 {
		t.Errorf("%d more mappings for 100 open envelopes", more)
	}
	for i := 1; i < len(kept); i += 2 {
		must(t, kept[i].Close())
	}
	must(t, r.Close())
	if mapped() {
		t.Error("the file is still mapped")
	}
}

func TestCloseWaitsForARequestThatIsUnderWay(t *testing.T) {
	s := &store{data: small.seal(t)}
	r := s.open(t)
	begun := make(chan struct{})
	done := make(chan struct{})
	var ended atomic.Bool
	s.respond = func([]byte, int64) error {
		for close(begun); r.source.Err() == nil; {
			runtime.Gosched()
		}
		time.Sleep(10 * time.Millisecond)
		ended.Store(true)
		return nil
	}
	go func() {
		defer close(done)
		_, _ = r.Section(0).ReadAt(make([]byte, 1), 0)
	}()
	<-begun
	must(t, r.Close())
	if !ended.Load() {
		t.Error("Close did not wait")
	}
	<-done
}

func TestOverlapsCountsCapacity(t *testing.T) {
	file := small.seal(t)
	memory := append(append(make([]byte, 10), file...), 0)
	r := mustOpen(t, memory[10:][:len(file)])
	end := 10 + len(file)
	if !r.Overlaps(memory[:0]) || !r.Overlaps(memory[end-1:]) {
		t.Error("an overlap was missed")
	}
	if r.Overlaps(memory[:0:10]) || r.Overlaps(memory[end:]) || r.Overlaps(nil) {
		t.Error("other memory was taken for the envelope's")
	}
}
