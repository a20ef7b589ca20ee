package envelope

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func copyOf(file []byte) Copy { return Copy{Reader: bytes.NewReader(file), Size: int64(len(file))} }

// repairCopies repairs into memory.
func repairCopies(t testing.TB, identity Identity, copies ...Copy) ([]byte, Repaired, error) {
	var w *Writer
	repaired, err := repairInto(t.Context(), copies, RepairOptions{Identity: identity}, func(options Options) (*Writer, error) {
		w = NewWriter(nil, options)
		return w, nil
	})
	if err != nil {
		return nil, repaired, err
	}
	return w.Bytes(), repaired, nil
}

// repairAs repairs files into the envelope of the given identity.
func repairAs(t testing.TB, identity Identity, files ...[]byte) ([]byte, Repaired, error) {
	var copies []Copy
	for _, file := range files {
		copies = append(copies, copyOf(file))
	}
	return repairCopies(t, identity, copies...)
}

func repairBytes(t testing.TB, files ...[]byte) ([]byte, Repaired, error) {
	return repairAs(t, Identity{}, files...)
}

// wantRepair requires that the files give want, with no identity passed.
func wantRepair(t *testing.T, want []byte, files ...[]byte) {
	t.Helper()
	if got, _, err := repairBytes(t, files...); !bytes.Equal(got, want) {
		t.Errorf("got %d bytes that are not the original, and the error %v", len(got), err)
	}
}

// wantRepairOnlyByIdentity requires that the files give want if its identity is passed,
// and are otherwise refused for lack of it, with the given error.
func wantRepairOnlyByIdentity(t *testing.T, want []byte, refusal error, files ...[]byte) {
	t.Helper()
	if _, _, err := repairBytes(t, files...); !errors.Is(err, refusal) || !errors.Is(err, ErrNeedsIdentity) {
		t.Errorf("without the identity, got the error %v", err)
	}
	if got, _, err := repairAs(t, mustOpen(t, want).Identity(), files...); !bytes.Equal(got, want) {
		t.Errorf("with the identity, got %d bytes that are not the original, and the error %v", len(got), err)
	}
}

// sealBytes returns the envelope of one section, with an identity.
func sealBytes(t testing.TB, data []byte) []byte { return content{sections: [][]byte{data}}.seal(t) }

// cutOff returns file without its last n bytes.
func cutOff(file []byte, n int) []byte { return file[:len(file)-n] }

// zeroed returns file with zeros in the cut.
func zeroed(file []byte, c cut) []byte {
	file = bytes.Clone(file)
	clear(file[c.from:c.to])
	return file
}

// spoiled returns file with the bytes in the cuts overwritten.
func spoiled(file []byte, cuts ...cut) []byte {
	file = bytes.Clone(file)
	for _, c := range cuts {
		for i := c.from; i < c.to; i++ {
			file[i] ^= byte(i*i)>>1 | 0x81
		}
	}
	return file
}

func TestEveryFlippedBitIsRepairedButAGuessNeedsTheIdentity(t *testing.T) {
	forEachIdentityOption(t, small, func(t *testing.T, c content) {
		want := c.seal(t)
		for bit := int64(0); bit < 8*int64(len(want)); bit += int64(scaled(13, 1)) {
			got, repaired, err := repairBytes(t, flipped(want, bit))
			at := bit / 8
			isGuess := isUnderCRCInSmall(at, int64(len(want)-len(magic)))
			if c.noIdentity && isGuess {
				if !errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), "no identity") {
					t.Fatalf("bit %d: got %v", bit, err)
				}
				continue
			}
			if !bytes.Equal(got, want) || len(repaired.Mends) != 1 {
				t.Fatalf("bit %d: got %+v and %v", bit, repaired, err)
			}
			if m := repaired.Mends[0]; at < m.Offset || at >= m.Offset+m.Length {
				t.Fatalf("bit %d: the mend is %+v", bit, m)
			}
		}
	})
}

