package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/runtext"
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run"
)

// A merger is one call of "run merge", with its flags.
type merger struct {
	*console
	out            runOutput
	format         runtext.Format
	keys           keyRange
	deleteLists    []string
	dropTombstones bool

	unmatched      int64  // keys of --delete that no input has
	firstUnmatched string // quoted
}

func runMergeCommand(c *console) *cobra.Command {
	m := &merger{console: c}
	cmd := &cobra.Command{
		Use:   "merge -o OUT RUN...",
		Short: "Merge runs into a new one",
		Long: `Merge up to 255 runs, given oldest first, into a new one. Where several have a
key, the newest record wins. Every byte is checked as it is used.
Prints the new run's identity and name.

Tombstones are kept, as older runs may still hold their keys. Drop them only
when the merge includes the oldest run.`,
		Example: `  crc32c run merge -o all.run old.run new.run
  crc32c run merge -o all.run --drop-tombstones --filter day-*.run
  crc32c run merge -o all.run --delete gone.txt old.run new.run
  crc32c run merge -o a-m.run --keys text --from a --to n old.run new.run`,
		Args: operands(1, noMost),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			given := cmd.Flags().Changed
			spellsKeys := given("delete") || given("from") || given("to")
			if given("keys") && !spellsKeys {
				return errors.New("--keys is for the lists of --delete, and for --from and --to; a merge needs no spelling")
			}
			if m.keys, err = parseRangeFlags(cmd, m.format); err != nil {
				return err
			}
			return m.merge(args)
		},
	}
	m.out.addFlags(cmd)
	addRangeFlags(cmd)
	cmd.Flags().BoolVar(&m.dropTombstones, "drop-tombstones", false, "leave out tombstones, as well as what they hide")
	cmd.Flags().StringArrayVar(&m.deleteLists, "delete", nil, "leave out the keys in the file `KEYS`, one to a line")
	cmd.Flags().Var(&m.format.Keys, "keys", "how the keys of --delete, --from and --to are spelled")
	return cmd
}

func (m *merger) merge(names []string) error {
	if len(names) > run.MaxInputs {
		return fmt.Errorf("a merge takes at most %d runs, not %d; merge them in groups", run.MaxInputs, len(names))
	}
	if err := m.out.begin(m.console); err != nil {
		return err
	}
	options := run.MergeOptions{
		Output:         m.out.runOptions(m.out.options()),
		From:           m.keys.from,
		To:             m.keys.to,
		DropTombstones: m.dropTombstones,
		Unmatched:      m.countUnmatched,
		Progress:       m.progress.add,
	}
	var inputs run.Stack
	for _, name := range names {
		r, err := openRun(name)
		if err != nil {
			return err
		}
		defer r.Close()
		if err := m.checkMetadata(name, r); err != nil {
			return err
		}
		inputs = append(inputs, r)
		if name == input.Stdin { // Merge sees to the access of named files
			options.Output.Access = envelope.AccessOf(os.Stdin)
		}
		m.progress.expect(r.Envelope().Size())
	}
	var err error
	if options.Delete, err = m.readDeleteLists(); err != nil {
		return err
	}

	receipt, err := run.Merge(m.ctx, m.out.path, inputs, options)
	if path, _ := splitError(err); path != "" && path != m.out.path {
		return fileError(path, err)
	}
	if err != nil {
		return m.out.explain(err)
	}
	m.printReceipt(m.out.path, receipt)
	if m.unmatched > 0 {
		m.warn("%s of --delete matched no record (first: %s)", plural(m.unmatched, "key", "keys"), m.firstUnmatched)
	}
	return nil
}

// checkMetadata refuses to replace an input that has metadata, unless --metadata says what
// to store. Only the program that wrote it knows whether it still holds after a merge.
func (m *merger) checkMetadata(name string, r *run.Run) error {
	if m.out.metadata.given || len(r.Metadata()) == 0 || !sameFile(name, m.out.path) {
		return nil
	}
	return fileError(m.out.path, errors.New(`has metadata, which this would erase; `+
		`pass --metadata HEX to store the user data that 'crc32c info' shows, or --metadata "" to store none`))
}

func (m *merger) readDeleteLists() ([][]byte, error) {
	if len(m.deleteLists) == 0 {
		return nil, nil
	}
	var list runtext.KeyList
	for _, name := range m.deleteLists {
		if err := eachKey(m.console, name, m.format, list.Add); err != nil {
			return nil, err
		}
	}
	runtext.CollectSooner()
	return list.Keys(), nil
}

func (m *merger) countUnmatched(key []byte) {
	if m.unmatched == 0 {
		m.firstUnmatched = m.format.QuoteKey(key)
	}
	m.unmatched++
}
