package merge

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/crc32c/crc32c/internal/testutil/fenced"
	"github.com/crc32c/crc32c/run/internal/column"
)

// guarded returns n elements, with before and after more around them, and then an
// unreadable page: at the front if atFront is set, and otherwise at the back.
func guarded[T word | head | uint16 | byte](t *testing.T, before, n, after int, atFront bool) []T {
	size := (before + n + after) * int(unsafe.Sizeof(*new(T)))
	p, free, err := fenced.Alloc(size + 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = free() })
	if !atFront {
		p = p[len(p)-size:]
	}
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(p))), before+n+after)[before : before+n]
}

// fencedList returns a guarded copy of a list, with its fences.
func fencedList(t *testing.T, list []word, atFront bool) []word {
	all := guarded[word](t, 0, len(list)+2*fence, 0, atFront)
	copy(all, slices.Concat(lowFence[:], list, highFence[:]))
	return all[fence:][:len(list)]
}

// eachLength runs a test for lengths from 1 up, with each set of loops that the CPU can run.
func eachLength(t *testing.T, test func(t *testing.T, rng *rand.Rand, n int, atFront bool)) {
	eachSetOfLoops(t, func(t *testing.T) {
		for n := 1; n < 90; n++ {
			for _, atFront := range []bool{true, false} {
				test(t, rand.New(rand.NewPCG(uint64(n), 0)), n, atFront)
			}
		}
	})
}

// randomWords returns n sorted words, of which many tie, and some tie with the fences.
func randomWords(rng *rand.Rand, n int) []word {
	words := make([]word, n)
	for slot := range words {
		key := []word{lowestWord, -1 << slotBits, 0, highFence[0] &^ 0xffff, word(rng.Uint64() << slotBits)}[min(rng.IntN(12), 4)]
		words[slot] = key | word(slot)
	}
	slices.Sort(words)
	return words
}

func TestMergeWordsSorts(t *testing.T) {
	eachLength(t, func(t *testing.T, rng *rand.Rand, n int, atFront bool) {
		want := randomWords(rng, n)
		share := rng.IntN(11)
		var a, b []word
		for _, w := range want {
			if rng.IntN(10) < share {
				a = append(a, w)
			} else {
				b = append(b, w)
			}
		}
		got := guarded[word](t, fence, n, fence, atFront)
		mergeWords(got, fencedList(t, a, atFront), fencedList(t, b, atFront))
		if !slices.Equal(got, want) {
			t.Fatalf("%x\nand %x\ngave %x", a, b, got)
		}
	})
}

func TestSplitSeparatesTheTies(t *testing.T) {
	eachLength(t, func(t *testing.T, rng *rand.Rand, n int, atFront bool) {
		words := randomWords(rng, n)
		var wantWinners, wantTies []uint16
		for k, w := range words {
			if k > 0 && w>>slotBits == words[k-1]>>slotBits {
				wantTies = append(wantTies, uint16(k))
			} else {
				wantWinners = append(wantWinners, uint16(w))
			}
		}
		winners, ties := guarded[uint16](t, 0, n+fence, 0, atFront), guarded[uint16](t, 0, n+fence, 0, atFront)
		count := split(winners, ties, fencedList(t, words, atFront))
		if !slices.Equal(ties[:count], wantTies) || !slices.Equal(winners[:n-count], wantWinners) {
			t.Fatalf("%x gave the ties %v and the winners %v", words, ties[:count], winners[:n-count])
		}
	})
}

