package run

import (
	"bytes"
	"context"
	"errors"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/crc32c/crc32c/run"
)

// Each job gets the format that was measured to suit it better.
const (
	mergeFormat  = sstable.TableFormatPebblev4 // rows
	lookupFormat = sstable.TableFormatMax      // columns
)

// writeSSTable writes an uncompressed table, and syncs it.
func writeSSTable(path string, format sstable.TableFormat, each records) error {
	file, err := vfs.Default.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	w := sstable.NewWriter(objstorageprovider.NewFileWritable(file), sstable.WriterOptions{
		Compression: sstable.NoCompression, TableFormat: format,
	})
	held := new(run.Key) // so that no key escapes to the heap
	err = each(func(key run.Key, value []byte) error {
		*held = key
		return w.Set(held[:], value)
	})
	return errors.Join(err, w.Close())
}

// An sst is an open table, with the one iterator that all of its reads reuse.
type sst struct {
	sstable.Iterator
	reader  *sstable.Reader
	release func() // its share of the cache
}

func openSSTable(path string, cache *pebble.Cache) (*sst, error) {
	file, err := vfs.Default.Open(path)
	if err != nil {
		return nil, err
	}
	readable, err := objstorageprovider.NewFileReadable(file, vfs.Default, objstorageprovider.NewReadaheadConfig(), path)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	t := sst{release: func() {}}
	var options sstable.ReaderOptions
	if cache != nil {
		handle := cache.NewHandle()
		options.CacheOpts.CacheHandle, t.release = handle, handle.Close
	}
	if t.reader, err = sstable.NewReader(context.Background(), readable, options); err != nil {
		return nil, errors.Join(err, readable.Close())
	}
	t.Iterator, err = t.reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	return &t, err
}

func (t *sst) Close() error {
	defer t.release()
	return errors.Join(t.Iterator.Close(), t.reader.Close())
}

func (t *sst) get(dst []byte, key *run.Key) ([]byte, bool) {
	record := t.SeekGE(key[:], 0)
	if record == nil || !bytes.Equal(record.K.UserKey, key[:]) {
		return dst, false
	}
	return append(dst, record.InPlaceValue()...), true
}

// mergeSSTables merges two tables into a third. The newer wins.
func mergeSSTables(out, olderPath, newerPath string) error {
	older, err := openSSTable(olderPath, nil)
	if err != nil {
		return err
	}
	defer older.Close()
	newer, err := openSSTable(newerPath, nil)
	if err != nil {
		return err
	}
	defer newer.Close()
	return writeSSTable(out, mergeFormat, func(add func(run.Key, []byte) error) (err error) {
		a, b := older.First(), newer.First()
		for err == nil && (a != nil || b != nil) {
			order := 1
			if b == nil {
				order = -1
			} else if a != nil {
				order = bytes.Compare(a.K.UserKey, b.K.UserKey)
			}
			if order < 0 {
				err = add(run.Key(a.K.UserKey), a.InPlaceValue())
			} else {
				err = add(run.Key(b.K.UserKey), b.InPlaceValue())
				b = newer.Next()
			}
			if order <= 0 {
				a = older.Next()
			}
		}
		return errors.Join(err, older.Error(), newer.Error())
	})
}

// sameRecords returns an error unless a run and a table hold the same records.
func sameRecords(runPath, tablePath string) error {
	r, err := run.Open(runPath)
	if err != nil {
		return err
	}
	defer r.Close()
	t, err := openSSTable(tablePath, nil)
	if err != nil {
		return err
	}
	defer t.Close()
	theirs := t.First()
	for ours, err := range r.All() {
		if err != nil || theirs == nil || run.Key(theirs.K.UserKey) != ours.Key || !bytes.Equal(theirs.InPlaceValue(), ours.Value) {
			return errors.Join(err, errDiffer)
		}
		theirs = t.Next()
	}
	if theirs != nil {
		return errDiffer
	}
	return t.Error()
}

var errDiffer = errors.New("the records differ")
