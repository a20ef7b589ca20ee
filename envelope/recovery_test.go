package envelope

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"math/rand/v2"
	"slices"
	"testing"
)

var seedsFlag = flag.Int("seeds", 0, "how many random accidents each test of recovery tries")

func seeds() uint64 { return uint64(cmp.Or(*seedsFlag, scaled(40, 3000))) }

// An accident is an envelope, what random damage has left of it, and two envelopes that
// it could be mistaken for.
type accident struct {
	content  content
	original []byte
	damaged  []byte
	nearby   []byte // another version
	inner    []byte // the one that its content starts with, less the header; or nil
}

// newAccident makes an envelope of so many sections from the bytes of pool, and damages it.
func newAccident(t *testing.T, rng *rand.Rand, pool []byte, sections int) accident {
	c := content{metadata: pool[:rng.IntN(9)], noIdentity: rng.IntN(4) == 0}
	for range sections {
		c.sections = append(c.sections, pool[:randomLength(rng, len(pool))])
	}
	var inner []byte
	rest := c.sections[0]
	switch rng.IntN(6) {
	case 0:
		inner = content{sections: [][]byte{pool[:randomLength(rng, 2*BlockSize)]}, noIdentity: rng.IntN(2) == 0}.seal(t)
		c.sections[0] = slices.Concat(inner[alignment:], rest)
	case 1: // a whole one, somewhere
		c.sections[0] = slices.Concat(pool[:alignment*rng.IntN(3)], sealBytes(t, rest[:len(rest)/2]), rest[:rng.IntN(2)*len(rest)/2])
	}
	original := c.seal(t)
	return accident{c, original, damageAtRandom(rng, original), revise(rng, c).seal(t), inner}
}

// revise returns a nearby version of c.
func revise(rng *rand.Rand, c content) content {
	c.sections = slices.Clone(c.sections)
	data := c.sections[0]
	switch kind := rng.IntN(5); {
	case kind == 0:
		c.metadata = []byte("another version")
	case kind == 1 || len(data) == 0:
		c.sections[0] = slices.Concat(data, random(2, 1+rng.IntN(200)))
	case kind == 2:
		c.sections[0] = data[:max(len(data)-1-rng.IntN(200), 0)]
	case kind == 3:
		c.sections[0] = flipped(data, rng.Int64N(8*int64(len(data))))
	default:
		at := rng.IntN(len(data))
		c.sections[0] = spoiled(data, cut{at, min(at+10, len(data))})
	}
	return c
}

// damageAtRandom returns file after some of the things that happen to files.
func damageAtRandom(rng *rand.Rand, file []byte) []byte {
	file = bytes.Clone(file)
	for range rng.IntN(4) {
		if len(file) == 0 {
			break
		}
		at := rng.IntN(len(file))
		if rng.IntN(2) == 0 { // in or near the tail
			at = len(file) - 1 - rng.IntN(min(len(file), 200))
		}
		end := min(at+1+rng.IntN(2*BlockSize)>>rng.IntN(16), len(file))
		switch rng.IntN(8) {
		case 0, 1:
			file = file[:at]
		case 2:
			file = append(file, file[at:end]...)
		case 3:
			clear(file[at:end])
		case 4:
			copy(file[at:end], file[rng.IntN(len(file)):])
		case 5:
			file = spoiled(file, cut{at, end})
		default:
			file[at] ^= 1 << rng.IntN(8)
		}
	}
	return file
}

// endsInInnerTail reports whether the file was cut within the tail of the inner envelope,
// and so is byte for byte what damage to that envelope would leave.
func (a accident) endsInInnerTail(t *testing.T, file []byte) bool {
	if a.inner == nil {
		return false
	}
	return mustOpen(t, a.inner).trailer.tailStart < int64(len(file)) && len(file) <= len(a.inner)
}

// keepsAll reports whether result has every byte of file after the header, but for zeros.
func keepsAll(result, file []byte) bool {
	padded := slices.Concat(result, make([]byte, len(file)))
	for i := alignment; i < len(file); i++ {
		if file[i] != 0 && file[i] != padded[i] {
			return false
		}
	}
	return true
}

