package merge

import (
	"bytes"
	"encoding/binary"
	"errors"
	"testing"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/derived"
	"github.com/crc32c/crc32c/run/internal/index"
)

// These tests change an input between the plan and Emit, in ways that its readers do not see.

const records = 3 * leastTile

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sectionOf(p []byte) column.Section {
	return column.Section{Reader: bytes.NewReader(p), Size: int64(len(p))}
}

// valuesOf returns values that are empty, but for record long.
func valuesOf(long int) *column.Batch {
	var b column.Batch
	for i := range records {
		if i == long {
			b.Append([]byte("long"))
		} else {
			b.Append(nil)
		}
	}
	return &b
}

// A changingInput is an input, with the memory that it is read from.
type changingInput struct {
	Input
	valueDirectory, tombstones []byte
}

// newChangingInput has integer keys. Record 0 has a value, and record 8 is a tombstone.
func newChangingInput(t *testing.T) changingInput {
	var keys []byte
	for i := range records {
		keys = binary.BigEndian.AppendUint64(keys, uint64(i))
	}
	values := valuesOf(0)
	in := changingInput{valueDirectory: values.Directory(), tombstones: make([]byte, records/8)}
	in.tombstones[1] = 1
	in.Tombstones = sectionOf(in.tombstones)
	in.Index = index.New(records, nil)

	var err error
	in.Keys, err = column.New(records, 8, sectionOf(keys), column.Section{})
	check(t, err)
	stored, err := column.New(records, 4, sectionOf(values.Data), sectionOf(in.valueDirectory))
	check(t, err)
	in.Values = stored.Through(stored.Data, stored.Directory) // without a cache
	return in
}

// mergeWithChange plans, calls change, and returns the error of Emit.
func mergeWithChange(t *testing.T, inputs []Input, options Options, change func()) error {
	options.Workers = 1
	m, err := New(t.Context(), inputs, options)
	check(t, err)
	defer m.Release()
	check(t, m.Plan(nil))
	change()

	out := envelope.NewWriter(nil, envelope.Options{})
	defer out.Close()
	sections, err := out.ReserveAll(m.Planned.Keys.Size, m.Planned.Values.Size)
	check(t, err)
	return m.Emit(Output{Keys: sections[0], Values: sections[1], Derived: derived.NewBuilder(m.Planned, true)})
}

func TestATileOfAnotherSizeThanPlannedIsRefused(t *testing.T) {
	in := newChangingInput(t)
	inputs := []Input{in.Input, NewEraser([][]byte{[]byte("absent")}).Input()}
	check(t, mergeWithChange(t, inputs, Options{}, func() {}))

	// The value moves to the last tile, so the size in all stays.
	err := mergeWithChange(t, inputs, Options{}, func() { copy(in.valueDirectory, valuesOf(records-1).Directory()) })
	if !errors.Is(err, ErrInconsistent) {
		t.Errorf("got %v", err)
	}
}

func TestOtherTombstonesThanWereMeasuredAreRefused(t *testing.T) {
	for name, change := range map[string]func(tombstones []byte){
		"one more":       func(p []byte) { p[2] = 1 },
		"one fewer":      func(p []byte) { p[1] = 0 },
		"one with value": func(p []byte) { p[0], p[1] = 1, 0 },
	} {
		for _, drop := range []bool{false, true} {
			in := newChangingInput(t)
			err := mergeWithChange(t, []Input{in.Input}, Options{DropTombstones: drop}, func() { change(in.tombstones) })
			if !errors.Is(err, ErrInconsistent) {
				t.Errorf("%s, dropping %v: got %v", name, drop, err)
			}
		}
	}
}

func TestCutHeadsRefusesAKeyWithoutThePrefix(t *testing.T) {
	const prefix = "folder/sub/"
	for key, want := range map[string]bool{
		prefix:         true,
		prefix + "x":   true,
		"foldes/sub/x": false,
		"folder/suc/x": false,
		"folder/su":    false, // though the next key's first bytes would complete it
	} {
		var keys column.Batch
		keys.Data = make([]byte, 0, 100+slack)
		keys.Append([]byte(prefix + "first"))
		keys.Append([]byte(key))
		keys.Append([]byte("b/"))
		if got := cutHeads(make([]head, 2), &keys, 0, keys.Data[:len(prefix)], 0); got != want {
			t.Errorf("%q: got %v", key, got)
		}
	}
}
