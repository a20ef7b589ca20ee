package eliasfano

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
)

// memory is a Source that panics on a read outside the encoding, and records
// the longest.
type memory struct {
	data    []byte
	longest int
}

func (m *memory) Peek(off int64, n int) ([]byte, error) {
	m.longest = max(m.longest, n)
	if n > LongestPeek {
		panic("a peek that is too long")
	}
	return slices.Clip(m.data)[off:][:n:n], nil
}

func shapeOf(numbers []int64) Shape { return NewShape(int64(len(numbers)), numbers[len(numbers)-1]) }

func encode(numbers []int64) []byte {
	var b Builder
	b.Reset(shapeOf(numbers))
	b.Put(0, numbers)
	return b.Finish()
}

func newReader(s Shape, encoding []byte) (*Reader, *memory) {
	m := &memory{data: encoding}
	return &Reader{s, int64(len(encoding)), m, m, m, m}, m
}

func decode(r *Reader) ([]int64, error) {
	numbers := make([]int64, r.count)
	for first := int64(0); first < r.count; first += GroupSize {
		if err := r.Decode(numbers[first:min(first+GroupSize, r.count)], first); err != nil {
			return nil, err
		}
		if first > 0 && numbers[first] < numbers[first-1] {
			return nil, ErrImpossible
		}
	}
	return numbers, nil
}

func sequence(count int, step func(i int) int64) []int64 {
	numbers := make([]int64, count)
	for i := 1; i < count; i++ {
		numbers[i] = numbers[i-1] + step(i)
	}
	return numbers
}

// jumps stands still but for a huge step at each of the given indexes.
func jumps(count int, at ...int) []int64 {
	return sequence(count, func(i int) int64 {
		if slices.Contains(at, i) {
			return 1 << 40
		}
		return 0
	})
}

func sequences() [][]int64 {
	rng := rand.New(rand.NewPCG(1, 2))
	all := [][]int64{{0}, {0, Limit - 1}, jumps(9000, 1), jumps(9000, 256), jumps(9000, 8999), jumps(20000, 511, 512, 7000)}
	for _, count := range []int{2, 255, 256, 257, 513, 3000} {
		for _, step := range []int64{1, 2, 7, 513, 1 << 20, 1 << 44} {
			all = append(all, sequence(count, func(int) int64 { return rng.Int64N(step) }))
		}
	}
	return all
}

func TestEncodingIsAsDocumented(t *testing.T) {
	// Width 1: low bits 0 1 1 1, high parts 0 1 1 5, so high bits 0 2 3 8 of 9.
	const want = "0000000000000000" + "0000000000000000" + "0900000000000000" + "0000000000000000" +
		"0e00000000000000" + "0d01000000000000"
	if got := hex.EncodeToString(encode([]int64{0, 3, 3, 11})); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestDecodeAndPairReturnWhatWasPut(t *testing.T) {
	listed := 0
	for _, numbers := range sequences() {
		r, m := newReader(shapeOf(numbers), encode(numbers))
		if !r.Fits(r.Size) || r.Fits(r.Size-8) || r.Fits(r.Size+8) {
			t.Fatalf("%+v: Fits is wrong around %d bytes", r.Shape, r.Size)
		}
		if r.Size > 8*r.lists {
			listed++
		}
		for i, next := range numbers[1:] {
			if a, b, err := r.Pair(int64(i)); a != numbers[i] || b != next || err != nil {
				t.Fatalf("%+v: Pair(%d) = %d, %d, %v; want %d, %d", r.Shape, i, a, b, err, numbers[i], next)
			}
		}
		if m.longest > sparseSpan/8+8 {
			t.Errorf("%+v: Pair scanned %d bytes", r.Shape, m.longest)
		}
		if got, err := decode(r); err != nil || !slices.Equal(got, numbers) {
			t.Fatalf("%+v: Decode differs (%v)", r.Shape, err)
		}
	}
	if listed != 4 {
		t.Errorf("%d sequences have sparse groups, want 4", listed)
	}
}

func TestAnyPartOfAGroupDecodesAlone(t *testing.T) {
	rng := rand.New(rand.NewPCG(7, 8))
	for _, numbers := range sequences() {
		r, _ := newReader(shapeOf(numbers), encode(numbers))
		for first := 0; first < len(numbers); first += 1 + rng.IntN(9) {
			inGroup := min(len(numbers)-first, GroupSize-first%GroupSize)
			got := make([]int64, 1+rng.IntN(inGroup))
			err := r.Decode(got, int64(first))
			if err != nil || !slices.Equal(got, numbers[first:][:len(got)]) {
				t.Fatalf("%+v: %d numbers from %d on differ (%v)", r.Shape, len(got), first, err)
			}
		}
	}
}

func TestConcurrentPutsGiveTheSameBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var b Builder
	for _, numbers := range sequences() {
		b.Reset(shapeOf(numbers))
		var wg sync.WaitGroup
		for first := 0; first < len(numbers); {
			from, to := first, min(len(numbers), first+rng.IntN(300))
			wg.Add(1)
			go func() {
				defer wg.Done()
				b.Put(int64(from), numbers[from:to])
			}()
			first = to
		}
		wg.Wait()
		if !bytes.Equal(b.Finish(), encode(numbers)) {
			t.Fatalf("%+v: encodings differ", b.Shape)
		}
	}
}

