package column

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// InfixSize is how many bytes of a key an [Infix] holds.
const InfixSize = 32

// An Infix is 32 bytes from within a key, with zeros for any that it lacks, as one big-endian
// number. Keys that are alike before those bytes, and whose infixes differ, are in the order
// of their infixes. Comparing them takes no branch.
type Infix [4]uint64

// infixMasks[n] keeps the first n bytes.
var infixMasks = func() (masks [InfixSize + 1]Infix) {
	for n := range masks {
		for k := range masks[n] {
			bytesKept := max(n-8*k, 0)
			masks[n][k] = ^(math.MaxUint64 >> (8 * bytesKept))
		}
	}
	return masks
}()

// LoadInfix fills x from byte skip of item k on, and returns the item's length.
func (b *Batch) LoadInfix(x *Infix, k, skip int) (length int) {
	start, end := b.Offset(k), b.Offset(k+1)
	from := start + skip
	var p *[InfixSize]byte
	if from+InfixSize <= cap(b.Data) { // the mask takes off what follows the item
		p = (*[InfixSize]byte)(b.Data[from : from+InfixSize])
	} else {
		p = new([InfixSize]byte)
		copy(p[:], b.Data[min(from, end):end])
	}
	mask := &infixMasks[min(max(end-from, 0), InfixSize)]
	x[0] = binary.BigEndian.Uint64(p[0:]) & mask[0]
	x[1] = binary.BigEndian.Uint64(p[8:]) & mask[1]
	x[2] = binary.BigEndian.Uint64(p[16:]) & mask[2]
	x[3] = binary.BigEndian.Uint64(p[24:]) & mask[3]
	return end - start
}

// Below returns 1 if x is less than y, and otherwise 0.
func (x *Infix) Below(y *Infix) int {
	_, borrow := bits.Sub64(x[3], y[3], 0)
	_, borrow = bits.Sub64(x[2], y[2], borrow)
	_, borrow = bits.Sub64(x[1], y[1], borrow)
	_, borrow = bits.Sub64(x[0], y[0], borrow)
	return int(borrow)
}

// Equal is == without a call.
func (x *Infix) Equal(y *Infix) bool { return (x[0]^y[0])|(x[1]^y[1])|(x[2]^y[2])|(x[3]^y[3]) == 0 }
