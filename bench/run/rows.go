// Package run is the report's rows for sorted runs. Package workload makes their
// records. The peers are package baseline for merges in memory, and otherwise Pebble.
package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/run"
)

// Rows adds the rows of package run and of "crc32c run".
func Rows(r *report.Report) {
	stackRows(r)
	scheduledRows(r)
	fileRows(r)
	splitRows(r)
	lookupRows(r)
	costRows(r)
	commandRows(r)
}

var ctx = context.Background()

func inScratch(rows func(*report.Group, proc.Scratch) error) func(*report.Group) error {
	return func(g *report.Group) error {
		return proc.InScratch(func(s proc.Scratch) error { return rows(g, s) })
	}
}

// paths returns the names of n files in a folder.
func paths(dir proc.Scratch, prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = dir.Path(fmt.Sprint(prefix, i))
	}
	return names
}

func fill(w *run.Writer, records workload.Records) error {
	defer w.Close()
	if err := records(w.Add); err != nil {
		return err
	}
	_, err := w.Seal()
	return err
}

// writeRuns writes the inputs of w into dir, and returns their paths.
func writeRuns(dir proc.Scratch, w workload.Stack, options run.Options) ([]string, error) {
	names := paths(dir, fmt.Sprint("run-", w.Records, "-"), w.Inputs)
	var writers []*run.Writer
	for _, name := range names {
		writer, err := run.Create(name, options)
		if err != nil {
			return nil, err
		}
		defer writer.Close()
		writers = append(writers, writer)
	}
	err := w.Deal(func(input int, key, value []byte) error { return writers[input].Add(key, value) })
	for _, writer := range writers {
		if err == nil {
			_, err = writer.Seal()
		}
	}
	return names, err
}

// holds returns an error unless r is intact, and its records are those that the
// peer gives for 0, 1 and so on.
func holds(r *run.Run, peer func(i int) (key, value []byte, ok bool)) error {
	i := 0
	for record, err := range r.All() {
		if err != nil {
			return err
		}
		if key, value, ok := peer(i); !ok || !bytes.Equal(key, record.Key) || !bytes.Equal(value, record.Value) {
			return fmt.Errorf("record %d differs", i)
		}
		i++
	}
	if _, _, more := peer(i); more {
		return errors.New("the peer has more records")
	}
	return r.Verify(ctx)
}