func TestWordsSortAsHeadsDo(t *testing.T) {
	eachLength(t, func(t *testing.T, rng *rand.Rand, n int, atFront bool) {
		varying := rng.Perm(headSize)[:1+rng.IntN(6)]
		if n%2 == 0 {
			first := rng.IntN(11)
			varying = []int{first, first + 1, first + 2, first + 3, first + 4, first + 5}
		}
		heads, exact := guarded[head](t, 0, n, fence, atFront), guarded[head](t, 0, n, 0, atFront)
		for k := range heads {
			heads[k] = head{0x0123456789abcdef, 0xfedcba9876543210}
			for _, at := range varying {
				heads[k].bytes()[at] = byte(rng.IntN(4) * 85)
			}
		}
		order := func(a, b head) int { return bytes.Compare(a.bytes()[:], b.bytes()[:]) }
		slices.SortFunc(heads, order)
		copy(exact, heads)
		var differing head
		compare(&differing, &exact[0], exact)
		p := pick(&differing)
		words := guarded[word](t, 0, n, fence, atFront)
		if !pack(words, heads, &p, 300) {
			t.Fatalf("%x do not rise", heads)
		}
		for k := 1; k < n; k++ {
			tie := order(heads[k-1], heads[k]) == 0
			if slotOf(words[k]) != 300+k || (words[k-1]>>slotBits == words[k]>>slotBits) != tie {
				t.Fatalf("%x gave %x", heads, words)
			}
			heads[k-1], heads[k] = heads[k], heads[k-1]
			if pack(guarded[word](t, 0, n, fence, atFront), heads, &p, 0) != tie {
				t.Fatalf("a fall at %d of %d went unnoticed", k, n)
			}
			heads[k-1], heads[k] = heads[k], heads[k-1]
			if testing.Short() {
				k += 20
			}
		}
	})
}

func TestGatherStaysWithinItsSlack(t *testing.T) {
	eachLength(t, func(t *testing.T, rng *rand.Rand, n int, atFront bool) {
		var items column.Batch
		for k := range n {
			length := []int{n / 2, rng.IntN(20), rng.IntN(200), rng.IntN(600)}[n%4]
			items.Append(bytes.Repeat([]byte{byte(k)}, length))
		}
		items.Data = append(guarded[byte](t, 0, len(items.Data), slack, atFront)[:0], items.Data...)
		var order []uint16
		var want []byte
		var wantEnds []int64
		for _, slot := range rng.Perm(n)[rng.IntN(2):] {
			order = append(order, uint16(slot))
			want = append(want, items.Item(slot)...)
			wantEnds = append(wantEnds, 7+int64(len(want)))
		}
		dst := guarded[byte](t, 0, len(items.Data), slack, atFront)
		ends := make([]int64, len(order))
		order = append(guarded[uint16](t, 0, len(order), 0, atFront)[:0], order...)
		size := gather(dst, &items, order, ends, 7)
		wrongEnds := items.Width == column.Varied && !slices.Equal(ends, wantEnds)
		if !bytes.Equal(dst[:size], want) || wrongEnds {
			t.Fatalf("%d items of width %d: %x, ending at %v", n, items.Width, dst[:size], ends)
		}
	})
}

func TestHotLoopsHoldNoWriteBarrier(t *testing.T) {
	if testing.Short() || os.Getenv("CRC32C_TEST_EXEC") != "" || runtime.GOARCH == "wasm" {
		t.Skip("needs to run the go command natively")
	}
	listing, err := exec.Command("go", "build", "-gcflags=-S", ".", "../eliasfano").CombinedOutput()
	if err != nil {
		t.Fatal(err)
	}
	code := map[string]string{}
	starts := regexp.MustCompile(`(?m)^\S*/(\S+) S[A-Z]+ `).FindAllSubmatchIndex(listing, -1)
	for i, start := range starts[:len(starts)-1] {
		code[string(listing[start[2]:start[3]])] = string(listing[start[0]:starts[i+1][0]])
	}
	const barrier = "runtime.writeBarrier"
	if !strings.Contains(code["merge.newWorker"], barrier) {
		t.Fatal("found no barrier even where pointers are stored")
	}
	for _, name := range strings.Fields(`
		merge.compareGo merge.packGo merge.mergeWordsGo merge.splitGo merge.cutHeads merge.without merge.(*sorter).areRepeats
		merge.gather merge.gather16 merge.gather32 merge.gatherShort merge.gatherMedium merge.gatherLong merge.(*tile).measure
		eliasfano.scanGo eliasfano.joinGo eliasfano.putHigh eliasfano.putLow`) {
		if code[name] == "" || strings.Contains(code[name], barrier) {
			t.Errorf("%s is missing, or holds a write barrier", name)
		}
	}
}
