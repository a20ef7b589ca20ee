package crc

import (
	"fmt"
	"slices"
	"strings"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/cpu"
)

// An Arch is an architecture that has kernels.
type Arch struct {
	*asm.Arch
	newTarget func(*asm.File, cpu.Features) target

	// Below shortLimit, all hardware kernels share one chain of CRC instructions.
	shortLimit int
}

// The architectures that have kernels.
var (
	AMD64 = Arch{asm.AMD64, newAMD64, pastEndings}
	ARM64 = Arch{asm.ARM64, newARM64, 64}
	S390X = Arch{asm.S390X, newS390X, 0}

	PPC64LE = Arch{asm.PPC64LE, newPPC64LE, 0}
	Loong64 = Arch{asm.Loong64, newLoong64, 128}
)

// A function is one of the root package's that the plan writes. kernel_asm.go declares them.
type function struct {
	name, signature string
	args            int // the bytes of its arguments and results

	// shape picks the function's part of a kernel's shape. A kernel that has none
	// uses that of the last one before it that does.
	shape func(Shape) *Shape

	// Go functions with the same signature. The first is for kernels and arguments that
	// the assembly does not serve, and the second for lengths past its last path.
	fallback, tooLong string

	hasShortPath bool
	inChunks     bool
	stores       stores
}

const copySignature = "(crc uint32, dst, src []byte) uint32"

var functions = []function{
	{
		name: "update", signature: "(crc uint32, p []byte) uint32", args: 36,
		shape:    func(s Shape) *Shape { return &s },
		fallback: "updatePortable", tooLong: "updateInCalls", hasShortPath: true,
	},
	{
		name: "copyAndSum", signature: copySignature, args: 60,
		shape:    func(s Shape) *Shape { return s.Copy },
		fallback: "copyThenSum", tooLong: "copyInCalls", hasShortPath: true, stores: toCache,
	},
	{
		name: "stream", signature: copySignature, args: 60,
		shape:    func(s Shape) *Shape { return s.Stream },
		fallback: "copyAndSum", tooLong: "copyAndSum", stores: pastCache,
	},
	{
		name: "sumChunks", signature: "(sums []uint32, p []byte, size int)", args: 56,
		shape:    func(s Shape) *Shape { return s.Chunks },
		fallback: "sumEachChunk", tooLong: "sumEachChunk", inChunks: true,
	},
}

// symbol names a kernel's part of the function. A CPU profile shows it after the package's path.
func (fn function) symbol(k cpu.Kernel) string {
	return fn.name + "_" + strings.ReplaceAll(k.ID(), "/", "_") + "<>"
}

// Assembly returns the root package's assembly for a.
func (a Arch) Assembly() []byte {
	f := a.NewFile()
	kernels := cpu.Table(a.Name)
	for _, fn := range functions {
		a.write(f, fn, kernels)
	}
	a.carry(f, kernels)
	return f.Bytes()
}

// start starts code of fn for a kernel, and returns its target.
func (a Arch) start(f *asm.File, fn function, k cpu.Kernel) target {
	t := a.newTarget(f, k.Needs)
	if fn.stores != noStores {
		as[copier](t).startCopying(fn.stores)
	}
	if fn.inChunks {
		as[chunker](t).startChunks()
	}
	return t
}

// plan starts a kernel's part of fn.
func (a Arch) plan(f *asm.File, fn function, k cpu.Kernel) plan {
	t := a.start(f, fn, k)
	return plan{t.state(), t, *fn.shape(Shapes[k.ID()]), fn}
}

// inlinesStraight reports whether the straight path may stand in the entry point, which
// passes on the lengths from least on. That saves the fastest kernel a jump.
func (p plan) inlinesStraight(least int) bool {
	return p.shape.Straight.From == least && least > 0 && len(p.paths()) > 1
}

