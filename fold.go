package crc32c

import "math/bits"

// This is how the portable kernel shortens long input without tables.
//
// x²⁰⁹ + x¹⁴⁴ + x⁵⁴ + x³⁹ + x¹⁴ + 1 is a multiple of the polynomial, and so are its 32nd
// and 64th powers. So a machine word has the same effect on the CRC as five copies of it,
// XORed into the words that lie 209 minus each of the lower exponents further on.
const (
	wordSize = bits.UintSize / 8

	window = 209  // the words that flow into the next one
	group  = 8    // words in an iteration
	block  = 1024 // words from one move of the window to the next

	// foldFrom is about where folding overtakes the braids on Zen 5: at 4 KiB in wasm,
	// 5.5 KiB on amd64 and 8 KiB on 386.
	foldFrom = 5500
)

// updateByFolding folds each word into later ones until only a window is left, and sums that.
func updateByFolding(crc uint32, p []byte) uint32 {
	var folded [window + block]uint
	folded[0] = uint(^crc) // flows into the first word alone
	for len(p) >= (window+group)*wordSize {
		groups := (len(p)/wordSize - window) / group
		n := min(groups*group, block)
		foldBlock(&folded, p, n)
		copy(folded[:window], folded[n:])
		p = p[n*wordSize:]
	}

	clear(folded[window : 2*window]) // the last words flow nowhere
	last := [window * wordSize]byte(p)
	for i := range window {
		word := last[i*wordSize : (i+1)*wordSize]
		before := (*[window + group]uint)(folded[i : i+window+group])
		storeWord(word, loadWord(word)^inflow(before, 0))
	}
	const zeroRegister = ^uint32(0) // as a checksum
	return updatePortable(updateLong(zeroRegister, last[:]), p[len(last):])
}

// foldBlock sets the n words after the window in folded to those of p plus their inflow.
// The loop's other conditions hold anyway, and spare it the checks on bounds.
func foldBlock(folded *[window + block]uint, p []byte, n int) {
	for i := 0; i < n && i <= block-group && len(p) > group*wordSize; i += group {
		at := (*[window + group]uint)(folded[i : i+window+group])
		at[window+0] = loadWord(p[0*wordSize:]) ^ inflow(at, 0)
		at[window+1] = loadWord(p[1*wordSize:]) ^ inflow(at, 1)
		at[window+2] = loadWord(p[2*wordSize:]) ^ inflow(at, 2)
		at[window+3] = loadWord(p[3*wordSize:]) ^ inflow(at, 3)
		at[window+4] = loadWord(p[4*wordSize:]) ^ inflow(at, 4)
		at[window+5] = loadWord(p[5*wordSize:]) ^ inflow(at, 5)
		at[window+6] = loadWord(p[6*wordSize:]) ^ inflow(at, 6)
		at[window+7] = loadWord(p[7*wordSize:]) ^ inflow(at, 7)
		p = p[group*wordSize:]
	}
}

// inflow returns what the window in front of words[window+i] adds to that word.
func inflow(words *[window + group]uint, i int) uint {
	return words[i+144] ^ words[i+54] ^ words[i+39] ^ words[i+14] ^ words[i]
}

func loadWord(p []byte) uint {
	if wordSize == 4 {
		return uint(le.Uint32(p))
	}
	return uint(le.Uint64(p))
}

func storeWord(p []byte, word uint) {
	if wordSize == 4 {
		le.PutUint32(p, uint32(word))
		return
	}
	le.PutUint64(p, uint64(word))
}
