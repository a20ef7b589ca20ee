package merge

import (
	"bytes"
	"math"
	"slices"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/derived"
)

// A partition is the records between two keys, which one worker orders.
type partition struct {
	start, end position
	size       derived.Summary // of its output
	keys       keyRange        // that it was found to have

	tiles []plannedTile // unless the merge takes one visit
	ends  []offsets     // if it does: for each input, where the partition ends

	// The memory of the tiles.
	sparePortions []portion
	spareSlots    []uint16
	buffers       []*parallel.Buffer
}

func (p *partition) release() {
	for _, b := range p.buffers {
		b.Return()
	}
}

// A keyRange is the lowest and the highest of some keys. The zero value is that of none.
type keyRange struct {
	found           bool
	lowest, highest []byte
}

// extend adds copies of the keys of next, which must all be after those of r.
func (r *keyRange) extend(next keyRange) error {
	switch {
	case !next.found:
		return nil
	case !r.found:
		r.found = true
		r.lowest = bytes.Clone(next.lowest)
	case bytes.Compare(r.highest, next.lowest) >= 0:
		return ErrInconsistent
	}
	r.highest = append(r.highest[:0], next.highest...)
	return nil
}

const (
	// leastPortion is the fewest records, for each input, that repay finding a partition and
	// waking a thread for it.
	leastPortion = 4 << 10

	// Several partitions for each worker even out what the samples get wrong.
	partitionsPerWorker = 4

	// Each sample costs a block's read, before any worker can start.
	samplesPerPartition = 8
	leastSamples        = 48
)

// divide cuts the records from start up to end into partitions of about equal length.
func (m *Merger) divide(start, end position) ([]partition, error) {
	cuts := []position{start}
	if count := m.countPartitions(start, end); count > 1 {
		samples, err := m.sample(start, end, max(count*samplesPerPartition, leastSamples))
		if err != nil {
			return nil, err
		}
		cutKeys := make([][]byte, count-1)
		for i := range cutKeys {
			cutKeys[i] = samples[(i+1)*len(samples)/count]
		}
		inner, err := m.locate(cutKeys, (*Input).search)
		if err != nil {
			return nil, err
		}
		cuts = append(cuts, inner...)
	}
	cuts = append(cuts, end)

	partitions := make([]partition, len(cuts)-1)
	for i := range partitions {
		p := &partitions[i]
		p.start, p.end = cuts[i], cuts[i+1]
		for j := range m.inputs {
			if p.start[j] > p.end[j] {
				return nil, ErrInconsistent
			}
		}
	}
	return partitions, nil
}

// countPartitions returns how many to make of the records from start up to end.
func (m *Merger) countPartitions(start, end position) int {
	var records, least int64
	for j := range m.inputs {
		if n := end[j] - start[j]; n > 0 {
			records += n
			least += max(leastPortion, int64(m.inputs[j].RequestSize)/4)
		}
	}
	workers := int64(len(m.workers))
	if workers == 1 || records < 8*leastPortion {
		return 1
	}
	perWorker := min(max(records/least/workers, 1), partitionsPerWorker)
	return int(min(workers*perWorker, records/(4*leastPortion)))
}

// sample returns n keys in order. It lays the inputs end to end, and takes one key from each
// of n equal strides. The place within a stride varies, or else inputs with much the same
// keys would all give the same samples.
func (m *Merger) sample(start, end position, n int) ([][]byte, error) {
	var records int64
	for j := range m.inputs {
		records += end[j] - start[j]
	}
	stride := records / int64(n)
	samples := make([][]byte, n)
	err := parallel.For(m.ctx, len(m.workers), n, func(_, i int) (err error) {
		_, fraction := math.Modf(math.Phi * float64(i))
		at := int64(i)*stride + int64(fraction*float64(stride-1))
		j := 0
		for ; at >= end[j]-start[j]; j++ {
			at -= end[j] - start[j]
		}
		samples[i], err = readKey(m.inputs[j].SearchKeys, start[j]+at)
		return err
	})
	slices.SortFunc(samples, bytes.Compare)
	return samples, err
}

// locateEnd returns the position of a key that bounds the records to merge, or the end of
// the inputs if key is nil.
func (m *Merger) locateEnd(key []byte) (position, error) {
	if key == nil {
		end := make(position, len(m.inputs))
		for j := range m.inputs {
			end[j] = m.inputs[j].Keys.Count
		}
		return end, nil
	}
	positions, err := m.locate([][]byte{key}, (*Input).searchAndConfirm)
	if err != nil {
		return nil, err
	}
	return positions[0], nil
}

// locate searches every input for each key.
func (m *Merger) locate(keys [][]byte, search func(*Input, []byte) (int64, error)) ([]position, error) {
	ordinals := make([]int64, len(keys)*len(m.inputs))
	err := parallel.For(m.ctx, len(m.workers), len(ordinals), func(_, i int) (err error) {
		ordinals[i], err = search(&m.inputs[i%len(m.inputs)], keys[i/len(m.inputs)])
		return err
	})
	return slices.Collect(slices.Chunk(position(ordinals), len(m.inputs))), err
}

// search returns the first record whose key is not before key. A wrong index can mislead it.
// Between partitions that loses no record, and if it puts keys out of order, Emit sees that.
func (in *Input) search(key []byte) (int64, error) {
	lo, hi, err := in.Index.Narrow(key)
	if err != nil {
		return 0, err
	}
	var s column.Scanner
	s.Reset(in.SearchKeys, column.Exact)
	defer s.Release()
	i, _, err := s.Search(key, lo, hi)
	return i, err
}

// searchAndConfirm is search for an end of the plan, where a wrong answer would lose records
// unseen. It checks the answer against the hashed keys on both sides of it.
func (in *Input) searchAndConfirm(key []byte) (int64, error) {
	found, err := in.search(key)
	if err != nil {
		return 0, err
	}
	var s column.Scanner
	s.Reset(in.Keys, column.ReadAhead{Least: envelope.BlockSize, Most: envelope.BlockSize})
	defer s.Release()
	for i := max(found-1, 0); i <= found && i < in.Keys.Count; i++ {
		var neighbour column.Batch
		if err := s.Load(&neighbour, i, 1, 0); err != nil {
			return 0, err
		}
		isBefore := bytes.Compare(neighbour.Data, key) < 0
		if isBefore != (i < found) {
			return 0, ErrInconsistent
		}
	}
	return found, nil
}

// readKey returns a copy of key i of a column.
func readKey(c *column.Column, i int64) ([]byte, error) {
	var s column.Scanner
	s.Reset(c, column.Exact)
	defer s.Release()
	var key column.Batch
	err := s.Load(&key, i, 1, 0)
	return append([]byte{}, key.Data...), err
}
