package store

import (
	"bytes"
	"context"
	"slices"

	"github.com/crc32c/crc32c/run"
)

// fileSize is about the most bytes in a file below level 0.
var fileSize int64 = 64 << 20

// mostFiles returns how many files a level may have: 4, 16, 64 and so on.
func mostFiles(level int) int { return 4 << (2 * level) }

// level returns the files of a level, oldest first.
func (s *Store) level(level int) []*file {
	return slices.DeleteFunc(slices.Clone(s.files), func(f *file) bool { return f.Level != level })
}

// deepestLevel returns the level that has the oldest records.
func (s *Store) deepestLevel() int {
	if len(s.files) == 0 {
		return 0
	}
	return s.files[0].Level
}

// compact moves records down until no level has too many files.
func (s *Store) compact(ctx context.Context) error {
	for level := 0; level <= s.deepestLevel(); level++ {
		for files := s.level(level); len(files) > mostFiles(level); files = s.level(level) {
			if level > 0 { // those of level 0 overlap, and so go down together
				files = files[:1]
			}
			if err := s.moveDown(ctx, files, level+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveDown merges files with those of the level below that are in their range of keys.
func (s *Store) moveDown(ctx context.Context, files []*file, below int) error {
	first := slices.MinFunc(files, func(a, b *file) int { return bytes.Compare(a.first, b.first) }).first
	last := slices.MaxFunc(files, func(a, b *file) int { return bytes.Compare(a.last, b.last) }).last
	older := slices.DeleteFunc(s.level(below), func(f *file) bool {
		return bytes.Compare(f.last, first) < 0 || bytes.Compare(f.first, last) > 0
	})
	inputs := slices.Concat(older, files)

	var outputs []*file
	name := func(int) string {
		f := s.newFile(below)
		outputs = append(outputs, f)
		return s.path(f)
	}
	_, err := run.MergeSplit(ctx, name, fileSize, stackOf(inputs), run.MergeOptions{
		Output:         runOptions,
		DropTombstones: below >= s.deepestLevel(), // only then is there nothing left for them to hide
	})
	if err != nil {
		return err
	}
	return s.replace(inputs, outputs)
}

// Expire removes the flushed records for which expired returns true. It rewrites the whole
// store, so no older run remains, and it needs to write no tombstones.
func (s *Store) Expire(expired func(key, value []byte) bool) error {
	c := run.NewCursor(s.runs, run.CursorOptions{CheckIdentity: true})
	defer c.Close()
	nextKept := func() bool {
		for c.Next() {
			if !expired(c.Key(), c.Value()) {
				return true
			}
		}
		return false
	}

	var outputs []*file
	for more := nextKept(); more; {
		f := s.newFile(max(s.deepestLevel(), 1))
		outputs = append(outputs, f)
		w, err := run.Create(s.path(f), runOptions)
		if err != nil {
			return err
		}
		for ; more && w.Size() < fileSize; more = nextKept() {
			_ = w.Add(c.Key(), c.Value()) // Seal repeats any error
		}
		if _, err := w.Seal(); err != nil {
			return err
		}
	}
	// Only now are the identities known to hold. Until the manifest lists them, the outputs count for nothing.
	if err := c.Err(); err != nil {
		return err
	}
	return s.replace(s.files, outputs)
}
