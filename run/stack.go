package run

import (
	"errors"
	"slices"

	"github.com/crc32c/crc32c/run/internal/filter"
)

// A Stack is runs from oldest to newest, read as one. Of the records for a key, the newest
// wins. If that is a tombstone, the stack does not have the key.
//
// A stack is a plain slice, and is as safe for concurrent use as one.
type Stack []*Run

// OpenStack opens the runs at the given paths, oldest first. After an error, none is open.
func OpenStack(paths ...string) (Stack, error) {
	s := make(Stack, 0, len(paths))
	for _, path := range paths {
		r, err := Open(path)
		if err != nil {
			_ = s.Close() // the first error says more
			return nil, err
		}
		s = append(s, r)
	}
	return s, nil
}

// Close closes all of the runs.
func (s Stack) Close() (err error) {
	for _, r := range s {
		err = errors.Join(err, r.Close())
	}
	return err
}

// stillOpen returns an error if the stack has been closed. It is for answers that need no read.
func (s Stack) stillOpen() error {
	if len(s) == 0 {
		return nil
	}
	return s[0].stillOpen()
}

// Get appends the value of key to dst, and reports whether the stack has one. It passes
// over a run whose filter, or first and last keys, rule the key out. Once the runs are warm,
// it allocates only if dst is too small.
func (s Stack) Get(dst, key []byte) (value []byte, found bool, err error) {
	r, i, err := s.newest(key)
	if r == nil {
		return dst, false, err
	}
	deleted, err := r.isTombstone(i)
	if deleted || err != nil {
		return dst, false, err
	}
	value, err = r.appendItem(dst, r.values, valuesSection, i)
	return value, err == nil, err
}

// Find is Get that also finds a tombstone, if that is the newest record of key. The record's
// Value is dst with the value appended.
func (s Stack) Find(dst, key []byte) (record Record, found bool, err error) {
	found, err = s.find(&record, dst, key)
	return record, found, err
}

// find fills in a zero record. Returning one through each call would add a tenth to a miss.
func (s Stack) find(record *Record, dst, key []byte) (found bool, err error) {
	record.Value = dst
	r, i, err := s.newest(key)
	if r == nil {
		return false, err
	}
	record.Key = append([]byte{}, key...) // before the value, as dst may be the key's buffer
	record.Tombstone, err = r.isTombstone(i)
	if err == nil && !record.Tombstone {
		record.Value, err = r.appendItem(dst, r.values, valuesSection, i)
	}
	return err == nil, err
}

// newest returns the newest run that has a record of key, and that record's ordinal. If there
// is none, or after an error, the run is nil.
func (s Stack) newest(key []byte) (*Run, int64, error) {
	var probe filter.Probe
	probed := false
	for _, r := range slices.Backward(s) {
		if r.knownOutside(key) {
			continue
		}
		if r.hasFilter {
			if !probed {
				probe = filter.NewProbe(key)
				probed = true
			}
			possible, err := r.mayHave(probe)
			if err != nil {
				return nil, 0, err
			}
			if !possible {
				continue
			}
		}
		i, found, err := r.Search(key)
		if err != nil {
			return nil, 0, err
		}
		if found {
			return r, i, nil
		}
		pastAnEnd := i == 0 || i == r.count
		if pastAnEnd && len(s) > 1 {
			r.keyRange() // the run keeps it, which may save the next search
		}
	}
	return nil, 0, s.stillOpen()
}
