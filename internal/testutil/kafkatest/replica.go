package kafkatest

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing/fstest"
)

// A Replica is a model of a running broker's partition. It appends, rolls, truncates
// and stops as Kafka's LogSegment does.
type Replica struct {
	broker   Broker
	random   *rand.Rand
	segments []*segment

	end, recoveryPoint int64 // offsets
	stopped            bool
}

type segment struct {
	LogSegment
	log            []byte
	offsets, times index

	unindexed int       // bytes since the latest entry
	latest    timeEntry // the greatest timestamp so far
}

type timeEntry struct{ timestamp, offset int64 }

// An index is a mapped file. Truncation only lowers its count, so the dropped entries
// stay in the file until others overwrite them, or it is trimmed.
type index struct {
	file    []byte
	size    int     // of an entry
	offsets []int64 // one for each entry that counts
}

func newSegment(base int64) *segment {
	return &segment{
		LogSegment: LogSegment{Base: base},
		offsets:    index{size: 8},
		times:      index{size: 12},
		latest:     timeEntry{timestamp: -1},
	}
}

func (x *index) append(offset int64, entry []byte) {
	at := len(x.offsets) * x.size
	if at == len(x.file) {
		x.file = append(x.file, entry...)
	} else {
		copy(x.file[at:], entry)
	}
	x.offsets = append(x.offsets, offset)
}

func (x *index) truncate(offset int64) {
	count, _ := slices.BinarySearch(x.offsets, offset)
	x.offsets = x.offsets[:count]
}

func (x *index) trim() { x.file = x.file[:len(x.offsets)*x.size] }

func (r *Replica) active() *segment { return r.segments[len(r.segments)-1] }

// End returns the offset after the last.
func (r *Replica) End() int64 { return r.end }

// Append adds so many batches to the active segment.
func (r *Replica) Append(batches int) {
	for batches > 0 {
		n := min(max(r.broker.Appends, 1), batches)
		r.appendAtOnce(n)
		batches -= n
	}
}

func (r *Replica) appendAtOnce(batches int) {
	s := r.active()
	position := len(s.log)
	for range batches {
		r.appendBatch(s)
	}
	if s.unindexed > r.broker.IndexBytes {
		offset := r.end - 1
		if r.broker.FirstOffsets {
			offset = s.Batches[len(s.Batches)-batches].First
		}
		entry := binary.BigEndian.AppendUint32(nil, uint32(offset-s.Base))
		s.offsets.append(offset, binary.BigEndian.AppendUint32(entry, uint32(position)))
		s.indexLatestTime()
		s.unindexed = 0
	}
	s.unindexed += len(s.log) - position
}

func (r *Replica) appendBatch(s *segment) {
	b := &r.broker
	offset := r.end
	records := b.Records
	size := b.Size
	if b.Varied {
		records = 1 + r.random.IntN(records)
		size = 61 + r.random.IntN(size-60)
	}
	if b.Compacted && r.random.IntN(3) == 0 {
		offset += 1 + r.random.Int64N(50)
		if r.random.IntN(8) == 0 {
			records = 0
		}
	}
	if b.Magic < 2 {
		records = 1
	}

	start := int64(len(s.log))
	s.log = Append(s.log, b.Magic, offset, records, size)
	r.end = offset + int64(max(records, 1))
	batch := LogBatch{Start: start, End: start + int64(size), First: offset, Last: r.end - 1}
	s.Batches = append(s.Batches, batch)
	s.noteTime(batch, b.Magic)
}

func (s *segment) noteTime(batch LogBatch, magic byte) {
	if magic > 0 && Timestamp(batch.First) > s.latest.timestamp {
		s.latest = timeEntry{Timestamp(batch.First), batch.Last}
	}
}

// indexLatestTime adds the greatest timestamp to the time index, unless it is there.
func (s *segment) indexLatestTime() {
	if s.latest.timestamp < 0 || slices.Contains(s.times.offsets[max(len(s.times.offsets)-1, 0):], s.latest.offset) {
		return
	}
	entry := binary.BigEndian.AppendUint64(nil, uint64(s.latest.timestamp))
	s.times.append(s.latest.offset, binary.BigEndian.AppendUint32(entry, uint32(s.latest.offset-s.Base)))
}

func (s *segment) close() {
	s.indexLatestTime()
	s.offsets.trim()
	s.times.trim()
}

// Roll closes the active segment and starts another, unless it is empty.
func (r *Replica) Roll() {
	if len(r.active().Batches) == 0 {
		return
	}
	r.active().close()
	r.segments = append(r.segments, newSegment(r.end))
	r.recoveryPoint = r.end
}

// Truncate drops the batch with this offset and all later ones, as after a change of leader.
func (r *Replica) Truncate(offset int64) {
	for len(r.segments) > 1 && r.active().Base > offset {
		r.segments = r.segments[:len(r.segments)-1]
	}
	s := r.active()
	s.Batches = slices.DeleteFunc(s.Batches, func(b LogBatch) bool { return b.Last >= offset })

	r.end = s.Base
	size := int64(0)
	s.latest = timeEntry{timestamp: -1}
	for _, batch := range s.Batches {
		r.end = batch.Last + 1
		size = batch.End
		s.noteTime(batch, r.broker.Magic)
	}
	s.log = s.log[:size]
	s.offsets.truncate(r.end)
	s.times.truncate(r.end)
	s.unindexed = 0
	r.recoveryPoint = min(r.recoveryPoint, r.end)
}

// Stop shuts the broker down cleanly.
func (r *Replica) Stop() {
	r.active().close()
	r.recoveryPoint = r.end
	r.stopped = true
}

// Files returns a copy of the broker's folder as it is now.
func (r *Replica) Files() *Log {
	l := &Log{MapFS: fstest.MapFS{}, End: r.end}
	for i, s := range r.segments {
		var preallocated []byte
		if s == r.active() && !r.stopped {
			preallocated = make([]byte, 24<<12)
		}
		l.Set(s.Path(".log"), slices.Clone(s.log))
		l.Set(s.Path(".index"), slices.Concat(s.offsets.file, preallocated))
		l.Set(s.Path(".timeindex"), slices.Concat(s.times.file, preallocated))
		if i > 0 {
			l.Set(s.Path(".snapshot"), ProducerSnapshot(i%3))
		}
		l.Segments = append(l.Segments, LogSegment{s.Base, slices.Clone(s.Batches)})
	}
	if r.stopped {
		l.Set(Name(r.end, ".snapshot"), ProducerSnapshot(1))
	}
	l.Set("orders-0/leader-epoch-checkpoint", []byte("0\n1\n0 0\n"))
	l.SetRecoveryPoint(r.recoveryPoint)
	return l
}
