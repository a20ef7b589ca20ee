//go:build !purego

package merge

import "testing"

func eachSetOfLoops(t *testing.T, test func(*testing.T)) {
	hasAVX2, hasAVX512 := useAVX2, useAVX512
	defer func() { useAVX2, useAVX512 = hasAVX2, hasAVX512 }()
	for _, set := range []struct {
		name                    string
		avx2, avx512, available bool
	}{
		{"Go", false, false, true},
		{"AVX2", true, false, hasAVX2},
		{"AVX-512", true, true, hasAVX2 && hasAVX512},
	} {
		t.Run(set.name, func(t *testing.T) {
			if !set.available {
				t.Skip("this CPU cannot run them")
			}
			useAVX2, useAVX512 = set.avx2, set.avx512
			test(t)
		})
	}
}
