package merge

import (
	"math/bits"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// Order returns the loops of package merge.
func Order() []byte {
	f := newFile()
	f.compare()
	f.pack()
	f.mergeWords("mergeAVX2", cpu.MergeAVX2, newAVX2)
	f.mergeWords("mergeAVX512", cpu.MergeAVX512, newAVX512)
	f.split()
	return f.Bytes()
}

// compare takes four heads at a time, of which there are at least four.
func (f file) compare() {
	f.begin("compareAVX2", cpu.MergeAVX2, 40)
	result, first, heads, last := f.argument("differing+0"), f.argument("first+8"), f.argument("heads_base+16"), f.argument("heads_len+24")
	want := f.Vectors.Take()
	differing := []op{f.zero(), f.zero()}
	row := f.Vectors.Take()
	step := func(at op) {
		for k, d := range differing {
			f.Op("VPXOR", asm.At(at, 32*k), want, row)
			f.Op("VPOR", row, d, d)
		}
	}
	f.Op("VBROADCASTI128", asm.At(first, 0), want)
	f.Op("SHLQ", asm.Imm(4), last)
	f.Op("LEAQ", asm.Indexed(heads, last, 1, -64), last)
	loop := f.loop()
	step(heads)
	f.Op("ADDQ", asm.Imm(64), heads)
	f.Op("CMPQ", heads, last)
	f.Op("JCS", loop)
	f.Comment("The last step may overlap the one before.")
	step(last)
	f.Op("VPOR", differing[0], differing[1], row)
	f.Op("VEXTRACTI128", asm.Imm(1), row, asm.XMM(want))
	f.Op("VPOR", asm.XMM(want), asm.XMM(row), asm.XMM(row))
	f.Op("VPOR", asm.At(result, 0), asm.XMM(row), asm.XMM(row))
	f.Op("VMOVDQU", asm.XMM(row), asm.At(result, 0))
	f.end()
}

// pack makes four words at a time. In the last step it disregards those that are too many.
func (f file) pack() {
	f.begin("packAVX2", cpu.MergeAVX2, 65)
	words, heads, left, picks := f.argument("words_base+0"), f.argument("heads_base+24"), f.argument("heads_len+32"), f.argument("p+48")
	pattern := f.Vectors.Take()
	rest := f.broadcast("VPBROADCASTQ", "slot+56(FP)")
	four := f.broadcast("VPBROADCASTQ", asm.Imm(4))
	previous := f.broadcast("VPBROADCASTQ", "$const_lowestWord")
	fell := f.zero()
	falls := f.zero()
	made := f.Vectors.Take()
	other := f.Vectors.Take()
	f.Op("VPBROADCASTQ", asm.At(picks, 0), pattern)
	f.Op("VPADDQ", f.Data("lanes", []uint64{0, 1, 2, 3}, 0), rest, rest)
	f.Op("VPOR", previous, rest, rest)
	loop := f.loop()
	f.Op("VPOR", falls, fell, fell)
	f.Op("VMOVDQU", asm.At(heads, 0), made)
	f.Op("VMOVDQU", asm.At(heads, 32), other)
	f.Op("VPSHUFB", pattern, made, made)
	f.Op("VPSHUFB", pattern, other, other)
	f.Op("VPBLENDD", "$0xcc", other, made, made) // words 0, 2, 1, 3
	f.Op("VPERMQ", "$0xd8", made, made)
	f.Op("VPXOR", rest, made, made)
	f.Op("VMOVDQU", made, asm.At(words, 0))
	f.Comment("Compare each word with the one before.")
	f.Op("VPERMQ", "$0x93", made, other) // words 3, 0, 1, 2
	f.Op("VPBLENDD", "$0x03", previous, other, falls)
	f.Op("VMOVDQA", other, previous)
	f.Op("VPCMPGTQ", made, falls, falls)
	f.Op("VPADDQ", four, rest, rest)
	f.Op("ADDQ", asm.Imm(64), heads)
	f.Op("ADDQ", asm.Imm(32), words)
	f.Op("SUBQ", asm.Imm(4), left)
	f.Op("JGT", loop)
	f.Op("ADDQ", asm.Imm(4), left)
	f.Op("VMOVMSKPD", falls, words)
	f.Op("VMOVMSKPD", fell, heads)
	f.Op("BZHIQ", left, words, words)
	f.Op("ORQ", words, heads)
	f.Op("SETEQ", "ret+64(FP)")
	f.end()
}

// split takes eight words at a time, and finds in a table the shuffles that close the gaps.
func (f file) split() {
	f.begin("splitAVX2", cpu.MergeAVX2, 80)
	winners, ties, words, left := f.argument("winners_base+0"), f.argument("ties_base+24"), f.argument("words_base+48"), f.argument("words_len+56")
	table, tied, valid, scratch, count := f.Scalars.Take(), f.Scalars.Take(), f.Scalars.Take(), f.Scalars.Take(), f.Scalars.Take()
	places := asm.XMM(f.Vectors.Take())
	eight := asm.XMM(f.broadcast("VPBROADCASTW", asm.Imm(8)))
	zero := f.zero()
	rows := f.Vectors.TakeN(2)
	same := f.Vectors.TakeN(2)
	slotMask := f.broadcast("VPBROADCASTQ", "$0xffff")
	// Entry m of the table moves to the front those 16-bit lanes whose bits are set in m.
	f.Op("LEAQ", f.table("compress", 256*16, func(i int) int {
		m := uint8(i / 16)
		for range i % 16 / 2 {
			m &= m - 1
		}
		return 2*bits.TrailingZeros8(m) + i%2
	}), table)
	f.Op("VMOVDQU", f.table("places", 16, func(i int) int { return i / 2 * (1 - i%2) }), places)
	f.Op("XORL", count, count)
	f.Op("MOVL", "$0xfe", valid) // the first word ties with nothing

	loop := f.loop()
	for k, row := range rows {
		f.Op("VMOVDQU", asm.At(words, 32*k), row)
		f.Op("VPXOR", asm.At(words, 32*k-8), row, same[k])
		f.Op("VPANDN", same[k], slotMask, same[k])
		f.Op("VPCMPEQQ", zero, same[k], same[k])
		f.Op("VPAND", slotMask, row, row)
	}
	f.Op("VMOVMSKPD", same[0], tied)
	f.Op("VMOVMSKPD", same[1], scratch)
	f.Op("SHLL", asm.Imm(4), scratch)
	f.Op("ORL", scratch, tied)
	f.Op("ANDL", valid, tied)
	f.Op("MOVL", "$0xff", valid)

	f.Comment("Narrow the slots to 16 bits each.")
	slots := asm.XMM(rows[0])
	f.Op("VPACKUSDW", rows[1], rows[0], rows[0])
	f.Op("VEXTRACTI128", asm.Imm(1), rows[0], asm.XMM(rows[1]))
	f.Op("VPACKUSDW", asm.XMM(rows[1]), slots, slots)
	f.Op("VPSHUFD", "$0xd8", slots, slots)

	f.Comment("Store the places of the ties, and the slots of the others.")
	f.Op("POPCNTL", tied, scratch)
	f.Op("SHLL", asm.Imm(4), tied)
	f.Op("VPSHUFB", asm.Indexed(table, tied, 1, 0), places, asm.XMM(rows[1]))
	f.Op("VMOVDQU", asm.XMM(rows[1]), asm.Indexed(ties, count, 2, 0))
	f.Op("XORL", "$0xff0", tied)
	f.Op("VPSHUFB", asm.Indexed(table, tied, 1, 0), slots, slots)
	f.Op("VMOVDQU", slots, asm.At(winners, 0))
	f.Op("ADDQ", scratch, count)
	f.Op("NEGQ", scratch)
	f.Op("LEAQ", asm.Indexed(winners, scratch, 2, 16), winners)
	f.Op("VPADDW", eight, places, places)
	f.Op("ADDQ", asm.Imm(64), words)
	f.Op("SUBQ", asm.Imm(8), left)
	f.Op("JGT", loop)

	f.Comment("Take off the ties that the last step found in the fence.")
	f.Op("ADDQ", asm.Imm(8+4), left)
	f.Op("XORL", "$0xff0", tied)
	f.Op("SHRXL", left, tied, tied)
	f.Op("POPCNTL", tied, tied)
	f.Op("SUBQ", tied, count)
	f.Op("MOVQ", count, "count+72(FP)")
	f.end()
}