// write writes a function's entry point, and then each kernel's part, fastest first.
func (a Arch) write(f *asm.File, fn function, kernels []cpu.Kernel) {
	var served []int // the numbers of the kernels that have a part
	for n := len(kernels) - 1; n > 0; n-- {
		if fn.shape(Shapes[kernels[n].ID()]) != nil {
			served = append(served, n)
		}
	}
	f.Func("·"+fn.name, "func "+fn.name+fn.signature, 0, fn.args)
	if served == nil {
		f.Op("JMP", operand("·"+fn.fallback+"(SB)"))
		return
	}
	least := a.entry(f, fn, kernels, served)
	for _, n := range served {
		p := a.plan(f, fn, kernels[n])
		doc := fmt.Sprintf("The rest of %s for %s, with the shape %v.", fn.name, kernels[n].ID(), p.shape)
		f.Func("·"+fn.symbol(kernels[n]), doc, 0, fn.args)
		paths := p.paths()
		if n == served[0] && p.inlinesStraight(least) {
			p.kernel(paths[1:], paths[1].from)
		} else {
			p.kernel(paths, least)
		}
	}
}

// entry writes an entry point, which loads the arguments, takes short input itself,
// and passes on the rest. It returns the least length that it passes on.
func (a Arch) entry(f *asm.File, fn function, kernels []cpu.Kernel, served []int) (least int) {
	t := a.start(f, fn, kernels[1])
	m := t.state()
	inGo := f.NewLabel("in_go")
	number := f.Scalars.Take()
	t.loadKernel(number)
	switch {
	case fn.stores != noStores:
		as[copier](t).loadCopyArgs(inGo)
	case fn.inChunks:
		as[chunker](t).loadChunkArgs()
	default:
		t.loadArgs()
	}
	if fn.hasShortPath && a.shortLimit > 0 {
		least = a.shortLimit
		takeShort(t, least, number, inGo)
	}

	slower := f.NewLabel("slower")
	fastest := kernels[served[0]]
	t.jumpIf(number, below, served[0], slower)
	if p := a.plan(f, fn, fastest); p.inlinesStraight(least) {
		p.prepare()
		p.path(p.paths()[0], nil)
	}
	m.jumpTo(fn.symbol(fastest))

	// No jump is taken for the kernels that are passed over.
	f.Place(slower)
	t = a.start(f, fn, kernels[1])
	others := map[int]operand{}
	f.Scalars.Claim(number)
	for _, n := range served[1:] {
		others[n] = f.NewLabel("kernel")
		t.jumpIf(number, atLeast, n, others[n])
	}
	f.Place(inGo)
	m.jumpTo(fn.fallback)
	for _, n := range served[1:] {
		f.Place(others[n])
		m.jumpTo(fn.symbol(kernels[n]))
	}
	if t, ok := t.(endingTarget); ok && fn.hasShortPath {
		t.endings(fn.args)
	}
	return least
}

// takeShort writes an entry point's path for lengths below limit. It jumps to inGo if
// the kernel's number is that of portable.
func takeShort(t target, limit int, number, inGo operand) {
	m := t.state()
	longer := m.NewLabel("longer")
	short := func() { t.short(limit) }
	if t, ok := t.(endingTarget); ok {
		t.findEnding() // early, so that a mispredicted jump to it is found out sooner
		short = t.jumpToEnding
	}
	t.jumpIf(m.length, atLeast, limit, longer)
	t.jumpIf(number, equal, 0, inGo)
	short()
	m.Place(longer)
}

// carry writes the multiply behind Combine, for the first kernel with vectors and all after it.
func (a Arch) carry(f *asm.File, kernels []cpu.Kernel) {
	f.Func("·carry", "func carry(register, factor uint32) uint32", 0, 12)
	if first := slices.IndexFunc(kernels, func(k cpu.Kernel) bool { return Shapes[k.ID()].Long.Rows > 0 }); first > 0 {
		t := a.newTarget(f, kernels[first].Needs)
		portable := f.NewLabel("portable")
		number := f.Scalars.Take()
		t.loadKernel(number)
		t.jumpIf(number, below, first, portable)
		as[vectorTarget](t).carryArgs()
		f.Place(portable)
	}
	f.Op("JMP", "·carryPortable(SB)")
}