func TestRepairSaysWhatItTookFromWhere(t *testing.T) {
	want := content{sections: [][]byte{random(1, 5*BlockSize+10)}}.seal(t)
	block := func(i int) int { return alignment + i*BlockSize }
	trailer, footer := block(5)+alignment, len(want)-footerSize
	first := spoiled(want, cut{0, 20}, cut{block(1), block(4)}, cut{trailer - 5, trailer + 9})
	first[block(4)+7] ^= 4
	second := spoiled(want, cut{block(3), block(5)}, cut{footer, len(want)})
	third := want[:block(4)]

	got, repaired, err := repairBytes(t, first, second, third)
	must(t, err)
	mends := []Mend{
		{"header", 0, alignment, -1, -1},
		{"section 0", int64(block(1)), 2 * BlockSize, 1, -1},
		{"section 0", int64(block(3)), BlockSize, 2, -1},
		{"section 0", int64(block(4)), BlockSize, 0, 8*int64(block(4)+7) + 2},
		{"padding", int64(block(5) + 10), alignment - 10, -1, -1},
		{"trailer", int64(trailer), int64(footer - trailer), 1, -1},
	}
	if !bytes.Equal(got, want) || !reflect.DeepEqual(repaired, Repaired{Receipt: mustOpen(t, want).Receipt(), Mends: mends}) {
		t.Errorf("got %+v", repaired)
	}
}

func TestTheIdentityVouchesForATailThatIsRebuilt(t *testing.T) {
	want := content{kind: "k", sections: [][]byte{random(1, 4*BlockSize), {1}}}.seal(t)
	footer := len(want) - footerSize
	for name, file := range map[string][]byte{
		"no footer":                    want[:footer],
		"half a footer":                want[:footer+9],
		"a wrong footer":               spoiled(want, cut{footer, len(want)}),
		"a wrong table":                spoiled(want, cut{footer - 32 - 12, footer - 32}),
		"a flipped bit, and no footer": flipped(want, 8*BlockSize)[:footer],
	} {
		t.Run(name, func(t *testing.T) { wantRepair(t, want, file) })
	}
}

func TestAGivenIdentityConfirmsWhatIsLeftOfATail(t *testing.T) {
	want := content{kind: "k", sections: [][]byte{random(1, 4*BlockSize), {1}}}.seal(t)
	footer := len(want) - footerSize
	const table = 5 * 4
	for lost := 1; lost <= int(identitySize)+table; lost += scaled(17, 1) {
		wantRepairOnlyByIdentity(t, want, ErrDamaged, want[:footer-lost])
	}
	wantRepairOnlyByIdentity(t, want, ErrDamaged, spoiled(want, cut{footer - 9, footer}))

	_, _, err := repairAs(t, Identity{1}, cutOff(want, 40))
	if !errors.Is(err, ErrDamaged) || errors.Is(err, ErrNeedsIdentity) {
		t.Errorf("with a wrong identity, got %v", err)
	}
}

func TestAGivenIdentityDoesNotOverruleAnIntactTail(t *testing.T) {
	v1, v2 := sealBytes(t, []byte("one")), sealBytes(t, []byte("two"))
	bare := content{sections: [][]byte{[]byte("one")}, noIdentity: true}.seal(t)
	for _, files := range [][][]byte{{v2}, {v2, v1}, {v2, cutOff(v1, footerSize)}, {bare}} {
		_, _, err := repairAs(t, mustOpen(t, v1).Identity(), files...)
		wantError(t, err, ErrOtherContent)
	}
}

func TestADamagedCRCThatNamesARightBitDoesNotStopARepair(t *testing.T) {
	data := random(1, 2*BlockSize)
	want := sealBytes(t, data)
	file := bytes.Clone(want)
	table := file[alignment+len(data)+12:]
	le.PutUint32(table, plainCRC(flipped(data[:BlockSize], 77)))
	le.PutUint32(table[4:], 12345)
	wantRepair(t, want, file)
}

func TestBytesAfterTheFooterAreDroppedOnlyByIdentity(t *testing.T) {
	want := sealBytes(t, random(1, 2*BlockSize))
	for _, extra := range [][]byte{{0}, make([]byte, tileSize+1), want, want[len(want)-4096:], want[len(want)-40:]} {
		file := slices.Concat(want, extra)
		wantRepairOnlyByIdentity(t, want, ErrDamaged, file)
		if _, repaired, _ := repairAs(t, mustOpen(t, want).Identity(), file); repaired.Dropped != int64(len(extra)) {
			t.Errorf("dropped %d bytes of %d", repaired.Dropped, len(extra))
		}
	}
}

func TestAnEnvelopeAtTheStartOfTheContentIsNotTakenForTheFile(t *testing.T) {
	inner := sealBytes(t, random(1, 1000))
	for _, rest := range [][]byte{nil, random(2, BlockSize), make([]byte, BlockSize)} {
		data := slices.Concat(inner[alignment:], rest)
		outer := sealBytes(t, data)
		file := outer[:mustOpen(t, outer).trailer.tailStart]
		for _, files := range [][][]byte{{file}, {file[:500], file}} {
			_, _, err := repairBytes(t, files...)
			wantError(t, err, ErrDamaged)
		}
		wantRepair(t, outer, file, outer)

		var out bytes.Buffer
		s, err := Salvage(t.Context(), &out, copyOf(file), PassOptions{})
		must(t, err)
		if !s.Unsized || !bytes.HasPrefix(out.Bytes(), data) {
			t.Errorf("salvaged %d bytes of %d, and said %+v", out.Len(), len(data), s)
		}
	}
}

