package crc32c

import (
	"bytes"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/crc32c/crc32c/internal/gf2"
	"github.com/crc32c/crc32c/internal/testutil/fenced"
)

func TestCopyStoresAndSumsEveryLengthAndNothingMore(t *testing.T) {
	const longest, margin = 2600, 128 // past the least length of every path by a turn of its loop
	tries := 16
	if testing.Short() {
		tries = 3
	}
	from, to := fencedBytes(t, longest+margin), fencedBytes(t, longest+2*margin)
	copy(from, randomBytes(len(from)))
	blank := make([]byte, len(to))
	eachKernel(t, func(t *testing.T) {
		random := rand.New(rand.NewPCG(1, 2))
		for n := range longest {
			for try := range tries {
				at, offset := random.IntN(margin), random.IntN(margin)
				if try < 2 { // against the fences
					at, offset = try*(len(from)-n), try*(len(to)-n)
				}
				seed := random.Uint32()
				src := from[at : at+n]
				got := Copy(seed, to[offset:], src)
				want := Update(seed, src)
				stored := bytes.Equal(to[offset:offset+n], src)
				clear(to[offset : offset+n])
				if got != want || !stored || !bytes.Equal(to, blank) {
					t.Fatalf("%d bytes from %d to %d: got %08x, want %08x; all stored: %v; nothing else: %v",
						n, at, offset, got, want, stored, bytes.Equal(to, blank))
				}
			}
		}
	})
}

// checkMove copies the n bytes at from in original by some distance, and compares with copy.
func checkMove(t *testing.T, original []byte, from, n, distance int, wantCRC uint32) {
	t.Helper()
	got, want := slices.Clone(original), slices.Clone(original)
	copy(want[from+distance:], want[from:from+n])
	if crc := Copy(7, got[from+distance:], got[from:from+n]); crc != wantCRC || !bytes.Equal(got, want) {
		t.Errorf("%d bytes moved by %d: got %08x, want %08x; same bytes: %v", n, distance, crc, wantCRC, bytes.Equal(got, want))
	}
}

func TestCopyIsCopyAndUpdateAtAnyOverlap(t *testing.T) {
	for _, n := range []int{1, 2, 30, 100, 1000, copyStep + 1, 2*copyStep + 5} {
		original := randomBytes(3 * n)
		want := gf2.Update(7, original[n:2*n])
		eachKernel(t, func(t *testing.T) {
			for _, distance := range []int{0, 1, -1, n / 2, -n / 2, n - 1, 1 - n, n, -n} {
				checkMove(t, original, n, n, distance, want)
			}
		})
	}
}

func TestLongCopiesAreWholeAndStayInBounds(t *testing.T) {
	lengths := []int{maxCall + 1}
	if !testing.Short() {
		lengths = append(lengths, maxCall, 2*maxCall+100, 8*maxCall+maxCall/2+3) // the last bypasses the cache
	}
	for _, n := range lengths {
		const margin = 200
		original := randomBytes(2*n + 2*margin)
		from := n + margin
		want := gf2.Update(7, original[from:][:n])
		places := []int{77, 64, from - 1, from + 1}
		if testing.Short() {
			places = places[:1]
		}
		eachKernel(t, func(t *testing.T) {
			for _, to := range places {
				checkMove(t, original, from, n, to-from, want)
			}
		})
	}
}

// scribble changes all of p over and over, as another process may do to a mapped file.
//
//go:norace
func scribble(p []byte, stop *atomic.Bool) {
	for value := byte(0); !stop.Load(); value++ {
		for i := range p {
			p[i] = value
		}
	}
}

func TestCopySumsWhatItStoredWhileTheSourceChanges(t *testing.T) {
	if testing.Short() || runtime.GOMAXPROCS(0) < 2 {
		t.Skip("it needs two real cores")
	}
	eachKernel(t, func(t *testing.T) {
		for _, n := range []int{1, 7, 15, 64, 65, 100, 200, 511, 1000, 1100, 2001} {
			src, dst := fencedBytes(t, n+5)[5:5+n], make([]byte, n+9)[9:]
			var stop atomic.Bool
			started, stopped := make(chan struct{}), make(chan struct{})
			go func() {
				defer close(stopped)
				close(started)
				scribble(src, &stop)
			}()
			<-started
			// The limit on tries is for a machine too busy to run both at once.
			var last uint32
			changes := 0
			for try := 0; changes < 3000 && try < 300_000; try++ {
				got := Copy(7, dst, src)
				if got != last {
					changes++
					last = got
				}
				if got != Update(7, dst) {
					t.Errorf("%d bytes: got %08x, but stored bytes that have %08x", n, got, Update(7, dst))
					break
				}
			}
			stop.Store(true)
			<-stopped
		}
	})
}

// pastTheFence returns n bytes whose second half is unreadable.
//
//go:nocheckptr
func pastTheFence(t *testing.T, n int) []byte {
	p := fencedBytes(t, n)
	return unsafe.Slice(&p[len(p)-n/2], n)
}

func TestAFaultInTheSourceIsARecoverablePanic(t *testing.T) {
	if runtime.GOOS != "linux" || fenced.MisplacesAllFaults() {
		t.Skip("it needs an unreadable page, and faults that are reported truly")
	}
	eachKernel(t, func(t *testing.T) {
		for _, n := range []int{16, 100, 1000, 2048, 4096} {
			src := pastTheFence(t, n)
			func() {
				defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
				defer func() {
					if n == 1000 || !testing.Short() {
						runtime.GC() // walks the frames of the assembly
					}
					trace := string(debug.Stack())
					fault, ok := recover().(interface{ Addr() uintptr })
					if !ok || fault.Addr()-address(src) >= uintptr(n) || !strings.Contains(trace, "testing.tRunner") {
						t.Errorf("%d bytes at %#x: got the panic %v, at\n%s", n, address(src), fault, trace)
					}
				}()
				var dst [4096]byte
				Copy(0, dst[:], src)
			}()
		}
	})
}
