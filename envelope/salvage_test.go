package envelope

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// withoutDoubtful returns as much of p as was salvaged, with zeros in the doubtful ranges.
func withoutDoubtful(p []byte, s Salvaged) []byte {
	p = append(bytes.Clone(p), make([]byte, s.Size)...)[:s.Size]
	for _, r := range s.Doubtful {
		clear(p[r.Offset:][:r.Length])
	}
	return p
}

func placesOf(list DamageList) (places []cut) {
	for _, e := range list.Places {
		places = append(places, cut{int(e.Offset), int(e.Offset + e.Length)})
	}
	return places
}

func TestAllDamageIsListedEvenIfTheFileDoesNotOpen(t *testing.T) {
	file := content{sections: [][]byte{random(1, 6*BlockSize+1), pattern(10)}}.seal(t)
	block := func(i int) int { return alignment + i*BlockSize }
	trailer, footer := block(6)+2*alignment, len(file)-footerSize
	bad := spoiled(file, cut{20, 23}, cut{block(1) + 5, block(3) + 5}, cut{block(6) + 9, block(6) + 10})
	bad[block(4)] ^= 1
	bad[trailer+5] ^= 2
	bad[len(bad)-1]++
	list, err := ListDamage(t.Context(), copyOf(append(bad, 0, 0)), PassOptions{})
	must(t, err)
	want := []cut{
		{0, alignment}, {block(1), block(4)}, {block(4), block(5)}, {block(6) + 1, block(6) + alignment},
		{trailer, footer}, {footer, len(file)}, {len(file), len(file) + 2},
	}
	// With bytes added, only its description leads to the trailer, so that must be whole.
	if list.Count != 2 || !strings.Contains(list.Places[1].Error(), "no block can be checked") {
		t.Errorf("got %v", list.Places)
	}
	bad[trailer+5] ^= 2
	bad[footer-40] ^= 2
	list, err = ListDamage(t.Context(), copyOf(append(bad, 0, 0)), PassOptions{})
	must(t, err)
	if !slices.Equal(placesOf(list), want) || list.Count != int64(len(want)) {
		t.Fatalf("got %v, want %v", placesOf(list), want)
	}
	if got := list.Places[1].Error(); got != "damaged envelope: 3 bad blocks of section 0 at byte 16448" {
		t.Error(got)
	}
	if list.Places[2].Bit != 8*int64(block(4)) || list.Places[4].Bit != 8*int64(footer-40)+1 {
		t.Errorf("the bits are not named in %v", list.Places)
	}
}

func TestTheListIsCutShortButNotTheCountOrTheDoubtfulRanges(t *testing.T) {
	const places = MaxListed + 3
	file := content{sections: [][]byte{make([]byte, 2*places*BlockSize)}, noIdentity: true}.seal(t)
	for i := range places {
		file[alignment+2*i*BlockSize] = 3
	}
	s, err := Salvage(t.Context(), io.Discard, copyOf(file), PassOptions{})
	must(t, err)
	if len(s.Damage.Places) != MaxListed || s.Damage.Count != places || len(s.Doubtful) != places {
		t.Errorf("%d places of %d, and %d ranges", len(s.Damage.Places), s.Damage.Count, len(s.Doubtful))
	}
}

func TestSalvageKeepsEveryByteInItsPlaceAndDoubtsTheRightOnes(t *testing.T) {
	data := slices.Concat(selfChecking(1, BlockSize), random(2, 2*BlockSize+10))
	file := content{sections: [][]byte{data}}.seal(t)
	size := int64(len(data))
	trailer, footer := 3*BlockSize+2*alignment, len(file)-footerSize
	for name, test := range map[string]struct {
		file     []byte
		size     int64
		doubtful []Range
	}{
		"intact":                 {file, size, nil},
		"two blocks":             {spoiled(file, cut{2 * BlockSize, 3 * BlockSize}), size, []Range{{BlockSize, 2 * BlockSize}}},
		"magic and padding":      {spoiled(file, cut{0, 64}, cut{trailer - 3, trailer}), size, nil},
		"no footer":              {file[:footer], size, nil},
		"a wrong table":          {spoiled(file, cut{trailer + 12, trailer + 20}), size, nil},
		"half a table":           {file[:trailer+20], size, []Range{{2 * BlockSize, BlockSize + 10}}},
		"no trailer":             {file[:2*BlockSize], 2*BlockSize - 64, []Range{{0, 2*BlockSize - 64}}},
		"only a footer":          {spoiled(file, cut{trailer, footer}), size + 54, []Range{{0, size + 54}}},
		"only the identity sees": {slices.Concat(header, selfChecking(3, BlockSize), file[alignment+BlockSize:]), size, []Range{{0, size}}},
	} {
		var out bytes.Buffer
		s, err := Salvage(t.Context(), &out, copyOf(test.file), PassOptions{})
		must(t, err)
		if s.Size != test.size || !slices.Equal(s.Doubtful, test.doubtful) || (s.Damage.Count == 0) != (name == "intact") {
			t.Errorf("%s: got %+v", name, s)
		}
		if !bytes.Equal(out.Bytes(), test.file[alignment:][:test.size]) {
			t.Errorf("%s: wrote other bytes", name)
		}
	}
	if _, err := Salvage(t.Context(), io.Discard, copyOf(small.seal(t)), PassOptions{}); err == nil || !strings.Contains(err.Error(), "3 sections") {
		t.Errorf("got %v", err)
	}
	_, err := Salvage(t.Context(), io.Discard, copyOf(data), PassOptions{})
	wantError(t, err, ErrForeign)
}