func TestAWrongGuessIsRefutedByTheIdentity(t *testing.T) {
	// Another page with the same CRC, and a bit flipped, passes for the right one with a bit flipped.
	want := content{sections: [][]byte{selfChecking(1, BlockSize)}}.seal(t)
	file := bytes.Clone(want)
	copy(file[alignment:], selfChecking(2, BlockSize))
	file[alignment] ^= 1
	_, _, err := repairBytes(t, file)
	wantError(t, err, ErrDamaged)
}

func TestAWrongBlockWithTheRightCRCIsReplacedOrRefused(t *testing.T) {
	forEachIdentityOption(t, content{sections: [][]byte{selfChecking(1, BlockSize)}}, func(t *testing.T, c content) {
		want := c.seal(t)
		file := bytes.Clone(want)
		copy(file[alignment:], selfChecking(2, BlockSize))
		got, _, err := repairBytes(t, file, want)
		if c.noIdentity {
			wantError(t, err, ErrDamaged)
		} else if err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %v", err)
		}
	})
}

func TestCopiesThatEndInDifferentFootersAreRefused(t *testing.T) {
	data := random(1, 3*BlockSize)
	forEachIdentityOption(t, content{sections: [][]byte{data}}, func(t *testing.T, c content) {
		file := c.seal(t)
		c.sections = [][]byte{flipped(data, 9)}
		revised := c.seal(t)
		onlyFooter := spoiled(revised, cut{alignment + len(data), len(revised) - footerSize})
		for _, files := range [][][]byte{{file, revised}, {file, onlyFooter}, {onlyFooter, file}} {
			_, _, err := repairBytes(t, files...)
			wantError(t, err, ErrOtherContent)
		}
		if _, _, err := repairBytes(t, onlyFooter, cutOff(file, footerSize)); err == nil {
			t.Error("the trailer of another version was taken")
		}
	})
}

func TestAFileWithoutItsTailIsNotTurnedIntoAnotherVersion(t *testing.T) {
	data := slices.Concat(selfChecking(1, BlockSize), random(1, 100_000-BlockSize))
	v1 := sealBytes(t, data)
	withMetadata := content{metadata: []byte("v2"), sections: [][]byte{data}}.seal(t)
	for name, file := range map[string][]byte{
		"ten bytes changed":        cutOff(sealBytes(t, spoiled(data, cut{500, 510})), 200),
		"one bit changed":          cutOff(sealBytes(t, flipped(data, 9)), 200),
		"only its footer lost":     cutOff(sealBytes(t, flipped(data, 9)), footerSize),
		"a page with the same CRC": cutOff(sealBytes(t, slices.Concat(selfChecking(2, BlockSize), data[BlockSize:])), 200),
		"a byte longer":            sealBytes(t, append(bytes.Clone(data), 1))[:alignment+len(data)+1],
		"longer, after zeros":      cutOff(sealBytes(t, slices.Concat(data, make([]byte, tileSize), data)), 500),
		"other metadata":           cutOff(withMetadata, 70),
		"no envelope":              random(3, 1000),
		"no envelope, and short":   []byte("precious"),
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := repairBytes(t, file, v1)
			wantError(t, err, ErrOtherContent)
			wantError(t, err, ErrNeedsIdentity)
		})
	}
}

func TestAFileWithoutItsTailIsRepairedIfOnlyZerosChangeOrByIdentity(t *testing.T) {
	want := sealBytes(t, random(1, 3*BlockSize))
	const trailer = alignment + 3*BlockSize
	wantRepair(t, want, nil, want)
	wantRepair(t, want, cutOff(want, 200), want)
	wantRepair(t, want, cutOff(zeroed(want, cut{1000, 2 * BlockSize}), 200), want)
	wantRepair(t, want, cutOff(spoiled(want, cut{0, alignment}), 200), want)
	wantRepair(t, want, slices.Concat(want[:trailer], make([]byte, BlockSize)), want)

	damagedBlock := spoiled(want, cut{100, 200})
	wantRepairOnlyByIdentity(t, want, ErrOtherContent, cutOff(damagedBlock, 200), want)
	wantRepairOnlyByIdentity(t, want, ErrOtherContent, spoiled(want, cut{trailer, len(want)}), want)
}

