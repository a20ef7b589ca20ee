package run

import (
	"bytes"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/run"
)

// Pebble never compresses here, as runs do not. Each job gets the table format, of
// rows or of columns, that was measured to suit it better.
var (
	// forMerging has the block sizes that CockroachDB sets.
	forMerging = sstable.WriterOptions{
		Compression: sstable.NoCompression, TableFormat: sstable.TableFormatPebblev2,
		BlockSize: 32 << 10, IndexBlockSize: 256 << 10,
	}

	// The next two were the fastest of blocks from 4 to 512 KiB, in both formats.
	// Their indexes have one level.
	forOneTable = sstable.WriterOptions{
		Compression: sstable.NoCompression, TableFormat: sstable.TableFormatPebblev2,
		BlockSize: 4 << 10, IndexBlockSize: 1 << 30, BlockRestartInterval: 4,
	}
	forStacks = sstable.WriterOptions{
		Compression: sstable.NoCompression, TableFormat: sstable.TableFormatMax,
		BlockSize: 128 << 10, IndexBlockSize: 1 << 30,
	}

	filter = bloom.FilterPolicy(10)
)

// createTable starts a table. As in a database, its file is written back while it
// grows, and synced when it is closed.
func createTable(path string, options sstable.WriterOptions) (*sstable.Writer, error) {
	file, err := vfs.Default.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, err
	}
	file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: 512 << 10})
	return sstable.NewWriter(objstorageprovider.NewFileWritable(file), options), nil
}

func writeTable(path string, options sstable.WriterOptions, records workload.Records) error {
	w, err := createTable(path, options)
	if err != nil {
		return err
	}
	return errors.Join(records(w.Set), w.Close())
}

// writeTables writes the inputs of w into dir, and returns their paths.
func writeTables(dir proc.Scratch, prefix string, w workload.Stack, options sstable.WriterOptions) ([]string, error) {
	names := paths(dir, prefix, w.Inputs)
	var writers []*sstable.Writer
	for _, name := range names {
		writer, err := createTable(name, options)
		if err != nil {
			return nil, err
		}
		writers = append(writers, writer)
	}
	err := w.Deal(func(input int, key, value []byte) error { return writers[input].Set(key, value) })
	for _, writer := range writers {
		err = errors.Join(err, writer.Close())
	}
	return names, err
}

// mergingIterator returns Pebble's own iterator over tables, given oldest first.
func mergingIterator(paths ...string) (*pebble.Iterator, error) {
	var levels [][]sstable.ReadableFile
	for _, path := range slices.Backward(paths) {
		file, err := vfs.Default.Open(path, vfs.SequentialReadsOption)
		if err != nil {
			return nil, err
		}
		levels = append(levels, []sstable.ReadableFile{file})
	}
	return pebble.NewExternalIter(pebble.DefaultOptions(), nil, levels)
}

func mergeTables(out string, inputs []string) error {
	merged, err := mergingIterator(inputs...)
	if err != nil {
		return err
	}
	err = writeTable(out, forMerging, func(add func(key, value []byte) error) (err error) {
		for ok := merged.First(); ok && err == nil; ok = merged.Next() {
			err = add(merged.Key(), merged.Value())
		}
		return err
	})
	return errors.Join(err, merged.Close())
}

// sameRecords returns an error unless a run and a table hold the same records.
func sameRecords(runPath, tablePath string) error {
	r, err := run.Open(runPath)
	if err != nil {
		return err
	}
	defer r.Close()
	table, err := mergingIterator(tablePath)
	if err != nil {
		return err
	}
	table.First()
	err = holds(r, func(i int) (key, value []byte, ok bool) {
		if i > 0 {
			table.Next()
		}
		if !table.Valid() {
			return nil, nil, false
		}
		return table.Key(), table.Value(), true
	})
	return errors.Join(err, table.Close())
}

// cacheSize holds every block of every row.
const cacheSize = 2 << 30

// A tableStack is open tables for lookups. Each keeps one iterator for all of them,
// which is faster than a database's Get.
type tableStack struct {
	newestFirst []sstable.Iterator
	closers     []func() error
}

func openTables(paths []string) (*tableStack, error) {
	var s tableStack
	cache := pebble.NewCache(cacheSize)
	defer cache.Unref()
	for _, path := range slices.Backward(paths) {
		if err := s.open(path, cache); err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return &s, nil
}

func (s *tableStack) open(path string, cache *pebble.Cache) error {
	file, err := vfs.Default.Open(path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	options := sstable.ReaderOptions{Filters: map[string]sstable.FilterPolicy{filter.Name(): filter}}
	handle := cache.NewHandle()
	options.CacheOpts.CacheHandle = handle
	s.closers = append(s.closers, func() error {
		handle.Close()
		return nil
	})
	reader, err := sstable.NewReader(ctx, readable, options)
	if err != nil {
		return errors.Join(err, readable.Close())
	}
	s.closers = append(s.closers, reader.Close)
	iterator, err := reader.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err == nil {
		s.newestFirst = append(s.newestFirst, iterator)
		s.closers = append(s.closers, iterator.Close)
	}
	return err
}

func (s *tableStack) Close() (err error) {
	for _, closer := range slices.Backward(s.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// Get is as in package run. It asks a table's filter, if it has one.
func (s *tableStack) Get(dst, key []byte) (value []byte, found bool, err error) {
	for _, table := range s.newestFirst {
		if record := table.SeekPrefixGE(key, key, 0); record != nil && bytes.Equal(record.K.UserKey, key) {
			return append(dst, record.InPlaceValue()...), true, nil
		}
		if err := table.Error(); err != nil {
			return dst, false, err
		}
	}
	return dst, false, nil
}

// openDatabase moves tables, given oldest first, into a database that never compacts them.
func openDatabase(dir string, tables []string) (*pebble.DB, error) {
	db, err := pebble.Open(dir, &pebble.Options{
		CacheSize: cacheSize, DisableAutomaticCompactions: true, FormatMajorVersion: pebble.FormatNewest,
		Logger: quiet{pebble.DefaultLogger},
	})
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		if err := db.Ingest(ctx, []string{table}); err != nil {
			return nil, errors.Join(err, db.Close())
		}
	}
	return db, nil
}

// quiet logs only errors.
type quiet struct{ pebble.Logger }

func (quiet) Infof(string, ...any) {}
