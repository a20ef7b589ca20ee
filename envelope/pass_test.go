package envelope

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
)

func TestPassesAtOnceReadAnyRangesAndCountEachByteOnce(t *testing.T) {
	c := content{sections: [][]byte{random(1, scaled(1, 4)*tileSize+BlockSize+7), nil, pattern(100), random(2, 2*BlockSize)}}
	forEachSource(t, c.seal(t), func(t *testing.T, r *Reader) {
		inParallel(scaled(2, 6), func(seed int) {
			var counted atomic.Int64
			pass := r.NewPass(t.Context(), PassOptions{Workers: seed % 3, NoIdentity: seed == 5, Progress: func(n int64) { counted.Add(n) }})
			inParallel(3, func(worker int) {
				rng := rand.New(rand.NewPCG(uint64(seed), uint64(worker)))
				for range 4 * seed {
					i := rng.IntN(len(c.sections))
					n := randomLength(rng, len(c.sections[i])+1)
					off := int64(randomLength(rng, len(c.sections[i])))
					got, want := make([]byte, max(n, 1)), make([]byte, max(n, 1))
					nGot, errGot := pass.Section(i).ReadAt(got, off)
					nWant, errWant := bytes.NewReader(c.sections[i]).ReadAt(want, off)
					if nGot != nWant || !errors.Is(errGot, errWant) || !bytes.Equal(got, want) {
						t.Errorf("%d bytes at %d: got %d and %v, want %d and %v", n, off, nGot, errGot, nWant, errWant)
					}
					clear(got) // the pass must not have kept it
				}
			})
			if err := pass.Finish(); err != nil || counted.Load() != r.Size() {
				t.Errorf("counted %d bytes of %d, with the error %v", counted.Load(), r.Size(), err)
			}
		})
		if r.Section(0).marks.byBlock.Load() != nil {
			t.Error("a pass left marks")
		}
	})
}

func TestAPassChecksTheIdentityOverTheBytesThatItHandedOut(t *testing.T) {
	right, wrong := selfChecking(1, BlockSize), selfChecking(2, BlockSize)
	file := content{sections: [][]byte{slices.Concat(right, pattern(tileSize))}}.seal(t)
	forEachVictim(t, file, func(t *testing.T, v victim) {
		for _, reads := range [][][]byte{{wrong}, {right, wrong}, {wrong, right}, {right, right}} {
			for _, n := range []int{10, BlockSize, tileSize} {
				pass := v.NewPass(t.Context(), PassOptions{})
				for _, block := range reads {
					v.write(block, alignment)
					_, err := pass.Section(0).ReadAt(make([]byte, n), 0)
					must(t, err)
				}
				v.write(right, alignment)
				sawWrong := slices.ContainsFunc(reads, func(p []byte) bool { return &p[0] == &wrong[0] })
				if err := pass.Finish(); errors.Is(err, ErrDamaged) != sawWrong {
					t.Errorf("%d reads of %d bytes: %v", len(reads), n, err)
				}
			}
		}
		v.write(wrong, alignment)
		must(t, v.VerifyWith(t.Context(), PassOptions{NoIdentity: true}))
	})
}

func TestAPassChecksCRCsAsItReadsAndTheRestAtItsFinish(t *testing.T) {
	file := content{sections: [][]byte{pattern(3 * BlockSize)}, noIdentity: true}.seal(t)
	forEachVictim(t, file, func(t *testing.T, v victim) {
		v.flip(file, alignment+BlockSize+20)
		pass := v.NewPass(t.Context(), PassOptions{})
		p := make([]byte, 3*BlockSize)
		for _, c := range []cut{{0, len(p)}, {BlockSize + 1, BlockSize + 30}} {
			_, err := pass.Section(0).ReadAt(p[c.from:c.to], int64(c.from))
			wantError(t, err, ErrDamaged)
			if bytes.Count(p, zeros[:1]) != len(p) {
				t.Error("bytes were left in the buffer")
			}
		}
		_, err := pass.Section(0).ReadAt(p[:BlockSize], 0)
		must(t, err)
		wantError(t, pass.Finish(), ErrDamaged)
	})
}

func TestAChangeAnywhereAfterOpeningFailsEveryFullCheck(t *testing.T) {
	file := small.seal(t)
	forEachVictim(t, file, func(t *testing.T, v victim) {
		expect := func(want error) {
			t.Helper()
			wantError(t, v.Verify(t.Context()), want)
			wantError(t, v.Extract(t.Context(), io.Discard), want)
		}
		for off := int64(0); off < v.Size(); off += int64(scaled(7, 1)) {
			v.flip(file, off)
			expect(ErrDamaged)
			v.write(file, 0)
		}
		expect(nil)
		if v.Name() != "" {
			v.write([]byte{0}, v.Size())
			expect(ErrDamaged)
		}
		if v.cut != nil {
			v.cut(v.Size() - 1)
			expect(ErrFault)
		}
	})
}

func TestAPassFailsOnceItsContextEndsOrItsReaderIsClosed(t *testing.T) {
	forEachSource(t, small.seal(t), func(t *testing.T, r *Reader) {
		expect := func(pass *Pass, want error) {
			_, err := pass.Section(0).ReadAt(make([]byte, 1), 0)
			wantError(t, err, want)
			wantError(t, pass.Finish(), want)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancelled, closed := r.NewPass(ctx, PassOptions{}), r.NewPass(t.Context(), PassOptions{})
		cancel()
		expect(cancelled, context.Canceled)
		must(t, r.Close())
		expect(closed, fs.ErrClosed)
	})
}

func TestAPanicInTheSourceGoesOnInTheCaller(t *testing.T) {
	s := &store{data: content{sections: [][]byte{make([]byte, 5<<20)}, noIdentity: true}.seal(t)}
	r := s.open(t)
	s.respond = func([]byte, int64) error { panic("mine") }
	defer func() {
		if cause := recover(); cause != "mine" || r.Close() != nil {
			t.Errorf("recovered %v", cause)
		}
	}()
	_ = r.Verify(t.Context())
}
