package kafka

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

// batchesAt returns a batch of one record and 90 bytes for each offset.
func batchesAt(offsets ...int64) (segment []byte) {
	for _, offset := range offsets {
		segment = kafkatest.Append(segment, 2, offset, 1, 90)
	}
	return segment
}

// otherBatchesAt is batchesAt with other records.
func otherBatchesAt(offsets ...byte) (segment []byte) {
	for _, offset := range offsets {
		segment = append(segment, with(batchesAt(100+int64(offset)), lengthAt-1, offset)...)
	}
	return segment
}

// keptOffsets returns the first offsets of the batches that a salvage keeps.
func keptOffsets(t *testing.T, fsys fstest.MapFS, name string) []int64 {
	t.Helper()
	copied, _ := salvage(t, checkOne(t, fsys, name))
	return offsetsIn(copied)
}

func TestABatchBesideDamageNeedsSomethingThatBearsOutItsOffset(t *testing.T) {
	junk := bytes.Repeat([]byte{0xff}, 70)
	badCRC := func(offset int64) []byte { return with(batchesAt(offset), crcAt, 0, 0, 0, 0) }
	badOffset := func(offset int64) []byte { return with(batchesAt(offset), 0, 1) }
	entry := binary.BigEndian.AppendUint32([]byte{0, 0, 0, 15}, uint32(len(junk)))

	for what, c := range map[string]struct {
		segment, index []byte
		want           []int64
	}{
		"nothing":                     {segment: slices.Concat(junk, batchesAt(15), junk)},
		"only one batch on each side": {segment: slices.Concat(batchesAt(2, 4), junk, batchesAt(12, 14)), want: []int64{2, 14}},
		"the next batch":              {segment: slices.Concat(junk, batchesAt(15, 16), junk), want: []int64{15, 16}},
		"the segment's name":          {segment: slices.Concat(batchesAt(0), junk), want: []int64{0}},
		"the next segment's name":     {segment: slices.Concat(junk, batchesAt(99)), want: []int64{99}},
		"the index":                   {segment: slices.Concat(junk, batchesAt(15), junk), index: entry, want: []int64{15}},
		"a bad batch before it":       {segment: slices.Concat(badCRC(14), batchesAt(15), junk), want: []int64{15}},
		"a torn batch after it":       {segment: slices.Concat(junk, batchesAt(15, 16)[:100]), want: []int64{15}},
		"a count from before":         {segment: slices.Concat(batchesAt(0), badOffset(1), batchesAt(2), junk), want: []int64{0, 2}},
		"a count to after":            {segment: slices.Concat(junk, batchesAt(97), badOffset(98), batchesAt(99)), want: []int64{97, 99}},
		"headers that rise through":   {segment: slices.Concat(badCRC(10), batchesAt(15), badCRC(20)), want: []int64{15}},
		"headers that do not":         {segment: slices.Concat(badCRC(10), batchesAt(25), badCRC(20))},
	} {
		name := kafkatest.Name(0, ".log")
		fsys := fstest.MapFS{name: {Data: c.segment}, kafkatest.Name(0, ".index"): {Data: c.index}, kafkatest.Name(100, ".log"): {}}
		if got := keptOffsets(t, fsys, name); !slices.Equal(got, c.want) {
			t.Errorf("%s: kept %v, want %v", what, got, c.want)
		}
	}
}

func TestAWrongFirstOffsetDoesNotHideOldMessagesFromTheSearch(t *testing.T) {
	var segment []byte
	for offset := range int64(7) {
		segment = kafkatest.Append(segment, 1, offset, 1, 50)
	}
	segment[1] = 1
	clear(segment[150:200])
	if got := keptOffsets(t, fstest.MapFS{"f": {Data: segment}}, "f"); !slices.Equal(got, []int64{1, 2, 4, 5, 6}) {
		t.Errorf("kept %v", got)
	}
}

func TestADoubtfulBatchIsCountedAndIsNotBlamed(t *testing.T) {
	got := checkEveryWay(t, slices.Concat(batchesAt(0, 4), bytes.Repeat([]byte{0xff}, 70), batchesAt(8, 9)), 200)
	const want = "4 batches, 1 bad, offsets 0 to 9, clean at 430+0; magic is not 0, 1 or 2: 90+160 between 0 and 8"
	if brief(got) != want || got.DoubtfulBatches != 1 {
		t.Errorf("%d doubtful: %s", got.DoubtfulBatches, brief(got))
	}
}

