package run

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/derived"
	"github.com/crc32c/crc32c/run/internal/filter"
	"github.com/crc32c/crc32c/run/internal/index"
)

// Kind is the kind tag of an envelope that holds a run.
const Kind = "run"

// The limits of the format.
const (
	MaxKey      = 1<<16 - 1                         // bytes in a key
	MaxMetadata = envelope.MaxMetadata - headerSize // bytes of the caller's metadata
)

// The sections of a run's envelope. Version 1 has only the first two or three.
const (
	valuesSection = iota
	keysSection
	valueDirectorySection
	keyDirectorySection
	tombstonesSection
	filterSection
	indexSection
	indexDirectorySection
	numSections
)

// bySection returns the derived sections by their numbers, and nil for the other two.
func bySection(s derived.Sections) [numSections][]byte {
	return [...][]byte{
		valueDirectorySection: s.ValueDirectory, keyDirectorySection: s.KeyDirectory,
		tombstonesSection: s.Tombstones, filterSection: s.Filter,
		indexSection: s.Index, indexDirectorySection: s.IndexDirectory,
	}
}

const (
	version    = 2
	headerSize = 24
	flagFilter = 1 << 0

	v1HeaderSize = 16
	v1KeyWidth   = 16
)

var le = binary.LittleEndian

// A Layout says whether a run's keys, and then its values, all have one length (f, for
// fixed) or not (v, for variable). It follows from the records.
type Layout string

// The layouts.
const (
	Fixed        Layout = "ff"
	Variable     Layout = "fv"
	VariableKeys Layout = "vf"
	VariableBoth Layout = "vv"
)

func layoutOf(keys, values column.Shape) Layout {
	letter := func(s column.Shape) Layout {
		if s.Width == column.Varied {
			return "v"
		}
		return "f"
	}
	return letter(keys) + letter(values)
}

// A header is the metadata of a run's envelope.
type header struct {
	version           int
	layout            Layout
	hasFilter         bool
	count, tombstones int64
	metadata          []byte // the caller's
}

func (h *header) encode() []byte {
	var flags uint32
	if h.hasFilter {
		flags |= flagFilter
	}
	p := le.AppendUint16(make([]byte, 0, headerSize+len(h.metadata)), version)
	p = append(p, h.layout...)
	p = le.AppendUint32(p, flags)
	p = le.AppendUint64(p, uint64(h.count))
	p = le.AppendUint64(p, uint64(h.tombstones))
	return append(p, h.metadata...)
}

// parseHeader fills in the run's header.
func (r *Run) parseHeader(p []byte) error {
	tooNew := func(what string, value uint32) error {
		return r.named(fmt.Errorf("%w: a run with %s %d", envelope.ErrVersion, what, value))
	}
	if len(p) >= 2 {
		r.version = int(le.Uint16(p))
		if r.version != 1 && r.version != version {
			return tooNew("the version", uint32(r.version))
		}
	}
	rightSize := len(p) >= headerSize
	if r.version == 1 {
		rightSize = len(p) == v1HeaderSize
	}
	if !rightSize {
		return r.malformed(fmt.Errorf("a header of %d bytes", len(p)))
	}
	r.layout = Layout(p[2:4])
	r.count = int64(le.Uint64(p[8:]))
	if r.version == 1 {
		if keyWidth := le.Uint32(p[4:]); keyWidth != v1KeyWidth {
			return tooNew("the key width", keyWidth)
		}
		return nil
	}
	flags := le.Uint32(p[4:])
	if flags&^flagFilter != 0 {
		return tooNew("the flags", flags)
	}
	r.hasFilter = flags&flagFilter != 0
	r.tombstones = int64(le.Uint64(p[16:]))
	r.metadata = p[headerSize:]
	return nil
}

// sectionCount returns how many sections the run's envelope must have.
func (h *header) sectionCount() int {
	switch {
	case h.version > 1:
		return numSections
	case h.layout == Fixed:
		return keysSection + 1
	}
	return valueDirectorySection + 1
}

