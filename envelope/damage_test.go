package envelope

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"
)

func forEachIdentityOption(t *testing.T, c content, test func(*testing.T, content)) {
	t.Run("identity", func(t *testing.T) { test(t, c) })
	c.noIdentity = true
	t.Run("no identity", func(t *testing.T) { test(t, c) })
}

func damageIn(t *testing.T, err error) *DamageError {
	t.Helper()
	var damage *DamageError
	if !errors.As(err, &damage) || !errors.Is(err, ErrDamaged) {
		t.Fatalf("got %v, want damage", err)
	}
	return damage
}

var small = content{kind: "small", metadata: []byte("meta"), sections: [][]byte{pattern(70), nil, pattern(3)}}

// isUnderCRCInSmall reports whether a byte of the envelope of small is in a block, or
// in its tail before the offset end.
func isUnderCRCInSmall(at, end int64) bool {
	within := func(from, to int64) bool { return from <= at && at < to }
	return within(64, 64+70) || within(192, 192+3) || within(256, end)
}

func TestEveryFlippedBitIsCaughtAndNamedIfACRCCoversIt(t *testing.T) {
	forEachIdentityOption(t, small, func(t *testing.T, c content) {
		file := c.seal(t)
		for bit := range int64(8 * len(file)) {
			want := int64(noBit)
			if isUnderCRCInSmall(bit/8, int64(len(file)-footerSize+footerCovered)) {
				want = bit
			}
			if damage := damageIn(t, openAndVerify(t, flipped(file, bit))); damage.Bit != want {
				t.Fatalf("bit %d: %v", bit, damage)
			}
		}
	})
}

func TestEveryTruncationAndAdditionIsCaught(t *testing.T) {
	// One truncation of this ends in the footer of the envelope inside it.
	nested := content{sections: [][]byte{small.seal(t)}}
	forEachIdentityOption(t, nested, func(t *testing.T, c content) {
		file := c.seal(t)
		for n := range len(file) {
			want := ErrDamaged
			if n < len(magic) {
				want = ErrForeign
			}
			wantError(t, openAndVerify(t, file[:n]), want)
		}
		for _, extra := range [][]byte{{0}, make([]byte, 64), file[len(file)-footerSize:], file} {
			wantError(t, openAndVerify(t, slices.Concat(file, extra)), ErrDamaged)
			wantError(t, openAndVerify(t, slices.Concat(extra, file)), ErrDamaged)
		}
	})
}

func TestWrongBlocksAreCaughtAndNeverHandedOut(t *testing.T) {
	const start = 128 // of section 1
	data := random(1, 3*BlockSize)
	block := func(file []byte, i int) []byte { return file[start+i*BlockSize:][:BlockSize] }
	other := content{sections: [][]byte{{1}, random(2, len(data))}}.seal(t)
	for name, spoil := range map[string]func([]byte){
		"zeroed":  func(file []byte) { clear(block(file, 1)) },
		"foreign": func(file []byte) { copy(block(file, 1), block(other, 1)) },
		"swapped": func(file []byte) {
			copy(block(file, 1), block(file, 2))
			copy(block(file, 2), data[BlockSize:])
		},
	} {
		file := content{sections: [][]byte{{1}, data}, noIdentity: true}.seal(t)
		spoil(file)
		t.Run(name, func(t *testing.T) {
			forEachSource(t, file, func(t *testing.T, r *Reader) {
				p := make([]byte, BlockSize+1)
				_, errRead := r.Section(1).ReadAt(p, 0)
				var out bytes.Buffer
				for _, err := range []error{errRead, r.Verify(t.Context()), r.Extract(t.Context(), &out)} {
					got := *damageIn(t, err)
					want := DamageError{
						Path: r.Name(), Section: 1, Offset: start + BlockSize, Length: BlockSize, Reason: "bad block 1 of section 1", Bit: -1,
						Stored: plainCRC(data[BlockSize:][:BlockSize]), Computed: plainCRC(block(file, 1)),
					}
					if got != want {
						t.Errorf("got %#v, want %#v", got, want)
					}
				}
				if p[BlockSize] != 0 || out.Len() > 1+BlockSize {
					t.Error("bytes of the damaged block were handed out")
				}
				if _, err := r.Section(1).ReadAt(p[:BlockSize], 0); err != nil || !bytes.Equal(p[:BlockSize], data[:BlockSize]) {
					t.Errorf("the intact block cannot be read: %v", err)
				}
			})
		})
	}
}

func TestVerifyReportsTheFirstOfSeveralDamagedBlocks(t *testing.T) {
	file := content{sections: [][]byte{make([]byte, 3*tileSize)}, noIdentity: true}.seal(t)
	for _, at := range []int{tileSize - 1, tileSize, 2 * tileSize} {
		file[alignment+at] = 1
	}
	if got := damageIn(t, openAndVerify(t, file)); got.Bit != 8*(alignment+tileSize-1) {
		t.Error(got)
	}
}

// Pages that end in their own CRC all have the same CRC, so only the identity tells them apart.
func TestTheIdentityCatchesWhatTheCRCsCannot(t *testing.T) {
	page := func(seed byte) []byte { return selfChecking(seed, BlockSize) }
	file := content{sections: [][]byte{slices.Concat(page(1), page(2))}}.seal(t)
	copy(file[alignment:], slices.Concat(page(2), page(1)))
	r := mustOpen(t, file)
	wantError(t, r.Verify(t.Context()), ErrDamaged)
	wantError(t, r.Extract(t.Context(), io.Discard), ErrDamaged)
}

func TestEveryReadSeesAPageWithItsOwnCRCThatSpansBlocks(t *testing.T) {
	file := content{sections: [][]byte{selfChecking(1, 2*BlockSize)}, noIdentity: true}.seal(t)
	forEachVictim(t, file, func(t *testing.T, v victim) {
		p := make([]byte, 2*BlockSize)
		must(t, Read(v.Section(0), p, 0, le))
		v.write(selfChecking(2, len(p)), alignment)
		_, errPass := v.NewPass(t.Context(), PassOptions{}).Section(0).ReadAt(p, 0)
		for _, err := range []error{Read(v.Section(0), p, 0, le), errPass, v.Verify(t.Context())} {
			wantError(t, err, ErrDamaged)
		}
	})
}

func TestFlippedBitFindsEveryBitAndNoneOutside(t *testing.T) {
	for _, n := range []int{1, bitStride - 1, bitStride, 2*bitStride + 1} {
		p := make([]byte, n+1)
		for bit := range int64(8 * len(p)) {
			got, ok := flippedBit(plainCRC(flipped(p, bit))^plainCRC(p), int64(n))
			inside := bit >= 8 // p has a byte before the n
			found := ok && got == bit-8
			if ok != inside || found != inside {
				t.Fatalf("bit %d of %d bytes: got %d and %t", bit-8, n, got, ok)
			}
		}
	}
}
