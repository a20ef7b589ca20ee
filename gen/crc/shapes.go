package crc

import (
	"fmt"
	"strings"
)

// A Shape is the parameters of a kernel: the paths that it takes as input gets
// longer. Any may be absent. Below all of them it takes its target's short path.
type Shape struct {
	// Straight is code without a loop, for a target with masks.
	Straight Straight

	// Direct is the length from which each whole row is multiplied straight to the
	// end, for a target without masks.
	Direct int

	// Middle is a loop that starts and ends cheaply, and Long one that runs fast.
	Middle, Long Loop

	// The shapes of Copy, of a Copy past the cache, and of AppendChunks. Each serves
	// all later kernels too, up to the next that has one.
	Copy, Stream, Chunks *Shape
}

// String describes the paths that a shape has.
func (s Shape) String() string {
	var paths []string
	if s.Straight.From > 0 {
		paths = append(paths, fmt.Sprintf("%+v", s.Straight))
	}
	if s.Direct > 0 {
		paths = append(paths, fmt.Sprint(s.Direct))
	}
	for _, loop := range []Loop{s.Middle, s.Long} {
		if loop.From > 0 {
			paths = append(paths, fmt.Sprintf("%+v", loop))
		}
	}
	return strings.Join(paths, " ")
}

// A Straight path cuts input into units, and may end after any of them.
type Straight struct {
	From int // the least length
	UpTo int // the greatest, if no other path follows
	Unit int // in bytes: a power of two, from one row to maxUnit

	// After the head come FirstRows units of rows, and then so many of words and of rows in turn.
	FirstRows, Words, Rows int

	// Packed keeps the factors in 32 bits. That costs a shuffle for each row, but no
	// load of them crosses a cache line: the linker aligns tables only to 32 bytes.
	// The head's mask comes from the same table, which saves six instructions.
	Packed bool

	Near int // how far ahead to prefetch, or 0 not to
}

// isWords reports whether a unit is words. The one after the head is number 0.
func (s Straight) isWords(unit int) bool {
	return unit >= s.FirstRows && (unit-s.FirstRows)%(s.Words+s.Rows) < s.Words
}

// A Loop cuts input into stripes: vector rows, and then 8-byte words for the CRC
// instruction. Their ratio balances the work between the two kinds of unit.
type Loop struct {
	From        int // the least length
	Rows, Words int

	// Ring is how many rows are kept in registers. Without rows, it is how many
	// stripes are summed side by side.
	Ring int

	Align  bool // start at an aligned address
	Affine bool // fold with GFNI, and not by carry-less multiplies

	// How far ahead to prefetch, or 0 not to. Far, if set, is for lengths from farFrom.
	Near, Far int
}

