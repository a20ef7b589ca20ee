package sha

import (
	"fmt"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// A stream is one message that the SHA instructions work on.
type stream struct {
	*asm.File
	state, message asm.Operand // pointers
	abef, cdgh     asm.Operand // the working variables
	scratch        asm.Operand

	w       []asm.Operand // the last sixteen words of the schedule, by t/4 mod 4
	onStack bool          // those are memory, and not registers
}

// roundInput is where SHA256RNDS2 takes W[t] + K[t] from.
const roundInput asm.Operand = "X0"

// compressStreams writes a function that compresses n messages side by side.
//
// Each pair of rounds must wait for the one before, and leaves the SHA unit idle half
// of the time. A second message could just fill that, but any delay leaves a gap. Four
// leave none, and on Zen 5 are a sixth faster though their schedules are on the stack.
func compressStreams(f *asm.File, n int) {
	f.Assume(cpu.SHAStreams)
	f.Vectors.Claim(roundInput)
	streams := startStreams(f, n)
	left, swap := f.Scalars.Take(), f.Vectors.Take()
	f.Op("MOVQ", "length+16(FP)", left)
	f.Op("MOVOU", byteSwap(f), swap)

	// The streams take turns after each of these. Other orders were an eighth slower or more.
	steps := []func(stream, int){stream.firstRounds, stream.secondRounds, stream.extend}
	if streams[0].onStack {
		finish := func(s stream, t int) {
			s.secondRounds(t)
			s.extend(t)
		}
		steps = []func(stream, int){stream.firstRounds, finish}
	}
	loop := f.NewLabel("loop")
	f.Op("PCALIGN", asm.Imm(64))
	f.Place(loop)
	for _, s := range streams {
		s.load(swap)
	}
	for t := 0; t < 64; t += 4 {
		f.Comment(fmt.Sprintf("Rounds %d to %d.", t, t+3))
		for _, step := range steps {
			for _, s := range streams {
				step(s, t)
			}
		}
	}
	f.Comment("Add the chunk's result to the state.")
	for _, s := range streams {
		s.accumulate()
	}
	f.Op("SUBQ", asm.Imm(chunkSize), left)
	f.Op("JNZ", loop)
	f.Op("RET")
}

// startStreams starts the function, and loads each stream's pointers and state.
func startStreams(f *asm.File, n int) []stream {
	const alignment = 16 // of an SSE operand in memory
	onStack, frame := n > 2, 0
	if onStack {
		frame = n*chunkSize + alignment
	}
	name := fmt.Sprint("compress", n)
	f.Func("·"+name, "func "+name+"(states *[4]*streamState, messages *[4]*byte, length int)", frame, 24)
	states, messages, stack := f.Scalars.Take(), f.Scalars.Take(), f.Scalars.Take()
	f.Op("MOVQ", "states+0(FP)", states)
	f.Op("MOVQ", "messages+8(FP)", messages)
	if onStack {
		f.Op("LEAQ", asm.At("SP", alignment-1), stack)
		f.Op("ANDQ", asm.Imm(-alignment), stack)
	}
	streams := make([]stream, n)
	for i := range streams {
		r, v := f.Scalars, f.Vectors
		s := stream{File: f, state: r.Take(), message: r.Take(), abef: v.Take(), cdgh: v.Take(), scratch: v.Take(), onStack: onStack}
		for offset := 0; offset < chunkSize; offset += 16 {
			if onStack {
				s.w = append(s.w, asm.At(stack, i*chunkSize+offset))
			} else {
				s.w = append(s.w, v.Take())
			}
		}
		f.Op("MOVQ", asm.At(states, 8*i), s.state)
		f.Op("MOVQ", asm.At(messages, 8*i), s.message)
		f.Op("MOVOU", asm.At(s.state, 0), s.abef)
		f.Op("MOVOU", asm.At(s.state, 16), s.cdgh)
		streams[i] = s
	}
	return streams
}

// words returns the place of W[t] to W[t+3].
func (s stream) words(t int) asm.Operand { return s.w[t/4%4] }

// setWords sets W[t] to W[t+3] to what compute makes, in a register, of the value from.
func (s stream) setWords(t int, from asm.Operand, compute func(w asm.Operand)) {
	defer s.Scope()()
	w := s.words(t)
	if s.onStack {
		w = s.Vectors.Take()
	}
	if from != w {
		s.Op("MOVOU", from, w)
	}
	compute(w)
	if s.onStack {
		s.Op("MOVO", w, s.words(t))
	}
}

// load makes the next chunk W[0] to W[15].
func (s stream) load(swap asm.Operand) {
	for t := 0; t < 16; t += 4 {
		s.setWords(t, asm.At(s.message, 4*t), func(w asm.Operand) { s.Op("PSHUFB", swap, w) })
	}
	s.Op("ADDQ", asm.Imm(chunkSize), s.message)
}

// firstRounds does rounds t and t+1. They turn abef into cdgh, and put the new abef
// in the other register.
func (s stream) firstRounds(t int) {
	s.Op("MOVOU", roundConstant(s.File, t), s.scratch)
	s.Op("PADDL", s.words(t), s.scratch)
	s.Op("MOVO", s.scratch, roundInput)
	s.Op("SHA256RNDS2", roundInput, s.abef, s.cdgh)
}

// secondRounds does rounds t+2 and t+3, which exchange the registers again.
func (s stream) secondRounds(int) {
	s.Op("PSHUFD", asm.Imm(0x0e), s.scratch, roundInput)
	s.Op("SHA256RNDS2", roundInput, s.cdgh, s.abef)
}

// extend replaces four words from W[t] on by W[t+16] = W[t] + σ0(W[t+1]) + W[t+9] + σ1(W[t+14]).
func (s stream) extend(t int) {
	if t+16 >= 64 {
		return
	}
	s.setWords(t+16, s.words(t), func(w asm.Operand) {
		s.Op("SHA256MSG1", s.words(t+4), w)
		s.Op("MOVO", s.words(t+12), s.scratch)
		s.Op("PALIGNR", asm.Imm(4), s.words(t+8), s.scratch)
		s.Op("PADDL", s.scratch, w)
		s.Op("SHA256MSG2", s.words(t+12), w)
	})
}

func (s stream) accumulate() {
	for i, v := range []asm.Operand{s.abef, s.cdgh} {
		s.Op("MOVOU", asm.At(s.state, 16*i), s.scratch)
		s.Op("PADDL", s.scratch, v)
		s.Op("MOVOU", v, asm.At(s.state, 16*i))
	}
}
