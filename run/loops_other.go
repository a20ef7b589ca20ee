//go:build !amd64 || purego

package run

import "unsafe"

func mergeFront(out, a, b *list) (i, j int) { return mergeFrontGo(out, a, b) }

func mergeEnds(out, a, b *list, steps int) (front, back int) { return mergeEndsGo(out, a, b, steps) }

func rising(keys []Key) bool { return risingGo(keys) }

func gatherFixed(dst []byte, sources *[2]unsafe.Pointer, width int64, order []slot) {
	gatherFixedGo(dst, sources, width, order)
}

func gatherValues(dst []byte, ends []int64, end int64, g *gathering, order []slot) (count int, size int64) {
	return gatherValuesGo(dst, ends, end, g, order)
}

func pack(dst *packing, keys []Key, live *[blockWords]uint64, side slot) {
	packGo(dst, keys, live, side)
}
