package column

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/crc32c/crc32c/run/internal/eliasfano"
)

// evenBounds returns the bounds of count items of 64 bytes.
func evenBounds(count int) []int64 {
	bounds := make([]int64, count+1)
	for i := range bounds {
		bounds[i] = 64 * int64(i)
	}
	return bounds
}

func directoryOf(bounds []int64) []byte {
	items := Batch{Data: make([]byte, bounds[len(bounds)-1]), Len: len(bounds) - 1, Width: Varied, Bounds: bounds}
	return items.Directory()
}

func columnOf(t *testing.T, bounds []int64, directory []byte) *Column {
	t.Helper()
	data := Section{Size: bounds[len(bounds)-1]} // which is never read
	c, err := New(int64(len(bounds)-1), math.MaxInt64, data, Section{Reader: bytes.NewReader(directory), Size: int64(len(directory))})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func boundsOf(c *Column, i int64, n int) ([]int64, error) {
	var s Scanner
	s.Reset(c, Exact)
	defer s.Release()
	return s.Bounds(i, n)
}

func TestABoundThatFallsBetweenTwoGroupsIsMalformed(t *testing.T) {
	const last = eliasfano.GroupSize - 1 // of the first group
	bounds := evenBounds(600)
	bounds[last] = bounds[last+1] + 1
	if _, err := boundsOf(columnOf(t, bounds, directoryOf(bounds)), last, 1); !errors.Is(err, ErrMalformed) {
		t.Errorf("got %v", err)
	}
}

func TestAPassSeesASpareBitAnywhereInAGroup(t *testing.T) {
	bounds := evenBounds(100)
	directory := directoryOf(bounds)
	c := columnOf(t, bounds, directory)
	inPass := c.Through(c.Data, c.Directory)
	if got, err := boundsOf(inPass, 0, 1); err != nil || !slices.Equal(got, bounds[:2]) {
		t.Fatalf("got %v, %v", got, err)
	}
	directory[len(directory)-16] = 0xff // among the high bits of the last bounds
	if _, err := boundsOf(inPass, 0, 1); !errors.Is(err, ErrMalformed) {
		t.Errorf("got %v", err)
	}
}