// enoughIsLeft reports whether one of the files ends in the tail, and each block is intact in one.
func enoughIsLeft(t *trailer, original []byte, files [][]byte) bool {
	for p := range t.parts(alignment, t.tailStart) {
		hasBlock := func(file []byte) bool {
			return int64(len(file)) >= p.end() && bytes.Equal(file[p.start:p.end()], original[p.start:p.end()])
		}
		if !p.isPadding() && !slices.ContainsFunc(files, hasBlock) {
			return false
		}
	}
	return slices.ContainsFunc(files, func(file []byte) bool { return len(file) == len(original) && bytes.HasSuffix(file, t.tail) })
}

func TestARepairGivesTheOriginalOrARefusal(t *testing.T) {
	pool := random(1, 5*BlockSize)
	outcomes := map[string]int{}
	for seed := range seeds() {
		rng := rand.New(rand.NewPCG(seed, 2))
		a := newAccident(t, rng, pool, 1+rng.IntN(2))
		files := [][]byte{a.damaged}
		for range rng.IntN(3) {
			source := a.original
			if rng.IntN(3) == 2 {
				source = a.nearby
			}
			files = append(files, damageAtRandom(rng, source))
		}
		original := mustOpen(t, a.original).trailer
		var identity Identity
		if rng.IntN(3) == 0 {
			identity = original.identity
		}

		got, repaired, err := repairAs(t, identity, files...)
		switch {
		case bytes.Equal(got, a.original):
			outcomes["repaired"]++
		case isOneOf(err, ErrDamaged, ErrOtherContent, ErrForeign):
			outcomes["refused"]++
			lacksBytes := errors.Is(err, ErrDamaged) && !errors.Is(err, ErrNeedsIdentity)
			if lacksBytes && enoughIsLeft(original, a.original, files) {
				t.Fatalf("seed %d: enough is left, but got %v", seed, err)
			}
		case err != nil || !identity.IsZero():
			t.Fatalf("seed %d: a wrong file, or the error %v", seed, err)

		// Without the identity, no rule can tell these two from damage to the other envelope.
		case bytes.Equal(got, a.nearby) && keepsAll(got, a.damaged) && repaired.VersionUnknown:
			outcomes["nothing was left of the difference"]++
		case bytes.Equal(got, a.inner) && slices.ContainsFunc(files, func(f []byte) bool { return a.endsInInnerTail(t, f) }):
			outcomes["cut within the inner tail"]++
		default:
			t.Fatalf("seed %d: a wrong file", seed)
		}
	}
	t.Log(outcomes)
	if outcomes["repaired"] < int(seeds())/3 || outcomes["refused"] == 0 {
		t.Errorf("the outcomes are %v", outcomes)
	}
}

func TestWhatASalvageDoesNotDoubtIsRight(t *testing.T) {
	pool := random(1, 5*BlockSize)
	for seed := range seeds() {
		a := newAccident(t, rand.New(rand.NewPCG(seed, 3)), pool, 1)
		if a.endsInInnerTail(t, a.damaged) {
			continue
		}
		var out bytes.Buffer
		s, err := Salvage(t.Context(), &out, copyOf(a.damaged), PassOptions{})
		data := a.content.sections[0]
		switch {
		case errors.Is(err, ErrForeign):
		case err != nil || (s.Damage.Count == 0) != bytes.Equal(a.damaged, a.original):
			t.Fatalf("seed %d: got %+v and %v", seed, s, err)
		case !bytes.Equal(withoutDoubtful(out.Bytes(), s), withoutDoubtful(data, s)):
			t.Fatalf("seed %d: wrong bytes were not doubted: %+v", seed, s)
		case !s.Unsized && out.Len() != len(data):
			t.Fatalf("seed %d: wrote %d bytes of %d, and said %+v", seed, out.Len(), len(data), s)
		}
	}
}
