package runtext

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/extsort"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/lines"
)

// EachKey calls do for each key of a list that has one to a line, as soon as it is
// read, until that fails. The key is valid only during the call.
func (f Format) EachKey(list io.Reader, do func(key []byte) error) error {
	format := Format{Keys: f.Keys, Values: Hex}
	text := lines.NewReader(list, blockSize)
	var r extsort.Record
	for text.Scan() {
		found, err := format.parseLine(&r, text.Bytes())
		hasValue := err != nil || len(r.Value) > 0 || r.Tombstone // after a key that was found, an error is a value's
		if found && hasValue {
			err = errors.New("a list of keys has no values")
		}
		if err != nil {
			return lineError(text.Number(), err)
		}
		if !found {
			continue
		}
		if err := do(r.Key); err != nil {
			return err
		}
	}
	return readError(text)
}

// A KeyList collects keys, and never moves them to make room, which would double its memory.
type KeyList struct {
	slabs [][]byte // each key follows its length
	count int
}

const (
	slabSize   = 1 << 20
	lengthSize = 2
)

// Add copies a key in. It never fails.
func (l *KeyList) Add(key []byte) error {
	last := len(l.slabs) - 1
	if last < 0 || len(l.slabs[last])+lengthSize+len(key) > slabSize {
		l.slabs = append(l.slabs, make([]byte, 0, slabSize))
		last++
	}
	slab := binary.LittleEndian.AppendUint16(l.slabs[last], uint16(len(key)))
	l.slabs[last] = append(slab, key...)
	l.count++
	return nil
}

// Keys returns the keys in the order in which they were added.
func (l *KeyList) Keys() [][]byte {
	if l.count == 0 {
		return nil
	}
	keys := make([][]byte, 0, l.count)
	for _, slab := range l.slabs {
		for len(slab) > 0 {
			end := lengthSize + int(binary.LittleEndian.Uint16(slab))
			keys = append(keys, slab[lengthSize:end])
			slab = slab[end:]
		}
	}
	return keys
}
