package envelope

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/crc32c/crc32c/internal/testutil/fenced"
)

func TestReadAtMatchesABytesReaderFromManyGoroutines(t *testing.T) {
	data := random(1, tileSize+2*BlockSize+5)
	forEachSource(t, content{sections: [][]byte{{1}, data}, noIdentity: true}.seal(t), func(t *testing.T, r *Reader) {
		var readers sync.WaitGroup
		for seed := range uint64(4) {
			readers.Add(1)
			go func() {
				defer readers.Done()
				rng := rand.New(rand.NewPCG(seed, 0))
				for range scaled(10, 200) {
					n := 1 + rng.IntN(len(data)>>rng.IntN(16))
					off := rng.Int64N(int64(len(data))+BlockSize) >> rng.IntN(4)
					got, want := make([]byte, n), make([]byte, n)
					nGot, errGot := r.Section(1).ReadAt(got, off)
					nWant, errWant := bytes.NewReader(data).ReadAt(want, off)
					if nGot != nWant || !errors.Is(errGot, errWant) || !bytes.Equal(got, want) {
						t.Errorf("%d bytes at %d: got %d and %v, want %d and %v", n, off, nGot, errGot, nWant, errWant)
					}
				}
			}()
		}
		readers.Wait()
	})
}

func TestReadSectionsGivesCheckedCopies(t *testing.T) {
	sections := [][]byte{{1}, random(1, 2*BlockSize+5), {}, random(2, 70)}
	file := content{sections: sections}.seal(t)
	forEachSource(t, file, func(t *testing.T, r *Reader) {
		for first := range len(sections) + 1 {
			for end := first; end <= len(sections); end++ {
				got, err := r.ReadSections(first, end)
				if err != nil || !slices.EqualFunc(got, sections[first:end], bytes.Equal) {
					t.Errorf("sections %d up to %d are wrong (%v)", first, end, err)
				}
			}
		}
	})

	r := mustOpen(t, file)
	file[r.Section(3).start+69] ^= 1
	_, err := r.ReadSections(1, 4)
	wantError(t, err, ErrDamaged)
}

func checkTypedRead[T Number](t *testing.T, s *Section, data []byte, n int) {
	t.Helper()
	const off = BlockSize - 3
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian, binary.NativeEndian} {
		got, want := make([]T, n), make([]T, n)
		must(t, Read(s, got, off, order))
		if _, err := binary.Decode(data[off:][:binary.Size(want)], order, want); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d of %T in %v: wrong numbers", n, got, order)
		}
	}
}

func TestTypedReadsMatchEncodingBinary(t *testing.T) {
	data := random(1, tileSize+2*BlockSize)
	for i := range data {
		data[i] &^= 0x40 // no NaN, which would not equal itself
	}
	forEachSource(t, content{sections: [][]byte{data}, noIdentity: true}.seal(t), func(t *testing.T, r *Reader) {
		s := r.Section(0)
		checkTypedRead[uint64](t, s, data, tileSize/8)
		for _, n := range []int{0, 1, 100} {
			checkTypedRead[int8](t, s, data, n)
			checkTypedRead[int16](t, s, data, n)
			checkTypedRead[uint32](t, s, data, n)
			checkTypedRead[float32](t, s, data, n)
			checkTypedRead[float64](t, s, data, n)
		}
	})
}

func TestReadsOutsideASectionFail(t *testing.T) {
	forEachSource(t, small.seal(t), func(t *testing.T, r *Reader) {
		for _, off := range []int64{math.MinInt64, -1, 63, 70, math.MaxInt64} {
			wantError(t, Read(r.Section(0), make([]uint64, 1), off, binary.BigEndian), io.ErrUnexpectedEOF)
			want := 0
			if off == 63 { // the section's last bytes
				want = int(r.Section(0).Size() - off)
			}
			if n, err := r.Section(0).ReadAt(make([]byte, 8), off); err == nil || n != want {
				t.Errorf("ReadAt at %d gave %d bytes and %v", off, n, err)
			}
		}
	})
}

