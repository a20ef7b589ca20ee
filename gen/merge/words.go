package merge

import (
	"fmt"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// A step of the merge takes two vectors of words from each list, and sets one list's
// against the other's in reverse. The lesser of each pair are then the lowest words of
// both lists. They rise and then fall, so a few exchanges sort them (Batcher's bitonic
// merge), and the comparisons say how many came from which list. From the back of the
// lists the same goes for the greater of each pair.

// A vectorUnit spells the parts of a step. Each takes and leaves two vectors.
type vectorUnit interface {
	lanes() int

	// choose loads the words at a, and in reverse those at b. It keeps the lesser of each
	// pair, or else the greater, and puts in count how many of those are a's.
	choose(kept []op, a, b, count op, greater bool)

	// sort sorts words that rise and then fall, or fall and then rise, and stores them at dst.
	sort(words []op, dst op)
}

// mergeWords works from both ends at once, as each step has to wait for the one before.
func (f file) mergeWords(name string, features cpu.Features, newUnit func(file) vectorUnit) {
	f.begin(name, features, 72)
	unit := newUnit(f)
	step := 16 * unit.lanes() // in bytes
	type end struct{ dst, a, b op }
	front := end{f.argument("dst_base+0"), f.argument("a_base+24"), f.argument("b_base+48")}
	back := end{f.argument("dst_len+8"), f.argument("a_len+32"), f.argument("b_len+56")}
	f.Op("LEAQ", asm.Indexed(front.dst, back.dst, 8, -step), back.dst)
	f.Op("LEAQ", asm.Indexed(front.a, back.a, 8, -step), back.a)
	f.Op("LEAQ", asm.Indexed(front.b, back.b, 8, -step), back.b)
	count := f.Scalars.Take()
	low := f.Vectors.TakeN(2)
	high := f.Vectors.TakeN(2)

	loop := f.loop()
	unit.choose(low, front.a, front.b, count, false)
	f.Op("LEAQ", asm.Indexed(front.a, count, 8, 0), front.a)
	f.Op("NEGQ", count)
	f.Op("LEAQ", asm.Indexed(front.b, count, 8, step), front.b)
	unit.choose(high, back.a, back.b, count, true)
	f.Op("LEAQ", asm.Indexed(back.b, count, 8, -step), back.b)
	f.Op("NEGQ", count)
	f.Op("LEAQ", asm.Indexed(back.a, count, 8, 0), back.a)
	unit.sort(low, front.dst)
	unit.sort(high, back.dst)
	f.Op("ADDQ", asm.Imm(step), front.dst)
	f.Op("CMPQ", front.dst, back.dst)
	f.Op("LEAQ", asm.At(back.dst, -step), back.dst)
	f.Op("JCS", loop)
	f.end()
}

// avx2 has no minimum of 64-bit numbers, so it compares and blends.
type avx2 struct{ file }

func newAVX2(f file) vectorUnit { return avx2{f} }

func (avx2) lanes() int { return 4 }

func (u avx2) choose(kept []op, a, b, count op, greater bool) {
	defer u.Scope()()
	other := u.Vectors.Take()
	fromA := u.Vectors.Take()
	counts := []op{count, u.Scalars.Take()}
	for k, v := range kept {
		u.Op("VMOVDQU", asm.At(a, 32*k), v)
		u.Op("VPERMQ", "$0x1b", asm.At(b, 32*(1-k)), other)
		if greater {
			u.Op("VPCMPGTQ", other, v, fromA)
		} else {
			u.Op("VPCMPGTQ", v, other, fromA)
		}
		u.Op("VMOVMSKPD", fromA, counts[k])
		u.Op("POPCNTL", counts[k], counts[k])
		u.Op("VBLENDVPD", fromA, v, other, v)
	}
	u.Op("ADDL", counts[1], count)
}

func (u avx2) sort(words []op, dst op) {
	defer u.Scope()()
	x := words[0]
	y := words[1]
	low := u.Vectors.Take()
	high := u.Vectors.Take()
	swap := u.Vectors.Take()
	exchange := func() {
		u.Op("VPCMPGTQ", y, x, swap)
		u.Op("VBLENDVPD", swap, y, x, low)
		u.Op("VBLENDVPD", swap, x, y, high)
	}
	halves := func(low, high, x, y op) {
		u.Op("VPERM2I128", "$0x20", high, low, x)
		u.Op("VPERM2I128", "$0x31", high, low, y)
	}
	interleave := func() {
		u.Op("VPUNPCKLQDQ", high, low, x)
		u.Op("VPUNPCKHQDQ", high, low, y)
	}
	exchange() // words 0123 against 4567
	halves(low, high, x, y)
	exchange() // 0145 against 2367
	interleave()
	exchange() // 0246 against 1357
	interleave()
	halves(x, y, low, high)
	u.Op("VMOVDQU", low, asm.At(dst, 0))
	u.Op("VMOVDQU", high, asm.At(dst, 32))
}

type avx512 struct {
	file
	reverse op
	deals   [][2]op // between the exchanges of sort, and after the last
}

func newAVX512(f file) vectorUnit {
	u := avx512{file: f, reverse: f.Vectors.Take()}
	f.Op("VMOVDQU64", f.Data("reverse", []uint64{7, 6, 5, 4, 3, 2, 1, 0}, 0), u.reverse)
	// Each exchange is of the words whose numbers differ in one bit, from bit 3 down. For
	// that, those with the bit set are dealt to the second vector. where[n] is word n's lane.
	where := [16]uint64{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	for round, bit := range []int{4, 2, 1, 8} {
		var from [2][]uint64
		for n := range where {
			side := min(n&bit, 1)
			lane := uint64(8*side + len(from[side]))
			from[side] = append(from[side], where[n])
			where[n] = lane
		}
		var deal [2]op
		for side := range deal {
			deal[side] = f.Vectors.Take()
			f.Op("VMOVDQU64", f.Data(fmt.Sprint("deal", round), append(from[0], from[1]...), 64*side), deal[side])
		}
		u.deals = append(u.deals, deal)
	}
	return u
}

func (avx512) lanes() int { return 8 }

func (u avx512) choose(kept []op, a, b, count op, greater bool) {
	defer u.Scope()()
	other := u.Vectors.Take()
	fromA := u.Masks.Take()
	counts := []op{count, u.Scalars.Take()}
	for k, v := range kept {
		u.Op("VMOVDQU64", asm.At(a, 64*k), v)
		u.Op("VPERMQ", asm.At(b, 64*(1-k)), u.reverse, other)
		if greater {
			u.Op("VPCMPGTQ", other, v, fromA)
			u.Op("VPMAXSQ", other, v, v)
		} else {
			u.Op("VPCMPGTQ", v, other, fromA)
			u.Op("VPMINSQ", other, v, v)
		}
		u.Op("KMOVB", fromA, counts[k])
		u.Op("POPCNTL", counts[k], counts[k])
	}
	u.Op("ADDL", counts[1], count)
}

func (u avx512) sort(words []op, dst op) {
	defer u.Scope()()
	x := words[0]
	y := words[1]
	spare := u.Vectors.Take()
	for _, deal := range u.deals {
		u.Op("VPMAXSQ", y, x, spare)
		u.Op("VPMINSQ", y, x, x)
		u.Op("VMOVDQA64", x, y)
		u.Op("VPERMT2Q", spare, deal[0], x)
		u.Op("VPERMT2Q", spare, deal[1], y)
	}
	u.Op("VMOVDQU64", x, asm.At(dst, 0))
	u.Op("VMOVDQU64", y, asm.At(dst, 64))
}