func TestSelectBitFindsEveryBit(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for _, w := range []uint64{1, 1 << 63, ^uint64(0), rng.Uint64(), rng.Uint64() & rng.Uint64()} {
		rest := w
		for rank := range bits.OnesCount64(w) {
			want := bits.TrailingZeros64(rest)
			if got := selectBit(w, rank); got != want {
				t.Fatalf("selectBit(%#x, %d) = %d, want %d", w, rank, got, want)
			}
			rest &= rest - 1
		}
	}
}

func TestAnyFlippedHighBitIsImpossible(t *testing.T) {
	numbers := sequence(600, func(i int) int64 { return int64(i % 7) })
	r, m := newReader(shapeOf(numbers), encode(numbers))
	for bit := 64 * r.high; bit < 64*r.high+r.highBits; bit++ {
		m.data[bit/8] ^= 1 << (bit % 8)
		if _, err := decode(r); !errors.Is(err, ErrImpossible) {
			t.Fatalf("bit %d: got %v", bit, err)
		}
		m.data[bit/8] ^= 1 << (bit % 8)
	}
}

func FuzzReaderStaysInRange(f *testing.F) {
	for _, numbers := range [][]int64{{0, 3, 3, 11}, jumps(4200, 300), sequence(300, func(i int) int64 { return int64(i) })} {
		f.Add(uint16(len(numbers)-1), uint64(numbers[len(numbers)-1]), encode(numbers))
	}
	f.Fuzz(func(t *testing.T, count uint16, last uint64, encoding []byte) {
		r, _ := newReader(NewShape(int64(count)+1, int64(last%Limit)), encoding)
		if !r.Fits(r.Size) {
			return
		}
		numbers, undecodable := decode(r)
		for i := range r.count - 1 {
			a, b, err := r.Pair(i)
			if a < 0 || b < a || b > r.last {
				t.Fatalf("Pair(%d) = %d, %d", i, a, b)
			}
			if undecodable == nil && !slices.Equal([]int64{a, b}, numbers[i:i+2]) {
				t.Fatalf("Pair(%d) = %d, %d, %v", i, a, b, err)
			}
			part := make([]int64, min(3, r.count-i, GroupSize-i%GroupSize))
			err = r.Decode(part, i)
			inRange := part[0] >= 0 && slices.IsSorted(part) && part[len(part)-1] <= r.last
			if err == nil && !inRange {
				t.Fatalf("from %d on: %d", i, part)
			}
		}
	})
}

func TestAFallInTheLowBitsIsImpossible(t *testing.T) {
	for at := 2; at < 599; at++ {
		numbers := sequence(600, func(int) int64 { return 64 })
		numbers[at-1] = numbers[at] + 1
		r, _ := newReader(shapeOf(numbers), encode(numbers))
		if _, err := decode(r); !errors.Is(err, ErrImpossible) {
			t.Fatalf("number %d: got %v", at, err)
		}
		if at%GroupSize == 0 { // then the two are in different groups
			continue
		}
		if err := r.Decode(make([]int64, 2), int64(at-1)); !errors.Is(err, ErrImpossible) {
			t.Fatalf("number %d and the one before: got %v", at, err)
		}
	}
}
