// Package merge generates the inner loops of packages run, eliasfano and prefetch
// for amd64. A loop does what its twin in Go does, which is where it is explained.
package merge

import "github.com/crc32c/crc32c/gen/asm"

type op = asm.Operand

// A file is assembly whose functions have twins in Go.
type file struct{ *asm.File }

func newFile() file {
	f := file{asm.NewFile()}
	f.Include("go_asm.h")
	return f
}

// begin starts a function that jumps to its twin if the CPU cannot run it.
func (f file) begin(name string, args int) {
	f.Func("·"+name, name+" is "+name+"Go.", 0, args)
	f.Op("CMPB", "·useAssembly(SB)", "$0")
	f.Op("JNE", "2(PC)")
	f.Op("JMP", op("·"+name+"Go(SB)"))
}

// loop places a new label at the start of a cache line.
func (f file) loop(name string) op {
	label := f.NewLabel(name)
	f.Op("PCALIGN", "$64")
	f.Place(label)
	return label
}

// table returns 64 bytes of constants, as a function of their index.
func (f file) table(name string, entry func(i int) int) op {
	words := make([]uint64, 8)
	for i := range 64 {
		words[i/8] |= uint64(entry(i)) << (i % 8 * 8)
	}
	return f.Data(name, words, 0)
}

// Prefetch returns the function of package prefetch.
func Prefetch() []byte {
	f := file{asm.NewFile()}
	f.Func("·lines", "func lines(p *byte, n int)", 0, 16)
	f.Op("MOVQ", "p+0(FP)", "SI")
	f.Op("MOVQ", "n+8(FP)", "DI")
	f.Op("ADDQ", "SI", "DI")
	f.Op("ANDQ", "$-64", "SI")
	loop := f.NewLabel("loop")
	f.Place(loop)
	f.Op("PREFETCHT0", "(SI)")
	f.Op("ADDQ", "$64", "SI")
	f.Op("CMPQ", "SI", "DI")
	f.Op("JCS", loop)
	f.Op("RET")
	return f.Bytes()
}