func TestARepairSaysWhenNothingShowsTheVersion(t *testing.T) {
	whole := sealBytes(t, random(1, 3*BlockSize))
	for name, test := range map[string]struct {
		file    []byte
		given   Identity
		unknown bool
	}{
		"no tail":                    {cutOff(whole, 200), Identity{}, true},
		"half an identity":           {cutOff(whole, footerSize+16), Identity{}, true},
		"no tail, but it is given":   {cutOff(whole, 200), mustOpen(t, whole).Identity(), false},
		"no footer, but its trailer": {cutOff(whole, footerSize), Identity{}, false},
		"a bad block":                {spoiled(whole, cut{100, 200}), Identity{}, false},
	} {
		_, repaired, err := repairAs(t, test.given, test.file, whole)
		if err != nil || repaired.VersionUnknown != test.unknown {
			t.Errorf("%s: got %+v and %v", name, repaired, err)
		}
	}
}

func TestAFurtherCopyWithBytesAddedLendsItsTrailerOnlyByIdentity(t *testing.T) {
	want := sealBytes(t, random(1, 2*BlockSize))
	wantRepairOnlyByIdentity(t, want, ErrDamaged, want[:5000], slices.Concat(want, []byte("\n")))
}

func TestATrailerOrAFooterAloneSaysWhichVersionAFileIs(t *testing.T) {
	const trailer = alignment + 3*BlockSize
	forEachIdentityOption(t, content{sections: [][]byte{random(1, 3*BlockSize)}}, func(t *testing.T, c content) {
		want := c.seal(t)
		footer := len(want) - footerSize
		file := spoiled(want, cut{100, 2 * BlockSize})
		wantRepair(t, want, file[:footer], want)
		wantRepair(t, want, spoiled(file, cut{footer, len(want)}), want)
		wantRepair(t, want, spoiled(file, cut{trailer, footer}), want)
		wantRepair(t, want, spoiled(file, cut{trailer, footer}), want[:footer])
	})
}

func TestRepairReplacesTheDamagedFileOnlyOnRequestAndOnlyIfItSucceeds(t *testing.T) {
	want := small.seal(t)
	name := tempName(t)
	for _, test := range []struct {
		file    []byte
		replace bool
		err     error
	}{
		{spoiled(want, cut{0, 9}), false, fs.ErrExist},
		{spoiled(want, cut{70, 80}), true, ErrDamaged},
		{spoiled(want, cut{0, 9}), true, nil},
	} {
		must(t, os.WriteFile(name, test.file, 0o600))
		_, err := Repair(t.Context(), name, []Copy{{Name: name}}, RepairOptions{Replace: test.replace})
		wantError(t, err, test.err)
		if err == nil {
			test.file = want
		}
		if got, err := os.ReadFile(name); err != nil || !bytes.Equal(got, test.file) {
			t.Errorf("%v: the file is wrong, with the error %v", test.err, err)
		}
	}
}

// FuzzRecovery holds the three ways of recovery to what Verify says.
func FuzzRecovery(f *testing.F) {
	one := content{kind: "k", sections: [][]byte{pattern(70)}}.seal(f)
	f.Add(one, one[:200])
	f.Add(one[:len(one)-footerSize], []byte{})
	f.Add(small.seal(f)[1:], golden["v1-no-identity.env"].seal(f))
	f.Fuzz(func(t *testing.T, file, other []byte) {
		intact := openAndVerify(t, file) == nil
		list, err := ListDamage(t.Context(), copyOf(file), PassOptions{})
		if intact != (err == nil && list.Count == 0) {
			t.Fatalf("intact is %t, but the list is %v with the error %v", intact, list, err)
		}
		var out bytes.Buffer
		if salvaged, err := Salvage(t.Context(), &out, copyOf(file), PassOptions{}); err == nil && salvaged.Size != int64(out.Len()) {
			t.Fatalf("wrote %d bytes, and said %d", out.Len(), salvaged.Size)
		}
		if _, _, err := repairBytes(t, file); intact && err != nil {
			t.Fatalf("an intact file is refused: %v", err)
		}
		for _, files := range [][][]byte{{file}, {file, other}} {
			got, _, err := repairBytes(t, files...)
			if err != nil {
				continue
			}
			must(t, openAndVerify(t, got))
			if intact && !bytes.Equal(got, file) {
				t.Fatal("an intact file was changed")
			}
		}
	})
}
