package kafka

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

// A trial is one segment of a partition, with random damage.
type trial struct {
	broker          kafkatest.Broker
	log             *kafkatest.Log
	name            string
	batches         []kafkatest.LogBatch
	intact, damaged []byte
}

// newTrial damages a segment in up to four places. A misplaced sector comes from another
// segment, or for every third seed from the same one. (In a compacted log, nothing would
// show which of the two copies is misplaced.)
func newTrial(seed uint64) *trial {
	random := rand.New(rand.NewPCG(seed, 1))
	broker := kafkatest.Broker{
		Start: []int64{0, 1 << 40}[random.IntN(2)], Segments: 3, Batches: 60, Magic: byte(min(random.IntN(10), 2)),
		Records: 1 + random.IntN(40), Size: 128 << random.IntN(2), Varied: random.IntN(2) == 0,
		Compacted: random.IntN(4) == 0, IndexBytes: 500,
	}
	log := broker.Write(seed)
	i := random.IntN(len(log.Segments))
	tr := &trial{broker: broker, log: log, name: log.Segments[i].Path(".log"), batches: log.Segments[i].Batches}
	tr.intact = log.MapFS[tr.name].Data

	elsewhere := log.MapFS[log.Segments[(i+1)%3].Path(".log")].Data
	if seed%3 == 2 && !broker.Compacted {
		elsewhere = tr.intact
	}
	tr.damaged = bytes.Clone(tr.intact)
	for range 1 + random.IntN(4) {
		tr.spoil(random, elsewhere)
	}
	log.Set(tr.name, tr.damaged)
	return tr
}

// spoil does one piece of random damage.
func (tr *trial) spoil(random *rand.Rand, elsewhere []byte) {
	p := tr.damaged
	if len(p) == 0 {
		return
	}
	at := random.IntN(len(p))
	sectorStart := at - at%sectorSize
	sector := p[sectorStart:min(sectorStart+sectorSize, len(p))]
	switch random.IntN(8) {
	case 0, 1:
		p[at] ^= 1 << random.IntN(8)
	case 2, 3: // what no CRC covers
		at = int(tr.batches[random.IntN(len(tr.batches))].Start) + random.IntN(crcAt)
		if at < len(p) {
			p[at] ^= 1 << random.IntN(8)
		}
	case 4:
		clear(sector)
	case 5:
		for i := range sector {
			sector[i] = byte(random.Uint32())
		}
	case 6:
		from := random.IntN(len(elsewhere))
		copy(sector, elsewhere[from-from%sectorSize:])
	case 7:
		tr.damaged = p[:len(p)-min(at, random.IntN(1000))]
	}
}

// sameRecords reports whether two batches are the same but for their offsets and leader epochs.
func sameRecords(a, b []byte) bool {
	return bytes.Equal(a[lengthAt:lengthEnd], b[lengthAt:lengthEnd]) && bytes.Equal(a[magicAt:], b[magicAt:])
}

// survives reports whether batch i is there, unharmed and in its place.
func (tr *trial) survives(i int) bool {
	if i < 0 || i >= len(tr.batches) || tr.batches[i].End > int64(len(tr.damaged)) {
		return false
	}
	b := tr.batches[i]
	now := tr.damaged[b.Start:b.End]
	return int64At(now, offsetAt) == b.First && sameRecords(now, tr.intact[b.Start:b.End]) && Verify(now) == nil
}

// mayBeGivenUp reports whether the rules let a salvage leave out batch i, which survives.
// It must lie beside damage, with no surviving neighbour that bears out its offset.
func (tr *trial) mayBeGivenUp(i int) bool {
	b := tr.batches[i]
	afterDamage := i > 0 && !tr.survives(i-1)
	beforeDamage := i+1 < len(tr.batches) && !tr.survives(i+1)
	besideDamage := afterDamage || beforeDamage
	continuesPrevious := tr.survives(i-1) && tr.batches[i-1].Last+1 == b.First
	leadsUpToNext := tr.survives(i+1) && b.Last+1 == tr.batches[i+1].First
	mayBeSpliced := sectorSize-b.Start%sectorSize <= crcAt
	borneOutFromBefore := continuesPrevious && !mayBeSpliced
	return besideDamage && !leadsUpToNext && !borneOutFromBefore
}

