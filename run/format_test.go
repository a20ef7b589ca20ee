package run

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/column"
)

// parts is a run taken apart, to be changed and sealed again with right checksums.
type parts struct {
	kind     string
	header   []byte
	sections [][]byte
}

func partsOf(r *Run) *parts { return &parts{Kind, r.envelope.Metadata(), sectionsOf(r.envelope)} }

func (p *parts) open() (*Run, error) { return p.openWith(envelope.Options{NoIdentity: true}) }

func (p *parts) openWith(opts envelope.Options) (*Run, error) {
	opts.Kind = p.kind
	w := envelope.NewWriter(nil, opts)
	w.SetMetadata(p.header)
	for _, section := range p.sections {
		w.BeginSection()
		must(w.Write(section))
	}
	must(w.Seal())
	return FromBytes(w.Bytes())
}

// everything has every section of the format.
func everything(count int) model {
	m := model{}
	for id := range count {
		key := fmt.Sprint("key", id*id)
		if id%5 == 0 {
			m[key] = nil
		} else {
			m[key] = noise[id:][:id%11]
		}
	}
	return m
}

var filtered = Options{NoIdentity: true, Filter: true}

func TestOpenRefusesWhatBreaksTheFormat(t *testing.T) {
	count := func(at int, n uint64) func(*parts) { return func(p *parts) { le.PutUint64(p.header[at:], n) } }
	resize := func(section, by int) func(*parts) {
		return func(p *parts) {
			p.sections[section] = append(p.sections[section], noise[:8]...)[:len(p.sections[section])+by]
		}
	}
	for name, c := range map[string]struct {
		change func(*parts)
		want   error
	}{
		"another kind":        {func(p *parts) { p.kind = "log" }, ErrNotRun},
		"version 3":           {func(p *parts) { p.header[0] = 3 }, envelope.ErrVersion},
		"an unknown flag":     {func(p *parts) { p.header[7] = 1 }, envelope.ErrVersion},
		"no header":           {func(p *parts) { p.header = nil }, ErrMalformed},
		"a short header":      {func(p *parts) { p.header = p.header[:23] }, ErrMalformed},
		"another layout":      {func(p *parts) { p.header[2] = 'f' }, ErrMalformed},
		"a section less":      {func(p *parts) { p.sections = p.sections[:7] }, ErrMalformed},
		"a huge count":        {count(8, 1<<60), ErrMalformed},
		"a negative count":    {count(8, 1<<63), ErrMalformed},
		"no records":          {count(8, 0), ErrMalformed},
		"too many tombstones": {count(16, 101), ErrMalformed},
		"no tombstones":       {count(16, 0), ErrMalformed},
		"a filter unflagged":  {func(p *parts) { p.header[4] = 0 }, ErrMalformed},
		"a short filter":      {resize(filterSection, -8), ErrMalformed},
		"long tombstones":     {resize(tombstonesSection, 8), ErrMalformed},
		"a short directory":   {resize(keyDirectorySection, -8), ErrMalformed},
		"a long directory":    {resize(valueDirectorySection, 8), ErrMalformed},
		"a long index":        {resize(indexDirectorySection, 1), ErrMalformed},
	} {
		p := partsOf(everything(100).run(t, filtered))
		c.change(p)
		if _, err := p.open(); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

// exercise makes every kind of call on a run that may be malformed, and returns Verify's error.
// None may panic. Whatever a merge accepts must verify, and so must be what the run holds.
func exercise(t *testing.T, r *Run, keys []string) error {
	verified := r.Verify(t.Context())
	if verified != nil && !errors.Is(verified, ErrMalformed) {
		t.Fatalf("Verify: %v", verified)
	}
	held := model{}
	var errs []error
	for record, err := range r.All() {
		switch {
		case err != nil:
			errs = append(errs, err)
		case record.Tombstone:
			held[string(record.Key)] = nil
		default:
			held[string(record.Key)] = append([]byte{}, record.Value...)
		}
	}
	for i, key := range keys {
		value, found, err := r.Get(nil, []byte(key))
		agrees := found == (held[key] != nil) && bytes.Equal(value, held[key])
		if verified == nil && !agrees {
			t.Fatalf("Verify passes, but Get(%q) = %q, %v", key, value, found)
		}
		errs = append(errs, err,
			drain(Stack{r, r}, CursorOptions{From: []byte(key), KeysOnly: i%2 == 0}),
			drain(Stack{r, r}, CursorOptions{To: []byte(key), Backward: true}))
		if int64(i) < r.Len() {
			_, errAt := r.At(nil, int64(i))
			_, errSize := r.SliceBytes(int64(i), r.Len())
			errs = append(errs, errAt, errSize)
		}
	}
	opts := Options{NoIdentity: true, Filter: r.HasFilter()}
	merged, _, err := MergeBytes(t.Context(), nil, Stack{r, r}, MergeOptions{Output: opts})
	if err == nil && !bytes.Equal(merged, held.bytes(t, opts)) {
		t.Fatal("the merge accepted the run, and wrote other records than it holds")
	}
	for _, err := range append(errs, err) {
		explained := verified != nil && errors.Is(err, ErrMalformed)
		if err != nil && !explained {
			t.Fatalf("Verify gives %v, but another call %v", verified, err)
		}
	}
	return verified
}

func TestAnyChangeToADerivedSectionFailsVerify(t *testing.T) {
	m := everything(300)
	keys := m.keys()
	keys = []string{keys[0], keys[31], keys[32], keys[255], keys[256], keys[299], "absent"}
	p := partsOf(m.run(t, filtered))
	for i, section := range p.sections[valueDirectorySection:] {
		for bit := 0; bit < 8*len(section); bit += scale(97, 3) {
			section[bit/8] ^= 1 << (bit % 8)
			r, err := p.open()
			check(t, err)
			// Moving the bound between two values gives another sound run, as may one between keys.
			mayBeSound := i+valueDirectorySection <= keyDirectorySection
			if exercise(t, r, keys) == nil && !mayBeSound {
				t.Fatalf("bit %d of the %s went unnoticed", bit, sectionNames[i+valueDirectorySection])
			}
			section[bit/8] ^= 1 << (bit % 8)
		}
	}
}

func TestOpenRefusesSizesThatContradictEachOther(t *testing.T) {
	withDirectory := func(section int, layout Layout, bounds ...int64) func(*parts) {
		return func(p *parts) {
			items := column.Batch{Data: noise[:bounds[len(bounds)-1]], Len: len(bounds) - 1, Width: column.Varied, Bounds: bounds}
			p.sections[section] = items.Directory()
			copy(p.header[2:], layout)
		}
	}
	tombstones := func(count uint64, bits byte) func(*parts) {
		return func(p *parts) {
			le.PutUint64(p.header[16:], count)
			p.sections[tombstonesSection] = []byte{0: bits, 7: 0}
		}
	}
	for name, c := range map[string]struct {
		model  model
		change func(*parts)
	}{
		"a directory of no keys":              {model{}, withDirectory(keyDirectorySection, VariableKeys, 0)},
		"a directory of no values":            {model{}, withDirectory(valueDirectorySection, Variable, 0)},
		"a directory of no entries":           {model{}, withDirectory(indexDirectorySection, Fixed, 0)},
		"a directory of one key":              {model{"a": {}}, withDirectory(keyDirectorySection, VariableKeys, 0, 1)},
		"a directory of one value":            {model{"a": {1}}, withDirectory(valueDirectorySection, Variable, 0, 1)},
		"a directory of empty values":         {model{"a": {}, "b": {}}, withDirectory(valueDirectorySection, Variable, 0, 0, 0)},
		"a tombstone among values of a width": {model{"a": {1}, "b": {2}}, tombstones(1, 0b01)},
		"values for nothing but tombstones":   {model{"a": {}, "b": {2}}, tombstones(2, 0b11)},
	} {
		p := partsOf(c.model.run(t, quick))
		c.change(p)
		if _, err := p.open(); !errors.Is(err, ErrMalformed) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestVerifyRefusesWhatNoWriterMakes(t *testing.T) {
	directoryOf := func(m model) []byte { return partsOf(m.run(t, quick)).sections[valueDirectorySection] }
	for name, c := range map[string]struct {
		model  model
		change func(*parts)
		want   string
	}{
		"a needless directory": {model{"a": {1}, "b": {1, 2, 3}}, func(p *parts) {
			// The bounds 0, 1, 4 become 0, 2, 4.
			p.sections[valueDirectorySection][32] = 0b1001001
		}, "one length"},
		"a tombstone with a value": {model{"a": nil, "b": {1}}, func(p *parts) { p.sections[tombstonesSection][0] = 2 }, "has a value"},
		"a wrong count":            {model{"a": nil, "b": nil}, func(p *parts) { p.header[16] = 1 }, "2 tombstones, not 1"},
		"a key that is too long": {model{"a": {}, strings.Repeat("b", MaxKey): {}, "c": {}}, func(p *parts) {
			p.sections[keyDirectorySection] = directoryOf(model{"a": {}, "b": noise[:MaxKey+1], "c": {1}})
		}, "a key of 65536 bytes"},
		"a key that fits in no batch": {model{"a": {}, "bb": {}, "c": {}}, func(p *parts) {
			p.sections[keysSection] = []byte("a" + strings.Repeat("b", 300_000) + "c")
			p.sections[keyDirectorySection] = directoryOf(model{"a": {1}, "b": noise[:300_000], "c": {1}})
		}, "a key of 300000 bytes"},
	} {
		p := partsOf(c.model.run(t, quick))
		c.change(p)
		if err := exercise(t, must(p.open()), []string{"a", "b"}); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAMergeRefusesADirectoryForItemsOfOneLength(t *testing.T) {
	for section, layout := range map[int]Layout{keyDirectorySection: VariableKeys, valueDirectorySection: Variable} {
		p := partsOf(model{"a": {1}, "b": {2}}.run(t, quick))
		items := column.Batch{Data: noise[:2], Len: 2, Width: column.Varied, Bounds: []int64{0, 1, 2}}
		p.sections[section] = items.Directory()
		copy(p.header[2:], layout)
		if _, _, err := MergeBytes(t.Context(), nil, Stack{must(p.open())}, MergeOptions{}); !errors.Is(err, ErrMalformed) {
			t.Errorf("layout %s: got %v", layout, err)
		}
	}
}

func FuzzRunUnderValidChecksums(f *testing.F) {
	for _, r := range []*Run{everything(40).run(f, filtered), series(0, 1, 300, upTo(3)).run(f, quick), must(Open("testdata/v1/varied.fv"))} {
		p := partsOf(r)
		s := slices.Concat(p.sections, make([][]byte, numSections))
		f.Add(p.header, uint8(len(p.sections)), s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7])
		check(f, r.Close())
	}
	f.Fuzz(func(t *testing.T, header []byte, n uint8, s0, s1, s2, s3, s4, s5, s6, s7 []byte) {
		p := parts{Kind, header[:min(len(header), 100)], [][]byte{s0, s1, s2, s3, s4, s5, s6, s7}[:min(n, numSections)]}
		if r, err := p.open(); err == nil {
			_ = exercise(t, r, []string{"", "key1", "key100", string(integer(7)), "z"})
		}
	})
}

var update = flag.Bool("update", false, "write golden files that are missing")

// Golden files must open in every later release, and never change.

func TestGoldenFilesOfVersion1AreReadAndMerged(t *testing.T) {
	pattern := func(count int, length func(id int) int) model {
		m := model{}
		for id := range count {
			key := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(id/4)<<40), uint64(id%4)<<62)
			m[string(key)] = bytes.Repeat(binary.BigEndian.AppendUint16(nil, uint16(id)), length(id)+1)[:length(id)]
		}
		return m
	}
	var stack Stack
	var models []model
	for name, m := range map[string]model{
		"empty.ff": {}, "fixed.ff": pattern(5, widthOf(3)), "varied.fv": pattern(300, func(id int) int { return id * 107 % 41 }),
		"sparse.fv": pattern(3900, func(id int) int { return map[int]int{300: 300_000 / 39}[id] }),
	} {
		r := openGolden(t, filepath.Join("testdata", "v1", name), 1, m)
		stack = append(stack, r)
		models = append(models, m)
		mergesTo(t, Stack{r}, MergeOptions{}, m)
	}
	newer := everything(50)
	mergesTo(t, append(stack, newer.run(t, Options{})), MergeOptions{}, overlay(append(models, newer)...))
}

func TestGoldenFilesOfVersion2AreReadAndWrittenByteForByte(t *testing.T) {
	pattern := func(count int, key func(id int) string, value func(id int) []byte) model {
		m := model{}
		for id := range count {
			m[key(id)] = value(id)
		}
		return m
	}
	short := func(id int) string { return string([]byte{byte(id >> 8), byte(id)}) }
	text := func(id int) string { return strings.Repeat(fmt.Sprint(id, "/"), id%60) }
	for name, m := range map[string]model{
		"empty.ff": {}, "two-levels.ff": pattern(33000, short, func(int) []byte { return []byte{} }),
		"words.vf":      pattern(90, text, func(id int) []byte { return []byte(short(id)) }),
		"tombstones.fv": pattern(300, short, func(id int) []byte { return [][]byte{nil, {}, []byte(text(id % 5))}[id%3] }),
		"filter.vv":     pattern(100, text, func(id int) []byte { return slices.Clip([]byte(text(id % 7))) }),
	} {
		path := filepath.Join("testdata", "v2", name)
		var opts Options
		if name == "filter.vv" {
			opts = Options{Filter: true, Metadata: []byte("level 3")}
		}
		if _, err := os.Stat(path); err != nil && *update {
			m.write(t, must(Create(path, opts)))
		}
		r := openGolden(t, path, 2, m)
		if !bytes.Equal(m.bytes(t, opts), must(os.ReadFile(path))) || r.HasFilter() != opts.Filter || !bytes.Equal(r.Metadata(), opts.Metadata) {
			t.Errorf("%s: a new run differs", name)
		}
	}
}

// openGolden opens a file until the test ends, and checks that it holds m.
func openGolden(t *testing.T, path string, version int, m model) *Run {
	r := must(Open(path))
	t.Cleanup(func() { _ = r.Close() })
	check(t, r.Verify(t.Context()))
	keys := m.keys()
	m.yields(t, r.All(), keys)
	for i := 0; i < len(keys); i += 1 + len(keys)/300 {
		if value, found, err := r.Get(nil, []byte(keys[i])); err != nil || found != (m[keys[i]] != nil) || !bytes.Equal(value, m[keys[i]]) {
			t.Fatalf("%s: Get(%q) = %q, %v, %v", path, keys[i], value, found, err)
		}
	}
	if r.Version() != version || "."+string(r.Layout()) != filepath.Ext(path) {
		t.Errorf("%s has version %d and layout %s", path, r.Version(), r.Layout())
	}
	return r
}
