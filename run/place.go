package run

import (
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/column"
)

// A place is where a cursor is in one run.
type place struct {
	run    *Run
	i, end int64 // the record, and where to stop
	lo, hi int64 // during a seek, where the index says to look
	key    []byte
	digits column.Digits // of key, for the queue

	keys, values column.Scanner
	batch        column.Batch // keys from first on, which are known to be in order
	first        int64
}

const (
	// After a seek a place loads firstBatch keys, and then twice as many each time, as
	// many a loop stops early.
	firstBatch = 8
	mostBatch  = 256

	// firstRead is the stretch that a short read of an envelope has to sum anyway.
	firstRead = 512
	mostRead  = 64 << 10
)

// open readies the place for a run, of which it is to read at least that many records.
func (p *place) open(r *Run, records int64) {
	readAhead := column.ReadAhead{Least: firstRead, Most: mostRead}
	if request := r.envelope.RequestSize(); request > envelope.BlockSize {
		readAhead = column.ReadAhead{Least: envelope.BlockSize, Most: request}
	} else if records >= envelope.BlockSize/16 { // whole blocks are read without mapping them
		readAhead.Least = envelope.BlockSize
	}
	p.run = r
	p.keys.Reset(r.keys, readAhead)
	p.values.Reset(r.values, readAhead)
}

func (p *place) close() {
	p.keys.Release()
	p.values.Release()
	p.run, p.key, p.batch = nil, nil, column.Batch{}
}

// jump moves the place to the records from i up to end.
func (p *place) jump(i, end int64) error {
	p.i, p.end, p.batch.Len, p.first = i, end, 0, 0
	return p.run.stillOpen()
}

// seek moves the place to the first key that is not before key, which lies from lo to hi.
func (p *place) seek(key []byte) error {
	i, _, err := p.keys.Search(key, p.lo, p.hi)
	if err != nil {
		return err
	}
	p.run.values.Prefetch(i, min(i+2, p.run.count))
	return p.jump(i, p.run.count)
}

// load sets key to that of record i.
func (p *place) load() error {
	if p.i >= p.first+int64(p.batch.Len) {
		if err := p.loadBatch(); err != nil {
			return err
		}
	}
	p.key = p.batch.Item(int(p.i - p.first))
	return nil
}

func (p *place) loadDigits(skip int) { p.batch.Digits(&p.digits, int(p.i-p.first), skip) }

func (p *place) loadBatch() error {
	n := int64(min(max(2*p.batch.Len, firstBatch), mostBatch))
	if p.first = p.i; p.batch.Len > 0 {
		p.first-- // with the last key before, to check the order across batches
	}
	// Any two keys fit in the size.
	if err := p.keys.Load(&p.batch, p.first, int(min(n, p.end-p.first)), 2*MaxKey); err != nil {
		return err
	}
	if k := p.batch.Disorder(); k > 0 {
		return p.run.unsorted(p.first + int64(k))
	}
	return nil
}
