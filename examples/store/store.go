// Package store is a small leveled store, as an example of packages run and envelope.
//
// Writes collect in memory. A flush makes them a run of level 0, and compactions move
// records down to levels whose runs do not overlap. A manifest lists the live runs. Each
// file appears whole or not at all, so a crash leaves the store as it was after some flush.
//
// A real engine would add a log for the writes since then, a lock, snapshots, and
// compaction in the background. This one is for one goroutine of one process.
package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/crc32c/crc32c/run"
)

// A Store is a sorted map in a folder.
type Store struct {
	dir        string
	pending    map[string][]byte // writes since the last flush; nil is a deletion
	files      []*file           // the live runs, oldest first, and so deepest level first
	runs       run.Stack         // the same, to be read as one
	lastNumber int               // the highest that a file has had
}

var runOptions = run.Options{Filter: true}

// Create makes a store in a folder that has none.
func Create(dir string) (*Store, error) {
	s := &Store{dir: dir, pending: map[string][]byte{}}
	return s, s.writeManifest(nil, false)
}

// Open opens a store, and removes what a crash has left outside its manifest.
func Open(ctx context.Context, dir string) (*Store, error) {
	s := &Store{dir: dir, pending: map[string][]byte{}}
	files, err := s.readManifest(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.openFiles(files); err != nil {
		return nil, err
	}
	if err := s.adopt(files); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close drops the writes since the last flush.
func (s *Store) Close() error { return s.runs.Close() }

// Put sets the value of a key. It is durable after the next flush.
func (s *Store) Put(key, value []byte) error { return s.write(key, append([]byte{}, value...)) }

// Delete removes a key. It is durable after the next flush.
func (s *Store) Delete(key []byte) error { return s.write(key, nil) }

func (s *Store) write(key, value []byte) error {
	if len(key) > run.MaxKey { // or no flush could succeed
		return fmt.Errorf("a key has at most %d bytes", run.MaxKey)
	}
	s.pending[string(key)] = value
	return nil
}

// Get returns the newest value of a key.
func (s *Store) Get(key []byte) (value []byte, found bool, err error) {
	if value, written := s.pending[string(key)]; written {
		return slices.Clone(value), value != nil, nil
	}
	return s.runs.Get(nil, key)
}

// Range yields the flushed records with keys in [from, to). A nil end is open.
func (s *Store) Range(from, to []byte) iter.Seq2[run.Record, error] { return s.runs.Range(from, to) }

// Flush makes all writes so far durable, or none of the new ones. It may then compact.
func (s *Store) Flush(ctx context.Context) error {
	if len(s.pending) == 0 {
		return nil
	}
	flushed := s.newFile(0)
	w, err := run.Create(s.path(flushed), runOptions)
	if err != nil {
		return err
	}
	defer w.Close()
	for _, key := range slices.Sorted(maps.Keys(s.pending)) {
		if value := s.pending[key]; value == nil {
			_ = w.AddTombstone([]byte(key)) // Seal repeats any error
		} else {
			_ = w.Add([]byte(key), value)
		}
	}
	if _, err := w.Seal(); err != nil {
		return err
	}
	if err := s.replace(nil, []*file{flushed}); err != nil {
		return err
	}
	clear(s.pending)
	return s.compact(ctx)
}
