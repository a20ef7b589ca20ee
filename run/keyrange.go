package run

import (
	"bytes"
	"sync"

	"github.com/crc32c/crc32c/run/internal/column"
)

// A keyRange is the keys from first to last, both included.
type keyRange struct{ first, last []byte }

// allKeys is the range that rules out no key that a run can have.
var allKeys = sync.OnceValue(func() *keyRange {
	return &keyRange{last: bytes.Repeat([]byte{0xff}, MaxKey)}
})

func (k *keyRange) contains(key []byte) bool {
	return bytes.Compare(key, k.first) >= 0 && bytes.Compare(key, k.last) <= 0
}

// overlaps reports whether k has keys from from up to but not including to. A nil bound is open.
func (k *keyRange) overlaps(from, to []byte) bool {
	if from != nil && bytes.Compare(k.last, from) < 0 {
		return false
	}
	return to == nil || bytes.Compare(k.first, to) < 0
}

// keyRange returns the run's first and last keys, which it reads once. While they cannot be
// read it returns allKeys, so that damage there fails only the reads that need those records.
func (r *Run) keyRange() *keyRange {
	if keys := r.knownKeys.Get(); keys != nil {
		return keys
	}
	keys, err := r.knownKeys.Load(r.readKeyRange)
	if err != nil {
		return allKeys()
	}
	return keys
}

func (r *Run) readKeyRange() (keyRange, error) {
	if r.count == 0 {
		return keyRange{}, nil
	}
	var keys column.Scanner
	keys.Reset(r.keys, r.readAhead())
	defer keys.Release()
	var ends [2][]byte
	for k, i := range [...]int64{0, r.count - 1} {
		var batch column.Batch
		if err := keys.Load(&batch, i, 1, MaxKey); err != nil {
			return keyRange{}, err
		}
		ends[k] = bytes.Clone(batch.Data)
	}
	return keyRange{first: ends[0], last: ends[1]}, nil
}

// knownOutside reports whether the run's first and last keys have been read, and rule key out.
func (r *Run) knownOutside(key []byte) bool {
	keys := r.knownKeys.Get()
	return keys != nil && !keys.contains(key)
}
