package byteswap

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCopyReversesEachGroupAndTouchesNothingElse(t *testing.T) {
	src := make([]byte, 1<<20+1000) // longer than one call of the vector loop
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for _, width := range []int{2, 4, 8} {
		lengths := []int{len(src) - 8}
		for n := 0; n < 400; n += width {
			lengths = append(lengths, n)
		}
		for i, n := range lengths {
			from := src[i%8:][:n]
			want := slices.Concat([]byte("<"), from, []byte(">"))
			for group := range slices.Chunk(want[1:1+n], width) {
				slices.Reverse(group)
			}
			got := slices.Concat([]byte("<"), make([]byte, n), []byte(">"))
			Copy(got[1:], from, width)
			if !bytes.Equal(got, want) {
				t.Fatalf("wrong result for %d bytes of width %d", n, width)
			}
		}
	}
}
