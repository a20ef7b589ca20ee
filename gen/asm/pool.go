package asm

import (
	"fmt"
	"slices"
)

// A Pool hands out registers in order, and takes them back as a stack does.
// Registers that Go reserves are simply not put in it.
type Pool struct {
	free []Operand
}

// NewPool returns a pool of the given registers.
func NewPool(registers ...Operand) *Pool { return &Pool{registers} }

// Numbered returns the registers from prefix+first to prefix+last.
func Numbered(prefix string, first, last int) []Operand {
	var registers []Operand
	for n := first; n <= last; n++ {
		registers = append(registers, Operand(fmt.Sprint(prefix, n)))
	}
	return registers
}

// Take returns a free register.
func (p *Pool) Take() Operand { return p.TakeN(1)[0] }

// TakeN returns the next n free registers.
func (p *Pool) TakeN(n int) []Operand {
	if n > len(p.free) {
		panic("out of registers")
	}
	taken := slices.Clone(p.free[:n])
	p.free = p.free[n:]
	return taken
}

// Scope returns a function that frees all registers taken from now until its call.
func (p *Pool) Scope() (release func()) {
	free := p.free
	return func() { p.free = free }
}
