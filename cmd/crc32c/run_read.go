package main

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/runtext"
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run"
)

func runDumpCommand(c *console) *cobra.Command {
	var jobs jobCount
	printer := runtext.Printer{Out: c}
	cmd := &cobra.Command{
		Use:   "dump RUN",
		Short: "Print a run as lines of text",
		Long: `Print a run as the lines that build reads, in key order. A tombstone has the
value \N. A dump of the whole run also checks its identity, and fails at the end
if that does not hold.`,
		Example: `  crc32c run dump users.run > users.txt
  crc32c run dump --keys text --values text --from apple --to banana fruit.run`,
		Args: operands(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			keys, err := parseRangeFlags(cmd, printer.Format)
			if err != nil {
				return err
			}
			r, done, err := openUnmapped(c, args[0])
			if err != nil {
				return err
			}
			defer done()
			return fileError(args[0], dumpRun(c, &printer, r, keys, jobs.workers()))
		},
	}
	addFormatFlags(cmd, &printer.Format)
	addRangeFlags(cmd)
	jobs.addFlag(cmd)
	return cmd
}

// openUnmapped is openRun for one pass over a file. Through a mapping, a dump would
// leave most of the file resident.
func openUnmapped(c *console, name string) (r *run.Run, done func(), err error) {
	if input.Size(name) == 0 { // not a run, and perhaps a pipe that would block
		r, err = openRun(name)
		return r, func() { _ = r.Close() }, err
	}
	in, err := input.Open(c.ctx, name, nil)
	if err != nil {
		return nil, nil, fileError(name, err)
	}
	e, err := envelope.NewReader(in, in.Size())
	if r, err = runIn(name, e, err); err != nil {
		in.Close()
	}
	return r, in.Close, err
}

func dumpRun(c *console, printer *runtext.Printer, r *run.Run, keys keyRange, workers int) error {
	if size, err := keys.bytesIn(r); err == nil { // the dump meets any damage in its place
		c.progress.expect(size)
	}
	cursor := run.NewCursor(run.Stack{r}, run.CursorOptions{
		From:          keys.from,
		To:            keys.to,
		Tombstones:    true,
		CheckIdentity: keys.isEverything(), // which takes reading the whole run
	})
	defer cursor.Close()
	return printer.Dump(c.ctx, cursor, workers, c.progress.add)
}

func runGetCommand(c *console) *cobra.Command {
	printer := runtext.Printer{Out: c}
	cmd := &cobra.Command{
		Use:   "get RUN KEY",
		Short: "Print the value of a key",
		Long: `Print the value of a key. It is an error if the run lacks the key, or has a
tombstone for it.

If KEY is -, look up each key on standard input, and print lines as dump does.`,
		Example: `  crc32c run get users.run 123e4567-e89b-12d3-a456-426614174000
  crc32c run get --keys text --values text fruit.run apple
  cut -f 1 wanted.txt | crc32c run get users.run -`,
		Args: operands(2, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			if args[0] == input.Stdin && args[1] == input.Stdin {
				return errors.New("standard input cannot be both the run and the keys")
			}
			r, err := openRun(args[0])
			if err != nil {
				return err
			}
			defer r.Close()
			l := lookup{console: c, name: args[0], run: r, format: printer.Format}
			if args[1] == input.Stdin {
				return eachKey(c, input.Stdin, printer.Format, func(key []byte) error { return l.show(key, printer.Print) })
			}
			key, err := printer.ParseKey(args[1])
			if err != nil {
				return err
			}
			return l.show(key, func(record *run.Record) error { return printer.PrintValue(record.Value) })
		},
	}
	addFormatFlags(cmd, &printer.Format)
	return cmd
}

// A lookup finds keys in one run.
type lookup struct {
	console *console
	name    string
	run     *run.Run
	format  runtext.Format
	record  run.Record
}

// show passes the record of key to found. If there is none, it reports why, and
// returns nil so that other keys are still looked up.
func (l *lookup) show(key []byte, found func(*run.Record) error) error {
	const mostKept = 16 << 20
	if cap(l.record.Value) > mostKept { // or it would stay resident beside a longer value
		l.record.Value = nil
		debug.FreeOSMemory()
	}
	record, ok, err := l.run.Find(l.record.Value[:0], key)
	switch {
	case err != nil:
	case !ok:
		err = fmt.Errorf("no record has the key %s", l.format.QuoteKey(key))
	case record.Tombstone:
		err = fmt.Errorf("the key %s has a tombstone", l.format.QuoteKey(key))
	default:
		l.record = record
		return found(&l.record)
	}
	l.console.fail(fileError(l.name, err))
	return nil
}

// eachKey calls do for the keys in the named list. Its own errors name that.
func eachKey(c *console, name string, format runtext.Format, do func(key []byte) error) error {
	in, err := c.open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	err = format.EachKey(in, do)
	if bad := new(runtext.InputError); errors.As(err, bad) {
		return fileError(name, bad.Unwrap())
	}
	return err
}