// parse checks all that can be checked without reading a section.
func (r *Run) parse() error {
	e := r.envelope
	if e.Kind() != Kind {
		return r.named(fmt.Errorf("%w: the envelope's kind is %q", ErrNotRun, e.Kind()))
	}
	if err := r.parseHeader(e.Metadata()); err != nil {
		return err
	}
	if want := r.sectionCount(); e.NumSections() != want {
		return r.malformed(fmt.Errorf("%d sections, not %d", e.NumSections(), want))
	}
	if err := r.parseRecords(); err != nil {
		return err
	}
	return r.parseDerived()
}

// parseRecords finds the keys and the values, and checks them against the header.
func (r *Run) parseRecords() (err error) {
	s := &r.sections
	keyBytes := s[keysSection].Size
	keysFit := 0 <= r.count && r.count <= keyBytes+1 // only one key can be empty
	if r.version == 1 {
		keysFit = keysFit && r.count*v1KeyWidth == keyBytes
	}
	if !keysFit {
		return r.malformed(fmt.Errorf("%d bytes of keys for %d records", keyBytes, uint64(r.count)))
	}
	if r.tombstones < 0 || r.tombstones > r.count {
		return r.malformed(fmt.Errorf("%d tombstones among %d records", uint64(r.tombstones), r.count))
	}

	r.keys, err = column.New(r.count, MaxKey, s[keysSection], s[keyDirectorySection])
	if err != nil {
		return err
	}
	r.values, err = column.New(r.count, math.MaxInt64, s[valuesSection], s[valueDirectorySection])
	if err != nil {
		return err
	}
	if layout := layoutOf(r.keys.Shape, r.values.Shape); layout != r.layout {
		return r.malformed(fmt.Errorf("the layout %q, with the directories of %q", r.layout, layout))
	}
	tombstoneOfWidth := r.tombstones > 0 && r.values.Width > 0
	bytesOfNoValue := r.tombstones == r.count && r.values.Size > 0
	if tombstoneOfWidth || bytesOfNoValue {
		return r.malformed(errTombstoneWithValue)
	}
	return nil
}

var errTombstoneWithValue = errors.New("a tombstone has a value")

// parseDerived finds the index, the tombstones and the filter, and checks their sizes.
func (r *Run) parseDerived() (err error) {
	var entries *column.Column
	if r.version > 1 {
		entries, err = column.New(index.Entries(r.count), index.LongestEntry, r.sections[indexSection], r.sections[indexDirectorySection])
		if err != nil {
			return err
		}
	}
	r.index = index.New(r.count, entries)
	r.tombstoneBits, err = r.words(tombstonesSection, r.tombstones > 0, derived.TombstoneWords(r.count))
	if err != nil {
		return err
	}
	r.filterWords, err = r.words(filterSection, r.hasFilter, filter.Words(r.count))
	return err
}

// words returns a cache of a section of n words if it is present, and otherwise nil.
func (r *Run) words(section int, present bool, n int64) (*column.Cache, error) {
	switch size := r.sections[section].Size; {
	case present && size == 8*n:
		return column.NewCache(r.sections[section]), nil
	case !present && size == 0:
		return nil, nil
	}
	return nil, r.malformed(errors.New("its " + sectionNames[section] + " has the wrong size"))
}

var sectionNames = [numSections]string{
	valueDirectorySection: "directory of values", keyDirectorySection: "directory of keys",
	tombstonesSection: "list of tombstones", filterSection: "filter",
	indexSection: "index", indexDirectorySection: "index",
}

// estimateSize returns about how many bytes a run of the given records has.
func estimateSize(records derived.Summary, opts *Options) int64 {
	const (
		crcSize = 4
		frame   = 500 // the usual size of the envelope's header, padding, description and footer
	)
	sections := records.Keys.Size + records.Values.Size + records.EstimateSize(opts.Filter)
	return sections + sections/envelope.BlockSize*crcSize + frame + int64(len(opts.Metadata))
}

// writeDerived adds to an envelope all that follows its values and keys.
func writeDerived(out *envelope.Writer, summary derived.Summary, b *derived.Builder, opts *Options) error {
	sections := bySection(b.Finish())
	for _, section := range sections[valueDirectorySection:] {
		out.BeginSection()
		if _, err := out.Write(section); err != nil {
			return err
		}
	}
	h := header{
		layout: layoutOf(summary.Keys, summary.Values), hasFilter: opts.Filter,
		count: summary.Keys.Count, tombstones: summary.Tombstones, metadata: opts.Metadata,
	}
	out.SetMetadata(h.encode())
	return nil
}
