package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run"
)

// A file is a run of the store. The manifest lists its exported fields.
type file struct {
	Number   int
	Level    int
	Identity envelope.Identity // vouches for all of its contents; zero until it is first opened

	run         *run.Run
	first, last []byte // keys
}

func stackOf(files []*file) run.Stack {
	var runs run.Stack
	for _, f := range files {
		runs = append(runs, f.run)
	}
	return runs
}

func (s *Store) path(f *file) string  { return filepath.Join(s.dir, fmt.Sprint(f.Number, ".run")) }
func (s *Store) manifestPath() string { return filepath.Join(s.dir, "MANIFEST") }

// newFile names a file that is yet to be written.
func (s *Store) newFile(level int) *file {
	s.lastNumber++
	return &file{Number: s.lastNumber, Level: level}
}

// openFiles opens all of the files, or none.
func (s *Store) openFiles(files []*file) error {
	for i, f := range files {
		r, err := run.Open(s.path(f))
		if err != nil {
			return errors.Join(err, stackOf(files[:i]).Close())
		}
		f.run = r
		if err := f.inspect(); err != nil {
			return errors.Join(err, stackOf(files[:i+1]).Close())
		}
	}
	return nil
}

// inspect checks that f's run is the one listed, and notes its identity and its range of keys.
func (f *file) inspect() error {
	identity := f.run.Envelope().Identity()
	if !f.Identity.IsZero() && f.Identity != identity {
		return fmt.Errorf("%s is not the run that the manifest lists", f.run.Envelope().Name())
	}
	f.Identity = identity
	if f.run.Len() == 0 {
		return nil
	}
	first, errFirst := f.run.At(nil, 0)
	last, errLast := f.run.At(nil, f.run.Len()-1)
	f.first, f.last = first.Key, last.Key
	return errors.Join(errFirst, errLast)
}

// replace puts new files in the place of old ones. Publishing the manifest is the one step
// that changes the store.
func (s *Store) replace(old, added []*file) error {
	if err := s.openFiles(added); err != nil {
		return err
	}
	files := slices.DeleteFunc(slices.Concat(s.files, added), func(f *file) bool { return slices.Contains(old, f) })
	slices.SortStableFunc(files, func(a, b *file) int { return b.Level - a.Level })
	if err := s.writeManifest(files, true); err != nil {
		return errors.Join(err, stackOf(added).Close())
	}
	return errors.Join(stackOf(old).Close(), s.adopt(files))
}

// ours matches the files that a store may remove: runs, and an envelope's temporary name.
var ours = regexp.MustCompile(`^(\d+\.run|\.crc32c-.*\.tmp)$`)

// adopt makes the files of the manifest the live ones. It removes the runs that have been
// replaced, and any that a crash or an error has left.
func (s *Store) adopt(files []*file) error {
	s.files = files
	s.runs = stackOf(files)
	live := map[string]bool{}
	for _, f := range files {
		live[s.path(f)] = true
		s.lastNumber = max(s.lastNumber, f.Number)
	}
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		path := filepath.Join(s.dir, entry.Name())
		if ours.MatchString(entry.Name()) && !live[path] {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

func (s *Store) readManifest(ctx context.Context) (files []*file, err error) {
	manifest, err := envelope.Open(s.manifestPath())
	if err != nil {
		return nil, err
	}
	defer manifest.Close()
	var list bytes.Buffer
	if err := manifest.Extract(ctx, &list); err != nil {
		return nil, err
	}
	err = json.Unmarshal(list.Bytes(), &files)
	return files, err
}

func (s *Store) writeManifest(files []*file, replace bool) error {
	w, err := envelope.Create(s.manifestPath(), envelope.Options{Replace: replace})
	if err != nil {
		return err
	}
	defer w.Close()
	if err := json.NewEncoder(w).Encode(files); err != nil {
		return err
	}
	_, err = w.Seal()
	return err
}