// Shapes holds the shape of each kernel in cpu.Table, by its ID. Those for Zen 3 and
// Zen 5, and that of sse42, were measured. The others come from models of the cores that choose them, and
// on x86 from the ratios of rows to words that corsix/fast-crc32 measured to be best.
// With 64-byte rows those are rounded, so that each row stays in one cache line.
var Shapes = map[string]Shape{
	"sse42": { // where a core does one CRC32 a cycle, joining short stripes costs a sixth
		Middle: Loop{From: 384, Words: 16, Ring: 3, Near: 1024, Far: 2048},
		Long:   Loop{From: 4032, Words: 168, Ring: 3, Near: 1024, Far: 2048},
	},
	"sse42/zen5": { // it does three, which takes more chains in flight than long stripes give
		Middle: Loop{From: 384, Words: 16, Ring: 3, Near: 1024, Far: 2048},
		Long:   Loop{From: 4096, Words: 32, Ring: 4, Near: 1024, Far: 2048},
	},
	"pclmul": { // no straight path, as a multiply takes 8 cycles or more on some of these cores
		Long: Loop{From: 384, Rows: 2, Words: 8, Ring: 4, Align: true, Near: 1024, Far: 2048},
	},
	"pclmul/skylake": {
		Straight: Straight{From: pastEndings, Unit: 32, Words: 2, Rows: 1},
		Long:     Loop{From: 641, Rows: 8, Words: 9, Ring: 8, Align: true, Near: 1024, Far: 2048},
		Chunks:   &Shape{Straight: Straight{From: 64, UpTo: 1024, Unit: 32, Words: 2, Rows: 1}},
	},
	"pclmul/zen": {
		Straight: Straight{From: pastEndings, Unit: 32, Words: 3, Rows: 1},
		Long:     Loop{From: 641, Rows: 1, Words: 9, Ring: 3, Align: true, Near: 1024, Far: 2048},
	},
	"avx2": {
		Straight: Straight{From: pastEndings, Unit: 64, Words: 1, Rows: 1},
		Long:     Loop{From: 1409, Rows: 2, Words: 8, Ring: 4, Align: true, Near: 1024, Far: 2048},
		Copy: &Shape{
			Straight: Straight{From: pastEndings, Unit: 64, Words: 1, Rows: 1},
			Long:     Loop{From: 1025, Rows: 2, Words: 8, Ring: 4, Align: true, Near: 1024, Far: 2048},
		},
		Stream: &Shape{Long: Loop{From: maxCall, Rows: 4, Ring: 4, Near: 2048}},
		Chunks: &Shape{Straight: Straight{From: 64, UpTo: 1536, Unit: 64, Words: 1, Rows: 1}},
	},
	"avx2/zen3": {
		Straight: Straight{From: pastEndings, Unit: 64, Words: 1, Rows: 1},
		Middle:   Loop{From: 1409, Rows: 2, Words: 8, Ring: 4, Align: true, Near: 1024, Far: 2048}, // a tenth slower without Far
		Long:     Loop{From: 4096, Rows: 2, Words: 10, Ring: 8, Align: true, Near: 1024, Far: 2048},
	},
	"avx512": { // for Sapphire Rapids, which does best with 192 bytes of rows to 8 of words
		Straight: Straight{From: pastEndings, Unit: 64, Rows: 1},
		Long:     Loop{From: 1409, Rows: 8, Ring: 8, Align: true, Near: 2048, Far: 4096},
		Copy: &Shape{
			Straight: Straight{From: pastEndings, Unit: 64, Rows: 1},
			Long:     Loop{From: 1089, Rows: 8, Ring: 8, Align: true, Near: 2048, Far: 4096},
		},
		Stream: &Shape{Long: Loop{From: maxCall, Rows: 4, Ring: 4, Near: 4096}},
		Chunks: &Shape{Straight: Straight{From: 64, UpTo: 1536, Unit: 64, FirstRows: 2, Words: 1, Rows: 3}},
	},
	"avx512/icelake": {
		Straight: Straight{From: pastEndings, Unit: 64, FirstRows: 1, Words: 1, Rows: 2},
		Long:     Loop{From: 1409, Rows: 2, Words: 8, Ring: 6, Align: true, Near: 2048, Far: 4096},
	},
	"avx512/zen4": {
		Straight: Straight{From: pastEndings, Unit: 64, FirstRows: 1, Words: 1, Rows: 2},
		Long:     Loop{From: 1409, Rows: 2, Words: 8, Ring: 6, Align: true, Near: 2048, Far: 4096},
	},
	"gfni": {
		Straight: Straight{From: pastEndings, Unit: 64, FirstRows: 3, Words: 1, Rows: 2, Packed: true},
		Middle:   Loop{From: 1401, Rows: 2, Ring: 6, Affine: true, Near: 768},
		Long:     Loop{From: 5376, Rows: 2, Words: 8, Ring: 8, Align: true, Affine: true, Near: 2560, Far: 4096},
		Copy: &Shape{
			Straight: Straight{From: pastEndings, Unit: 64, Rows: 1, Packed: true},
			Middle:   Loop{From: 897, Rows: 2, Ring: 6, Affine: true},
			Long:     Loop{From: 2048, Rows: 2, Ring: 6, Align: true, Affine: true, Near: 2560, Far: 4096},
		},
		Stream: &Shape{Long: Loop{From: maxCall, Rows: 2, Ring: 6, Affine: true, Near: 4096}},
		Chunks: &Shape{
			Straight: Straight{From: 64, Unit: 64, Words: 1, Rows: 1, Packed: true, Near: 1024},
			Middle:   Loop{From: 1025, Rows: 2, Ring: 6, Affine: true, Near: 768},
			Long:     Loop{From: 5376, Rows: 2, Words: 8, Ring: 8, Align: true, Affine: true, Near: 1536},
		},
	},

	"crc": {
		Long: Loop{From: 480, Words: 30, Ring: 2},
		Copy: &Shape{Long: Loop{From: 480, Words: 30, Ring: 2}},
	},
	"pmull": {
		Straight: Straight{From: 64, Unit: 32, Words: 3, Rows: 1},
		Long:     Loop{From: 513, Rows: 6, Words: 14, Ring: 6, Align: true},
		Copy: &Shape{
			Straight: Straight{From: 64, Unit: 32, Words: 3, Rows: 1},
			Long:     Loop{From: 513, Rows: 6, Words: 14, Ring: 6, Align: true},
		},
		Chunks: &Shape{Straight: Straight{From: 32, UpTo: 512, Unit: 32, Words: 3, Rows: 1}},
	},
	"eor3": {
		Straight: Straight{From: 64, Unit: 32, Words: 1, Rows: 1},
		Middle:   Loop{From: 385, Rows: 4, Ring: 4},
		Long:     Loop{From: 1024, Rows: 12, Words: 8, Ring: 12, Align: true},
		Copy: &Shape{
			Straight: Straight{From: 64, Unit: 32, Words: 1, Rows: 1},
			Long:     Loop{From: 385, Rows: 8, Ring: 8, Align: true},
		},
	},

	"vx":   {Direct: 16, Long: Loop{From: 256, Rows: 8, Ring: 8}},
	"vxe2": {Direct: 16, Long: Loop{From: 256, Rows: 8, Ring: 8}},

	"power8": {
		Straight: Straight{From: 16, Unit: 16, Rows: 1},
		Long:     Loop{From: 401, Rows: 12, Ring: 12, Align: true},
		Chunks:   &Shape{Straight: Straight{From: 16, UpTo: 256, Unit: 16, Rows: 1}},
	},
	"power9": {
		Straight: Straight{From: 16, Unit: 16, Rows: 1},
		Middle:   Loop{From: 257, Rows: 8, Ring: 8},
		Long:     Loop{From: 1024, Rows: 20, Ring: 20, Align: true},
		Copy: &Shape{
			Straight: Straight{From: 16, Unit: 16, Rows: 1},
			Long:     Loop{From: 273, Rows: 8, Ring: 8, Align: true},
		},
		Chunks: &Shape{
			Straight: Straight{From: 16, Unit: 16, Rows: 1},
			Middle:   Loop{From: 257, Rows: 8, Ring: 8},
			Long:     Loop{From: 1024, Rows: 20, Ring: 20, Align: true},
		},
	},

	"crcc": {
		Long: Loop{From: 512, Words: 32, Ring: 2},
		Copy: &Shape{Long: Loop{From: 512, Words: 32, Ring: 2}},
	},
}

const (
	// maxCall bounds the bytes in one assembly call, which cannot be preempted.
	maxCall = 1 << 20

	// maxDistance is the furthest that a word is multiplied to the end at once.
	maxDistance = 1536

	cacheLine = 64

	// maxUnit is the most bytes that are masked at once.
	maxUnit = 64

	// farFrom is the length from which input is taken to come from beyond L2.
	farFrom = 768 << 10
)
