package run

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"sync"

	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/filter"
)

// A Record is a key with its value, or a tombstone.
type Record struct {
	Key       RecordKey
	Value     []byte
	Tombstone bool // the key is deleted, and Value is empty
}

// A RecordKey is a key that prints as hex digits, as it need not be text. It can be
// passed wherever a []byte can. It is never overwritten, so it may be kept.
type RecordKey []byte

// String returns the key in hex.
func (k RecordKey) String() string { return hex.EncodeToString(k) }

// MarshalText returns what String does.
func (k RecordKey) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, k), nil }

// UnmarshalText reads a key from hex, in either letter case.
func (k *RecordKey) UnmarshalText(text []byte) (err error) {
	*k, err = hex.AppendDecode(nil, text)
	return err
}

// Get appends the value of key to dst, and reports whether the run has one. A tombstone
// is not found. Once the run is warm, Get allocates only if dst is too small.
func (r *Run) Get(dst, key []byte) (value []byte, found bool, err error) {
	return Stack{r}.Get(dst, key)
}

// Find is Get that also finds a tombstone. The record's Value is dst with the value appended.
func (r *Run) Find(dst, key []byte) (record Record, found bool, err error) {
	found, err = Stack{r}.find(&record, dst, key)
	return record, found, err
}

// Search returns the ordinal of the first record whose key is not before key, or
// Len if there is none, and reports whether its key is key. It may be a tombstone.
func (r *Run) Search(key []byte) (i int64, found bool, err error) {
	lo, hi, err := r.narrow(key, true)
	if err != nil || lo >= hi {
		return lo, false, cmp.Or(err, r.stillOpen())
	}
	s := idleScanners.Get().(*column.Scanner)
	s.Reset(r.keys, column.Exact)
	i, found, err = s.Search(key, lo, hi)
	s.Forget()
	idleScanners.Put(s)
	return i, found, err
}

// narrow returns the records among which to look for key, and starts loading them. Waiting
// for memory is most of a lookup's time, and so the keys and the values are awaited together.
func (r *Run) narrow(key []byte, withValues bool) (lo, hi int64, err error) {
	lo, hi, err = r.index.Narrow(key)
	if err != nil {
		return 0, 0, err
	}
	r.keys.Prefetch(lo, hi)
	if withValues {
		r.values.Prefetch(lo, hi)
	}
	return lo, hi, nil
}

var idleScanners = sync.Pool{New: func() any { return new(column.Scanner) }}

// At returns record i, counting from zero, with its value appended to dst.
func (r *Run) At(dst []byte, i int64) (record Record, err error) {
	if err := r.checkSlice(i, i+1); err != nil {
		return Record{}, err
	}
	if record.Key, err = r.appendItem([]byte{}, r.keys, keysSection, i); err != nil {
		return Record{}, err
	}
	if record.Tombstone, err = r.isTombstone(i); err != nil {
		return Record{}, err
	}
	if record.Value, err = r.appendItem(dst, r.values, valuesSection, i); err != nil {
		return Record{}, err
	}
	return record, nil
}

// SliceBytes returns the total length of the keys and values of the records with
// ordinals from i up to but not including j, without reading them.
func (r *Run) SliceBytes(i, j int64) (size int64, err error) {
	if err := r.checkSlice(i, j); err != nil || i == j {
		return 0, err
	}
	for _, c := range [...]*column.Column{r.keys, r.values} {
		start, _, err := c.Locate(i)
		if err != nil {
			return 0, err
		}
		last, n, err := c.Locate(j - 1)
		if err != nil {
			return 0, err
		}
		if last < start {
			return 0, r.malformed(fmt.Errorf("record %d lies before record %d", j-1, i))
		}
		size += last + n - start
	}
	return size, r.stillOpen()
}

func (r *Run) checkSlice(i, j int64) error {
	if i < 0 || i > j || j > r.count {
		return r.named(fmt.Errorf("no records from %d up to %d in a run of %d", i, j, r.count))
	}
	return nil
}

// appendItem appends item i of a column, which is in the given section. After an
// error it returns dst as it was.
func (r *Run) appendItem(dst []byte, c *column.Column, section int, i int64) ([]byte, error) {
	off, n, err := c.Locate(i)
	if err == nil {
		err = c.Data.FitsInMemory(n)
	}
	if err != nil {
		return dst, err
	}
	grown := slices.Grow(dst, int(n))[:len(dst)+int(n)]
	if _, err := r.envelope.Section(section).ReadAt(grown[len(dst):], off); err != nil {
		return dst, err
	}
	return grown, nil
}

func (r *Run) isTombstone(i int64) (bool, error) {
	if r.tombstoneBits == nil {
		return false, nil
	}
	p, err := r.tombstoneBits.Peek(i/8, 1)
	return err == nil && p[0]>>(i%8)&1 != 0, err
}

// mayHave reports whether the run's filter lets a key through.
func (r *Run) mayHave(probe filter.Probe) (bool, error) {
	p, err := r.filterWords.Peek(8*probe.Word(r.sections[filterSection].Size/8), 8)
	return err == nil && le.Uint64(p)&probe.Bits == probe.Bits, err
}
