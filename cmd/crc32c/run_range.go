package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/runtext"
	"github.com/crc32c/crc32c/run"
)

// A keyRange is the keys from one up to but not including another. As in package run,
// a nil end is open.
type keyRange struct{ from, to []byte }

func addRangeFlags(cmd *cobra.Command) {
	cmd.Flags().String("from", "", "start at `KEY`, or at the first key after it")
	cmd.Flags().String("to", "", "stop before `KEY`")
}

// parseRangeFlags is a step of its own, as --keys may come after them.
func parseRangeFlags(cmd *cobra.Command, format runtext.Format) (keys keyRange, err error) {
	if from := cmd.Flag("from"); from.Changed {
		if keys.from, err = format.ParseKey(from.Value.String()); err != nil {
			return keys, fmt.Errorf("--from: %w", err)
		}
	}
	if to := cmd.Flag("to"); to.Changed {
		if keys.to, err = format.ParseKey(to.Value.String()); err != nil {
			return keys, fmt.Errorf("--to: %w", err)
		}
	}
	return keys, nil
}

func (k keyRange) isEverything() bool { return len(k.from) == 0 && k.to == nil }

// bytesIn returns the total length of the keys and values that r has in the range.
func (k keyRange) bytesIn(r *run.Run) (int64, error) {
	if k.isEverything() {
		return r.KeyBytes() + r.ValueBytes(), nil
	}
	first, _, err := r.Search(k.from)
	end := r.Len()
	if err == nil && k.to != nil {
		end, _, err = r.Search(k.to)
	}
	if err != nil {
		return 0, err
	}
	return r.SliceBytes(first, max(first, end))
}