func TestABatchInARecordsValueIsNotTakenForOneOfTheSegment(t *testing.T) {
	for name, value := range map[string][]byte{
		"the same offset":  batchesAt(10),
		"later offsets":    batchesAt(15, 16),
		"far offsets":      batchesAt(1000, 1001),
		"a whole log":      kafkatest.Segment(40, 90),
		"unassigned twice": batchesAt(0, 0),
	} {
		for _, after := range [][]int64{nil, {20, 21}} {
			intact := kafkatest.AppendRecord(batchesAt(8, 9), 10, 0, nil, value)
			end := len(intact)
			intact = append(intact, batchesAt(after...)...)
			for damage, segment := range map[string][]byte{
				"the CRC":    with(bytes.Clone(intact), 180+crcAt, 0, 0),
				"the length": with(bytes.Clone(intact), 180+lengthAt+1, 1),
				"the header": with(bytes.Clone(intact), 180, make([]byte, headerSize)...),
				"a tear":     intact[:end-1],
			} {
				want := int64(2)
				if len(segment) > end {
					want += 2
				}
				got := checkEveryWay(t, segment, 300)
				if got.Batches-got.BadBatches != want || got.Stretches != 1 || got.LostBytes != int64(min(end, len(segment))-180) {
					t.Errorf("%s in %s, with %v after: %s", damage, name, after, brief(got))
				}
			}
		}
	}
}

func TestBatchesWithinALengthThatIsBorneOutAreValues(t *testing.T) {
	for what, c := range map[string]struct{ inner, after []int64 }{
		"the next offset follows": {[]int64{11, 12, 13}, []int64{11, 12}},
		"a later one does":        {[]int64{15, 16}, []int64{20, 21}},
		"the file ends":           {[]int64{15, 16}, nil},
	} {
		value := append([]byte("a prefix"), batchesAt(c.inner...)...)
		segment := append(kafkatest.AppendRecord(batchesAt(8, 9), 10, 0, nil, value), batchesAt(c.after...)...)
		segment[180+crcAt] ^= 1
		got := keptOffsets(t, fstest.MapFS{"f": {Data: segment}}, "f")
		if want := append([]int64{8, 9}, c.after...); !slices.Equal(got, want) {
			t.Errorf("%s: kept %v, want %v", what, got, want)
		}
	}
}

func TestAWrongLengthThatEndsWhereABatchDoesCostsOnlyItsOwn(t *testing.T) {
	for _, count := range []int{11, 20} { // it claims all the rest, or some
		p := kafkatest.Segment(count, 256)
		p[2*256+lengthAt+2] ^= 8 // eight batches more
		p[2*256+100] ^= 1
		if r := checkEveryWay(t, p, 1000); r.Stretches != 1 || r.LostBytes != 256 {
			t.Errorf("of %d batches: %s", count, brief(r))
		}
	}
}

func TestAPageInTheWrongPlaceCostsOnlyThatPlace(t *testing.T) {
	for size, want := range map[int]Range{100: {163, 205}, 128: {128, 160}} {
		intact := kafkatest.Segment(400, size)
		for _, from := range []int{4096, 12288, 20480, 32768} {
			got := checkEveryWay(t, with(bytes.Clone(intact), 16384, intact[from:from+4096]...), 5000)
			if len(got.Damage) != 1 || got.Damage[0].Lost != want {
				t.Errorf("batches of %d bytes, from byte %d: %s", size, from, brief(got))
			}
		}
	}
}