// identify returns which of the segment's batches are in a copy under their own offsets, and
// how many others it has.
func (tr *trial) identify(copied []byte) (found []bool, others int) {
	found = make([]bool, len(tr.batches))
	for s := NewScanner(bytes.NewReader(copied)); s.Scan(); {
		got := copied[s.Batch().Position:s.Position()]
		i := slices.IndexFunc(tr.batches, func(b kafkatest.LogBatch) bool {
			return b.First == s.Batch().Offset && sameRecords(got, tr.intact[b.Start:b.End])
		})
		if i >= 0 {
			found[i] = true
		} else {
			others++
		}
	}
	return found, others
}

// hiddenOffsets counts the batches with a wrong offset that nothing can show, as it falls
// into a gap that compaction has left beside them.
func (tr *trial) hiddenOffsets() (count int) {
	for i, b := range tr.batches {
		if !tr.broker.Compacted || b.End > int64(len(tr.damaged)) {
			break
		}
		first := int64At(tr.damaged[b.Start:], offsetAt)
		abovePrevious := i == 0 || first > tr.batches[i-1].Last
		belowNext := i+1 == len(tr.batches) || first+b.Last-b.First < tr.batches[i+1].First
		if first != b.First && abovePrevious && belowNext {
			count++
		}
	}
	return count
}

func TestASalvageKeepsWhatTheRulesSayAndReportsTheRest(t *testing.T) {
	rounds := uint64(3000)
	if testing.Short() {
		rounds = 30
	}
	seeds := []uint64{
		41,    // two misplaced sectors meet
		4297,  // a wrong length ends where another bad batch does
		12629, // a sector of zeros and a misplaced one meet within an offset
		13756, // the last batch but one has the offset of the last
		15571, // one batch has a wrong CRC, and a wrong length that ends where a later batch does
		26089, // so has the cut batch at the end of a misplaced sector
		83940, // the bytes before good batches happen to be their length, up to the segment's end
		86768, // or up to a bad batch
	}
	for seed := range rounds {
		seeds = append(seeds, seed)
	}

	var stretches int64
	for _, seed := range seeds {
		tr := newTrial(seed)
		var fsys fs.FS = tr.log
		if seed%4 == 0 {
			fsys = inOrder{tr.log}
		}
		r := checkOne(t, fsys, tr.name)
		stretches += r.Stretches
		copied, written := salvage(t, r)

		found, others := tr.identify(copied)
		if others > tr.hiddenOffsets() {
			t.Errorf("seed %d: %d batches are kept under a wrong offset: %s", seed, others, brief(r.Report))
		}
		for i, b := range tr.batches {
			if tr.survives(i) && !found[i] && !tr.mayBeGivenUp(i) {
				t.Errorf("seed %d: batch %+v is given up: %s", seed, b, brief(r.Report))
			}
			if others == 0 && reportsLost(r, b) == found[i] {
				t.Errorf("seed %d: batch %+v is kept: %v, but %s", seed, b, found[i], brief(r.Report))
			}
		}
		if accounted := int64(len(copied)) + r.LostBytes + freeSpace(r); accounted != int64(len(tr.damaged)) {
			t.Errorf("seed %d: %d of %d bytes are accounted for: %s", seed, accounted, len(tr.damaged), brief(r.Report))
		}

		again := checkOne(t, fstest.MapFS{tr.name: {Data: copied}}, tr.name)
		if !again.OK() || brief(again.Report) != brief(written) {
			t.Errorf("seed %d: the copy has %s, want %s", seed, brief(again.Report), brief(written))
		}
	}
	if stretches < int64(rounds) {
		t.Errorf("only %d stretches were tried", stretches)
	}
}

// reportsLost reports whether r names the offsets of b as lost, or as a gap.
func reportsLost(r *FileReport, b kafkatest.LogBatch) bool {
	covers := func(lost Range) bool { return lost.Start <= b.First && b.Last < lost.End }
	return covers(r.Gap) || slices.ContainsFunc(r.Damage, func(d Damage) bool { return covers(d.Lost) })
}

func freeSpace(r *FileReport) int64 {
	if r.End == ZeroTail && r.OK() {
		return r.Tail
	}
	return 0
}