func TestContentThatStartsAsAnEmptyEnvelopesTrailerIsNotTakenForOne(t *testing.T) {
	empty := description{lengths: []int64{0}, metadata: random(1, 5000)}
	data := append(empty.append(nil), random(2, BlockSize)...)
	for _, size := range []int{12, 3000, empty.storedSize() + 40} {
		var out bytes.Buffer
		s, err := Salvage(t.Context(), &out, copyOf(slices.Concat(header, data[:size])), PassOptions{})
		if err != nil || s.Whole() || !bytes.Equal(out.Bytes(), data[:size]) {
			t.Errorf("cut to %d bytes: got %d, %+v and %v", size, out.Len(), s, err)
		}
	}

	file := content{sections: [][]byte{nil}}.seal(t)
	if s, err := Salvage(t.Context(), io.Discard, copyOf(file[:len(file)-footerSize]), PassOptions{}); err != nil || !s.Whole() {
		t.Errorf("a real one, which its identity confirms: got %+v and %v", s, err)
	}
}

func TestALengthThatNothingConfirmsIsReportedAsUnknown(t *testing.T) {
	forEachIdentityOption(t, content{sections: [][]byte{random(1, BlockSize+10)}}, func(t *testing.T, c content) {
		file := c.seal(t)
		length := mustOpen(t, file).trailer.tailStart + 4
		file[length] += 3 // two bits, and still within the padding
		for _, file := range [][]byte{file, cutOff(file, footerSize)} {
			s, err := Salvage(t.Context(), io.Discard, copyOf(file), PassOptions{})
			if err != nil || !s.Unsized {
				t.Errorf("got %+v and %v", s, err)
			}
		}
	})
}

func TestOnlyAProvenTailThatEndsTheFileRulesOutASalvage(t *testing.T) {
	inner := small.seal(t) // of three sections
	data := slices.Concat(inner[alignment:], random(1, 1000))
	miscounted := sealBytes(t, random(1, 1000))[:alignment+1024+12]
	miscounted[alignment+1024] = 2
	for _, file := range [][]byte{slices.Concat(header, data), append(miscounted, make([]byte, 8)...)} {
		var out bytes.Buffer
		s, err := Salvage(t.Context(), &out, copyOf(file), PassOptions{})
		if err != nil || !s.Unsized || !bytes.Equal(out.Bytes(), file[alignment:]) {
			t.Errorf("got %d bytes, %+v and %v", out.Len(), s, err)
		}
	}
}

func TestSwappedPagesAreNeverWholeHoweverMuchOfTheTailIsLost(t *testing.T) {
	page := func(seed byte) []byte { return selfChecking(seed, BlockSize) }
	file := sealBytes(t, slices.Concat(page(1), page(2)))
	copy(file[alignment:], page(2))
	for lost := 0; lost < 100; lost += scaled(8, 1) {
		s, err := Salvage(t.Context(), io.Discard, copyOf(cutOff(file, lost)), PassOptions{})
		if err != nil || s.Whole() {
			t.Fatalf("with %d bytes lost: got %+v and %v", lost, s, err)
		}
		identityIsLeft := lost <= footerSize
		if identityIsLeft && !slices.Equal(s.Doubtful, []Range{{0, 2 * BlockSize}}) {
			t.Fatalf("with %d bytes lost, only %v is doubtful", lost, s.Doubtful)
		}
	}
}

func TestBlocksWhoseCRCsAreLostAreUncheckedAndNotBad(t *testing.T) {
	file := sealBytes(t, random(1, 5*BlockSize))
	afterTable := int(identitySize) + footerSize
	for lost, want := range map[int]int64{afterTable: 0, afterTable + 1: 1, afterTable + 4: 1, afterTable + 11: 3} {
		list, err := ListDamage(t.Context(), copyOf(cutOff(file, lost)), PassOptions{})
		must(t, err)
		if list.Unchecked != want || list.Count != 1 || list.Places[0].Section >= 0 {
			t.Errorf("with %d bytes lost: %d are unchecked, and the places are %v", lost, list.Unchecked, list.Places)
		}
	}

	list, err := ListDamage(t.Context(), copyOf(cutOff(flipped(file, 8*100), afterTable+8)), PassOptions{})
	must(t, err)
	if list.Unchecked != 2 || list.Count != 2 || list.Places[0].Bit != 8*100 {
		t.Errorf("with a bad block too: %d are unchecked, and the places are %v", list.Unchecked, list.Places)
	}
}

func TestASectorThatCannotBeReadIsDamageButOtherErrorsAreNot(t *testing.T) {
	data := slices.Concat(random(1, BlockSize), make([]byte, 2*BlockSize))
	file := content{sections: [][]byte{data}}.seal(t)
	const sector = BlockSize + 4096 // of zeros, so that only the error shows
	failure := error(syscall.EIO)
	disk := Copy{Size: int64(len(file)), Reader: &store{data: file, respond: func(p []byte, off int64) error {
		if off <= sector && sector < off+int64(len(p)) {
			return failure
		}
		return nil
	}}}
	var out bytes.Buffer
	s, err := Salvage(t.Context(), &out, disk, PassOptions{})
	if err != nil || !slices.Equal(s.Doubtful, []Range{{BlockSize, BlockSize}}) || !bytes.Equal(out.Bytes(), data) {
		t.Errorf("got %+v and %v", s, err)
	}
	if got, _, err := repairCopies(t, Identity{}, disk, copyOf(spoiled(file, cut{64, 99}))); err != nil || !bytes.Equal(got, file) {
		t.Errorf("the repair gave %v", err)
	}
	failure = io.ErrClosedPipe
	_, err = ListDamage(t.Context(), disk, PassOptions{})
	wantError(t, err, failure)
}