func TestWhereOffsetsContradictEvidenceDecidesAndNotSize(t *testing.T) {
	junk := bytes.Repeat([]byte{0xff}, 90)
	badCRC := with(batchesAt(2), crcAt, 0, 0, 0, 0)
	foreign := otherBatchesAt(3, 4, 5, 6, 7, 8, 9) // the longest chain

	for what, c := range map[string]struct {
		segment []byte
		index   [][2]uint32 // each entry's offset, and the number of its batch
		want    []int64
	}{
		"nothing":          {segment: slices.Concat(junk, batchesAt(3, 4), junk, foreign, junk)},
		"both edges":       {segment: slices.Concat(batchesAt(0, 1, 2, 3), junk, foreign)},
		"the name":         {segment: slices.Concat(batchesAt(0, 1, 2, 3), junk, foreign, junk), want: []int64{0, 1, 2, 3}},
		"the file's end":   {segment: slices.Concat(junk, foreign, junk, batchesAt(8, 9)), want: []int64{8, 9}},
		"a kept neighbour": {segment: slices.Concat(batchesAt(0, 1), badCRC, batchesAt(3, 4), junk, foreign, junk), want: []int64{0, 1, 3, 4}},
		"the index": {
			segment: slices.Concat(junk, batchesAt(3, 4), junk, foreign),
			index:   [][2]uint32{{4, 2}},
			want:    []int64{3, 4},
		},
		"a follower's index, for the true chain": {
			segment: slices.Concat(junk, batchesAt(3, 4), junk, foreign, junk),
			index:   [][2]uint32{{4, 1}},
			want:    []int64{3, 4},
		},
		"a follower's index, against the other": {
			segment: slices.Concat(junk, foreign, junk, batchesAt(8, 9), junk),
			index:   [][2]uint32{{7, 8}},
			want:    []int64{8, 9},
		},
		"an index that lists both": {
			segment: slices.Concat(batchesAt(0, 1, 2, 3, 4, 5), otherBatchesAt(3, 4, 5, 6, 7, 8)),
			index:   [][2]uint32{{2, 2}, {4, 7}, {7, 10}},
			want:    []int64{0, 1, 2, 3, 4, 5, 7, 8},
		},
	} {
		var index []byte
		for _, entry := range c.index {
			index = binary.BigEndian.AppendUint32(index, entry[0])
			index = binary.BigEndian.AppendUint32(index, 90*entry[1])
		}
		name := kafkatest.Name(0, ".log")
		fsys := fstest.MapFS{name: {Data: c.segment}, kafkatest.Name(0, ".index"): {Data: index}}
		if got := keptOffsets(t, fsys, name); !slices.Equal(got, c.want) {
			t.Errorf("%s: kept %v, want %v", what, got, c.want)
		}
	}
}

func TestBatchesThatAreWrittenTwiceLoseNoOffset(t *testing.T) {
	got := keptOffsets(t, fstest.MapFS{"f": {Data: batchesAt(0, 1, 2, 3, 2, 3, 4, 5, 6)}}, "f")
	if !slices.Equal(got, []int64{0, 1, 2, 3, 4, 5, 6}) {
		t.Errorf("kept %v", got)
	}
}

func TestABatchThatIsHalfInADamagedSectorIsNotKept(t *testing.T) {
	// Batch 5 starts at byte 505 if each has 101 bytes. So the second sector has only the
	// last byte of its offset. With 100 bytes each, that sector starts just after its length.
	segment := func(first int64, size int) (p []byte) {
		for i := range int64(20) {
			p = kafkatest.Append(p, 2, first+60*i, 60, size)
		}
		return p
	}
	misplaced := func(size int) []byte {
		return with(segment(0, size), sectorSize, segment(1<<32+100, size)[sectorSize:2*sectorSize]...)
	}
	for what, c := range map[string]struct {
		segment []byte
		want    string
	}{
		"300 becomes 44":        {with(segment(0, 101), 0, make([]byte, sectorSize)...), ".log: byte 0: impossible batch length {0 360}"},
		"300 becomes 400":       {misplaced(101), ".log: byte 505: offset outside the segment's range {300 660}"},
		"300 has other records": {misplaced(100), ".log: byte 500: offset outside the segment's range {300 660}"},
		"only the next offset":  {with(segment(0, 100), 600, 1), ".log: byte 600: offset outside the segment's range {360 420}"},
		"a gap on each side":    {slices.Concat(segment(0, 101)[:505], segment(400, 101)[:101], segment(716, 101)), ""},
	} {
		name := kafkatest.Name(0, ".log")
		if got := findings(t, fstest.MapFS{name: {Data: c.segment}}, name); got != c.want {
			t.Errorf("%s: got %q, want %q", what, got, c.want)
		}
	}
}

func TestTheVerdictsHoldAcrossMoreExtentsThanTheJudgeKeeps(t *testing.T) {
	if testing.Short() {
		t.Skip("needs 50,000 batches")
	}
	// Each batch is a chain. One has too high an offset, in turn on each side of where the judge settles.
	var offsets []int64
	for i := range int64(3 * mostExtents) {
		offsets = append(offsets, 2*i)
	}
	intact := batchesAt(offsets...)
	for _, i := range []int{mostExtents/2 - 1, mostExtents / 2, mostExtents - 2, mostExtents - 1, mostExtents} {
		p := with(bytes.Clone(intact), 90*i+4, 1)
		got, err := CheckAt(t.Context(), bytes.NewReader(p), int64(len(p)))
		countsAreRight := got.Batches == 3*mostExtents && got.BadBatches <= 2 && got.Stretches == 1
		if err != nil || !countsAreRight || got.Damage[0].Position != int64(90*i) {
			t.Errorf("batch %d: %s, %v", i, brief(got), err)
		}
	}
}
