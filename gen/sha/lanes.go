package sha

import (
	"fmt"
	"slices"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

const (
	lanes    = 16
	prefetch = 128 // bytes ahead in each message
)

// Truth tables for VPTERNLOGD.
const (
	xor3     = 0x96
	choose   = 0xca
	majority = 0xe8
)

// A laneKernel writes SHA-256 for sixteen messages, one in each 32-bit lane of the
// AVX-512 registers. A register is as long as a chunk.
type laneKernel struct {
	*asm.File
	messages asm.Operand // the array of their addresses
	spill    asm.Operand // the address of W[48] to W[63], on the stack
	offset   asm.Operand // of the chunk being loaded
	pointer  asm.Operand // scratch

	v       []asm.Operand // the working variables a to h
	rows    []asm.Operand // sixteen for the message, and a spare for transposing it
	w       []asm.Operand // the rows that hold W[t], by t mod 16
	scratch []asm.Operand
	swap    asm.Operand // the shuffle that makes words big-endian
}

// compressLanes writes the function of that name.
//
// Rounds 0 to 47 also extend the message schedule, and keep every vector pipe busy.
// The last sixteen would leave pipes idle, so they take their words from the stack,
// while the registers load and transpose the next chunk.
func compressLanes(f *asm.File) {
	f.Assume(cpu.SHALanes)
	r, z := f.Scalars, f.Vectors
	state, messages, length, offset, pointer := r.Take(), r.Take(), r.Take(), r.Take(), r.Take()
	left, spill := r.Take(), r.Take() // left is the bytes yet to be compressed
	k := laneKernel{File: f, messages: messages, offset: offset, pointer: pointer, spill: spill,
		v: z.TakeN(8), rows: z.TakeN(lanes + 1), scratch: z.TakeN(3), swap: z.Take()}
	k.Func("·compressLanes", "func compressLanes(state *[8][16]uint32, messages *[16]*byte, length int)", 17*chunkSize, 24)
	k.Op("MOVQ", "state+0(FP)", state)
	k.Op("MOVQ", "messages+8(FP)", messages)
	k.Op("MOVQ", "length+16(FP)", length)
	k.Op("MOVQ", length, left)
	k.Op("XORL", offset, offset)
	k.Op("LEAQ", asm.At("SP", chunkSize-1), spill)
	k.Op("ANDQ", asm.Imm(-chunkSize), spill)
	k.Op("VBROADCASTI32X4", byteSwap(f), k.swap)
	for i, v := range k.v {
		k.Op("VMOVDQU32", asm.At(state, i*chunkSize), v)
	}
	k.Comment("Load the first chunk of each message.")
	for _, step := range k.loadSteps() {
		step()
	}

	loop := k.NewLabel("loop")
	k.Place(loop)
	for t := range 48 {
		k.round(t, k.w[t%16])
		k.extend(t + 16)
		if t%3 == 0 {
			k.Op("PREFETCHT0", k.message(t/3, prefetch))
		}
	}
	k.Comment("Move on to the next chunk, or load the last one again if there is none.")
	k.Op("LEAQ", asm.At(offset, chunkSize), pointer)
	k.Op("CMPQ", pointer, length)
	k.Op("CMOVQLT", pointer, offset)
	for i, steps := range slices.Collect(slices.Chunk(k.loadSteps(), 3)) {
		k.round(48+i, asm.At(spill, i*chunkSize))
		for _, step := range steps {
			step()
		}
	}

	k.Comment("Add the chunk's result to the state.")
	for i, v := range k.v {
		k.Op("VPADDD", asm.At(state, i*chunkSize), v, v)
		k.Op("VMOVDQU32", v, asm.At(state, i*chunkSize))
	}
	k.Op("SUBQ", asm.Imm(chunkSize), left)
	k.Op("JNZ", loop)
	k.Op("VZEROUPPER")
	k.Op("RET")
}

// round is
//
//	T1 := h + K[t] + W[t] + Ch(e, f, g) + Σ1(e)
//	a, b, c, d, e, f, g, h = T1 + Maj(a, b, c) + Σ0(a), a, b, c, d + T1, e, f, g
//
// Adding d before Ch, and taking it off again for T1, costs an instruction but leaves
// only three between one e and the next. On Zen 5 each takes two cycles.
func (k *laneKernel) round(t int, w asm.Operand) {
	a := k.v[0]
	b := k.v[1]
	c := k.v[2]
	d := k.v[3]
	e := k.v[4]
	f := k.v[5]
	g := k.v[6]
	h := k.v[7]
	k.Comment(fmt.Sprint("Round ", t, "."))
	k.Op("VPADDD.BCST", roundConstant(k.File, t), h, h)
	k.add(w, h)
	k.add(d, h)
	k.add(k.logic(choose, e, f, g), h)
	k.add(k.sigma(e, 6, 11, "VPRORD", 25), h)
	k.Op("VPSUBD", d, h, d)
	k.add(k.logic(majority, a, b, c), d)
	k.add(k.sigma(a, 2, 13, "VPRORD", 22), d)
	k.v = []asm.Operand{d, a, b, c, h, e, f, g}
}

// extend is W[t] = W[t-16] + σ0(W[t-15]) + W[t-7] + σ1(W[t-2]).
func (k *laneKernel) extend(t int) {
	w := k.w[t%16]
	k.add(k.sigma(k.w[(t-15)%16], 7, 18, "VPSRLD", 3), w)
	k.add(k.w[(t-7)%16], w)
	k.add(k.sigma(k.w[(t-2)%16], 17, 19, "VPSRLD", 10), w)
	if t >= 48 {
		k.Op("VMOVDQA32", w, asm.At(k.spill, (t-48)*chunkSize))
	}
}

func (k *laneKernel) add(x, sum asm.Operand) { k.Op("VPADDD", x, sum, sum) }

// sigma returns the XOR of x rotated right by r1, by r2, and moved by op by r3.
func (k *laneKernel) sigma(x asm.Operand, r1, r2 int, op string, r3 int) asm.Operand {
	s := k.scratch
	k.Op("VPRORD", asm.Imm(r1), x, s[0])
	k.Op("VPRORD", asm.Imm(r2), x, s[1])
	k.Op(op, asm.Imm(r3), x, s[2])
	k.Op("VPTERNLOGD", asm.Imm(xor3), s[2], s[1], s[0])
	return s[0]
}

// logic returns the function of x, y and z that has the given truth table.
func (k *laneKernel) logic(table int, x, y, z asm.Operand) asm.Operand {
	k.Op("VMOVDQA32", x, k.scratch[0])
	k.Op("VPTERNLOGD", asm.Imm(table), z, y, k.scratch[0])
	return k.scratch[0]
}

// message returns the memory that lies some bytes ahead of the offset in a lane's message.
func (k *laneKernel) message(lane, ahead int) asm.Operand {
	k.Op("MOVQ", asm.At(k.messages, 8*lane), k.pointer)
	return asm.Indexed(k.pointer, k.offset, 1, ahead)
}

// loadSteps returns 48 steps that load a chunk of each message into a row, and
// transpose the rows, so that each holds one word of all the messages.
func (k *laneKernel) loadSteps() (steps []func()) {
	rows := slices.Clone(k.rows[:lanes])
	spare := k.rows[lanes]
	for i, row := range rows {
		steps = append(steps, func() {
			k.Op("VMOVDQU32", k.message(i, 0), row)
			k.Op("VPSHUFB", k.swap, row, row)
		})
	}
	// Each stage mixes pairs of rows: by words, by two words, and twice by quarters.
	for stage, ops := range [][2]string{
		{"VPUNPCKLDQ", "VPUNPCKHDQ"},
		{"VPUNPCKLQDQ", "VPUNPCKHQDQ"},
		{"VSHUFI32X4", "VSHUFI32X4"},
		{"VSHUFI32X4", "VSHUFI32X4"},
	} {
		var even, odd []asm.Operand
		if stage >= 2 {
			even, odd = []asm.Operand{asm.Imm(0x88)}, []asm.Operand{asm.Imm(0xdd)}
		}
		for i := range lanes {
			if j := i ^ 1<<stage; i < j {
				x := rows[i]
				y := rows[j]
				low := spare
				rows[i], spare = low, x
				steps = append(steps, func() {
					k.Op(ops[0], append(even, y, x, low)...)
					k.Op(ops[1], append(odd, y, x, y)...)
				})
			}
		}
	}
	for i := 0; i < lanes; i += 4 { // the first two stages leave words 1 and 2 exchanged
		rows[i+1], rows[i+2] = rows[i+2], rows[i+1]
	}
	k.w = rows
	return steps
}
