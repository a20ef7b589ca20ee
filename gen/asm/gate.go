package asm

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/crc32c/crc32c/internal/cpu"
)

// An Arch is what a [File] needs to know of an instruction set to refuse mistakes.
type Arch struct {
	Name string // as GOARCH

	// instructions lists the known mnemonics, without suffixes such as .P, by the
	// features that they need.
	instructions map[cpu.Features]string

	// registers returns those that code with the given features may use.
	registers func(cpu.Features) (scalars, vectors, masks []Operand)

	// register returns one name for all spellings of a register, such as AL and AX.
	// It returns "" for any other word, and for registers that all code may read.
	register func(word string) string

	// operandNeeds, if set, returns features that the form of an instruction adds.
	operandNeeds func(op string, args []Operand) cpu.Features

	// reaches, if set, reports whether an instruction can encode an offset from a register.
	reaches func(op string, offset int) bool
}

// Assume starts code that runs only on CPUs with the given features. All registers are free again.
func (f *File) Assume(features cpu.Features) {
	scalars, vectors, masks := f.arch.registers(features)
	f.features = features
	f.Scalars = &Pool{all: scalars}
	f.Vectors = &Pool{all: vectors}
	f.Masks = &Pool{all: masks}
}

// Scope returns a function that frees the registers of all classes taken from now until its call.
func (f *File) Scope() (release func()) {
	scalars, vectors, masks := f.Scalars.Scope(), f.Vectors.Scope(), f.Masks.Scope()
	return func() { scalars(); vectors(); masks() }
}

// check returns why an instruction may not be written, or nil.
func (f *File) check(op string, args []Operand) error {
	needs, listed := f.arch.needs(op, args)
	if !listed {
		return fmt.Errorf("it is not listed: add it to gen/asm/%s.go, under the features that it needs", f.arch.Name)
	}
	if !f.features.Has(needs) {
		return errors.New("it needs a feature that this code does not assume")
	}
	for _, arg := range args {
		if err := errors.Join(f.checkRegisters(arg), f.arch.checkOffset(op, arg)); err != nil {
			return err
		}
	}
	return nil
}

func (a *Arch) needs(op string, args []Operand) (needs cpu.Features, listed bool) {
	if a.operandNeeds != nil {
		needs = a.operandNeeds(op, args)
	}
	mnemonic, _, _ := strings.Cut(op, ".")
	for features, mnemonics := range a.instructions {
		if slices.Contains(strings.Fields(mnemonics), mnemonic) {
			return needs | features, true
		}
	}
	return 0, false
}

var word = regexp.MustCompile(`[\w·]+`)

// registersIn returns the words of an operand that may be registers.
func registersIn(arg Operand) []string {
	if strings.HasSuffix(string(arg), "(SB)") || strings.HasSuffix(string(arg), "(FP)") {
		return nil
	}
	return word.FindAllString(string(arg), -1)
}

func (f *File) checkRegisters(arg Operand) error {
	for _, word := range registersIn(arg) {
		name := f.arch.register(word)
		same := func(r Operand) bool { return f.arch.register(string(r)) == name }
		switch {
		case name == "" || slices.ContainsFunc(slices.Concat(f.Scalars.taken, f.Vectors.taken, f.Masks.taken), same):
		case slices.ContainsFunc(slices.Concat(f.Scalars.all, f.Vectors.all, f.Masks.all), same):
			return fmt.Errorf("%s is not taken from its pool", word)
		default:
			return fmt.Errorf("%s is reserved", word)
		}
	}
	return nil
}

func (a *Arch) checkOffset(op string, arg Operand) error {
	digits, _, inMemory := strings.Cut(string(arg), "(")
	offset, err := strconv.Atoi(digits)
	hasOffset := inMemory && err == nil
	if hasOffset && a.reaches != nil && !a.reaches(op, offset) {
		return fmt.Errorf("offset %d is out of its range", offset)
	}
	return nil
}

// numbered splits a word such as R12 into its letters and its number.
func numbered(word string) (class string, n int, ok bool) {
	class = strings.TrimRight(word, "0123456789")
	n, err := strconv.Atoi(word[len(class):])
	return class, n, err == nil
}

// Number returns the number in a register's name.
func Number(register Operand) int {
	_, n, ok := numbered(string(register))
	if !ok {
		panic(register + " has no number")
	}
	return n
}

// scalarOrVector is [Arch.register] where scalars are called R0 and so on, and each
// vector is also a floating-point register.
func scalarOrVector(word string) string {
	class, _, ok := numbered(word)
	switch {
	case word == "g":
		return word
	case !ok:
		return ""
	case class == "R":
		return word
	case class == "V", class == "F":
		return "V" + word[1:]
	}
	return ""
}