func TestReadsIntoStackArraysAllocateNothing(t *testing.T) {
	s := mustOpen(t, content{sections: [][]byte{pattern(1000)}}.seal(t)).Section(0)
	allocations := testing.AllocsPerRun(10, func() {
		var p [64]byte
		var numbers [100]float32
		_, err := s.ReadAt(p[:], 1)
		must(t, errors.Join(err, Read(s, numbers[:], 1, binary.BigEndian), Read(s, numbers[:], 1, binary.LittleEndian)))
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestCloseDuringReadsGivesErrorsAndNoWrongBytes(t *testing.T) {
	data := random(1, 6*BlockSize)
	forEachSource(t, content{sections: [][]byte{data}}.seal(t), func(t *testing.T, r *Reader) {
		read := func() error {
			p := make([]byte, len(data))
			_, err := r.Section(0).ReadAt(p, 0)
			if err == nil && !bytes.Equal(p, data) {
				return errors.New("wrong bytes")
			}
			return err
		}
		var started, readers sync.WaitGroup
		for _, use := range []func() error{read, read, func() error { return r.Verify(t.Context()) }} {
			started.Add(1)
			readers.Add(1)
			go func() {
				defer readers.Done()
				err := use()
				started.Done()
				for err == nil {
					runtime.Gosched()
					err = use()
				}
				if !errors.Is(err, fs.ErrClosed) {
					t.Error(err)
				}
			}()
		}
		started.Wait()
		must(t, r.Close())
		readers.Wait()
		wantError(t, r.Close(), fs.ErrClosed)
	})
}

func TestAFileCutShortWhileOpenGivesErrors(t *testing.T) {
	r := mustOpenFile(t, content{sections: [][]byte{make([]byte, tileSize)}}.seal(t))
	s := r.Section(0)
	numbers := make([]uint32, 100)
	must(t, Read(s, numbers, 8*BlockSize, binary.BigEndian))
	if err := os.Truncate(r.Name(), 100); err != nil {
		t.Skip("this system protects a mapped file: ", err)
	}
	if data := r.source.Data; data != nil && fenced.MisplacesFault(&data[8*BlockSize]) {
		t.Skip("this emulator gives a bus error the wrong address")
	}
	for _, off := range []int64{8 * BlockSize, 9 * BlockSize} { // verified, and not
		wantError(t, Read(s, numbers, off, binary.BigEndian), ErrFault)
		wantError(t, Read(s, numbers, off, binary.LittleEndian), ErrFault)
	}
	wantError(t, r.Verify(t.Context()), ErrFault)
	wantError(t, r.Extract(t.Context(), io.Discard), ErrFault)
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func TestExtractStopsAtAFailedWriteOrACancellation(t *testing.T) {
	r := mustOpen(t, content{sections: [][]byte{make([]byte, 8*tileSize)}, noIdentity: true}.seal(t))
	ctx, cancel := context.WithCancel(t.Context())
	writes := 0
	fails := writerFunc(func([]byte) (int, error) {
		writes++
		return 0, io.ErrClosedPipe
	})
	cancels := writerFunc(func(p []byte) (int, error) {
		writes++
		cancel()
		return len(p), nil
	})
	wantError(t, r.Extract(ctx, fails), io.ErrClosedPipe)
	wantError(t, r.Extract(ctx, cancels), context.Canceled)
	wantError(t, r.Verify(ctx), context.Canceled)
	if writes != 2 {
		t.Errorf("%d writes, want one for each call", writes)
	}
}

func TestOpenRefusesWhatIsNotAFile(t *testing.T) {
	_, err := Open(tempName(t))
	wantError(t, err, fs.ErrNotExist)
	if _, err := Open(t.TempDir()); err == nil {
		t.Error("a folder was opened")
	}
	if _, err := NewReader(bytes.NewReader(nil), -1); err == nil {
		t.Error("a negative size was accepted")
	}
}
