package crc32c

import (
	"math"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"

	"github.com/crc32c/crc32c/internal/cpu"
	"github.com/crc32c/crc32c/internal/gf2"
	"github.com/crc32c/crc32c/internal/testutil/fenced"
)

// eachKernel runs a test on each shape of each kernel of this architecture, and
// skips those that this CPU or build cannot run.
func eachKernel(t *testing.T, test func(*testing.T)) {
	defer func(chosen uint8) { kernel = chosen }(kernel)
	for number, k := range cpu.Table(runtime.GOARCH) {
		t.Run(k.ID(), func(t *testing.T) {
			if !slices.Contains(Kernels(), k.Name) {
				t.Skip("this CPU or build cannot run it")
			}
			kernel = uint8(number)
			test(t)
		})
	}
}

func randomBytes(n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p) // never fails
	return p
}

func fencedBytes(t *testing.T, n int) []byte {
	p, free, err := fenced.Alloc(n)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := free(); err != nil {
			t.Error(err)
		}
	})
	return p
}

// checkLengths compares Update with the reference on prefixes of data, whose
// lengths rise by next. Each is tried against both fences, and at some alignments.
func checkLengths(t *testing.T, data []byte, alignments int, next func(n int) int) {
	random := rand.New(rand.NewPCG(1, 2))
	arena := fencedBytes(t, len(data)+64)
	var fromZero uint32
	done := 0
	for n := 0; n <= len(data); n = next(n) {
		fromZero = gf2.Update(fromZero, data[done:n])
		done = n
		power := gf2.X(8).Pow(uint64(n))
		for _, offset := range append(random.Perm(64)[:alignments], 0, len(arena)-n) {
			seed := random.Uint32()
			p := arena[offset : offset+n]
			copy(p, data)
			want := fromZero ^ uint32(gf2.Poly(seed).Times(power))
			if got := Update(seed, p); got != want {
				t.Fatalf("%d bytes at offset %d after %08x: got %08x, want %08x", n, offset, seed, got, want)
			}
		}
	}
}

// The cross-architecture run reads this test's name and its subtests' outcomes.
func TestEveryLengthMatchesTheReference(t *testing.T) {
	t.Log("chosen kernel:", Kernel())
	alignments := 64
	if testing.Short() {
		alignments = 1
	}
	// This is past the least length of every path by more than a turn of its loop.
	data := randomBytes(8500)
	eachKernel(t, func(t *testing.T) { checkLengths(t, data, alignments, func(n int) int { return n + 1 }) })
}

func TestLongInputsMatchTheReference(t *testing.T) {
	data := randomBytes(2*maxCall + 200)
	edges := []int{maxCall - 1, maxCall, maxCall + 1, 2 * maxCall, len(data), len(data) + 1}
	eachKernel(t, func(t *testing.T) {
		checkLengths(t, data, 1, func(n int) int {
			nextEdge, _ := slices.BinarySearch(edges, n+1)
			return min(n+n/2+1001, edges[nextEdge])
		})
	})
}

// Zeros alone would hide a length cut to 32 bits, as 2³¹-1 of them have the checksum 0.
func TestOneCallOver4GiB(t *testing.T) {
	size := int64(1<<32 + 5000)
	if size > math.MaxInt || runtime.GOOS != "linux" || testing.Short() {
		t.Skip("it needs a 64-bit Linux, which backs untouched memory with one page, and no -short")
	}
	p := fencedBytes(t, int(size))[:size]
	register, done := ^gf2.Poly(0), int64(0)
	for i, mark := range []int64{0, 1<<31 - 1, 1 << 31, 1<<31 + 1, 1<<32 - 1, 1 << 32, 1<<32 + 1, size - 1} {
		p[mark] = byte(i + 1)
		register = register.Times(gf2.X(8).Pow(uint64(mark-done))) ^ gf2.Poly(p[mark])
		done = mark
	}
	want := ^uint32(register.Times(gf2.X(8)))
	eachKernel(t, func(t *testing.T) {
		if got := Checksum(p); got != want {
			t.Errorf("got %08x, want %08x", got, want)
		}
	})
}

func TestStackBuffersAreNotAllocated(t *testing.T) {
	eachKernel(t, func(t *testing.T) {
		if n := testing.AllocsPerRun(10, func() {
			var src, dst [5000]byte
			var d Digest
			_, _ = d.Write(src[:7])
			_, _ = d.WriteString(string(src[:9]))
			_ = d.WriteByte(1)
			d.Sum(dst[:0])
			var sums [10]uint32
			Patch(AppendChunks(sums[:0], src[:], 512)[0], src[:9], dst[:9], 1)
			Combine(Checksum(src[:]), Copy(Update(1, src[:100]), dst[:], src[:]), 1<<40)
		}); n != 0 {
			t.Errorf("got %v allocations", n)
		}
	})
}

func TestChosenKernelIsListedAndFollowsTheEnvironment(t *testing.T) {
	if !slices.Contains(Kernels(), Kernel()) || Kernels()[0] != "portable" {
		t.Errorf("the kernel is %q, of %q", Kernel(), Kernels())
	}
	if wanted := os.Getenv("CRC32C_KERNEL"); slices.Contains(Kernels(), wanted) && Kernel() != wanted {
		t.Errorf("the kernel is %q, but %q was asked for", Kernel(), wanted)
	}
}

func FuzzKernelsMatchTheReference(f *testing.F) {
	f.Add(uint32(1), randomBytes(700), uint8(9))
	f.Fuzz(func(t *testing.T, seed uint32, pattern []byte, times uint8) {
		p := slices.Repeat(pattern, int(times))
		want := gf2.Update(seed, p)
		eachKernel(t, func(t *testing.T) {
			if got := Update(seed, p); got != want {
				t.Errorf("got %08x, want %08x", got, want)
			}
		})
	})
}
