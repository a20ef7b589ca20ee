package run

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/envelope"
)

// visited returns the keys that a cursor with opts is to visit, in its order.
func (m model) visited(sorted []string, opts CursorOptions) []string {
	var keys []string
	for _, key := range sorted {
		beforeTo := opts.To == nil || key < string(opts.To)
		shown := m[key] != nil || opts.Tombstones
		if key >= string(opts.From) && beforeTo && shown {
			keys = append(keys, key)
		}
	}
	if opts.Backward {
		slices.Reverse(keys)
	}
	return keys
}

// follows checks that a cursor, whose latest move returned ok, visits keys. It stops after
// at most limit of them.
func (m model) follows(t *testing.T, c *Cursor, ok bool, opts CursorOptions, keys []string, limit int) {
	t.Helper()
	for _, key := range keys[:min(limit, len(keys))] {
		value := m[key]
		if opts.KeysOnly {
			value = nil
		}
		if !ok || c.Key() == nil || string(c.Key()) != key {
			t.Fatalf("%s: on %.40q (%v), want %.40q", describe(opts), c.Key(), c.Err(), key)
		}
		if !bytes.Equal(c.Value(), value) || c.Tombstone() != (m[key] == nil) {
			t.Fatalf("%s: %.40q has the value %.40q, tombstone %v", describe(opts), key, c.Value(), c.Tombstone())
		}
		ok = c.Next()
	}
	check(t, c.Err())
	if limit < len(keys) {
		return
	}
	if ok || c.Next() {
		t.Fatalf("%s: on %.40q after the last key", describe(opts), c.Key())
	}
}

func describe(opts CursorOptions) string {
	return fmt.Sprintf("from %.40q to %.40q, backward %v, tombstones %v, keys only %v, identity %v",
		opts.From, opts.To, opts.Backward, opts.Tombstones, opts.KeysOnly, opts.CheckIdentity)
}

// checkCursors checks cursors with every combination of the switches, within random bounds.
func checkCursors(t *testing.T, rng *rand.Rand, s Stack, want model) {
	sorted := want.keys()
	near := probes(rng, sorted)
	randomKey := func() []byte { return append([]byte{}, near[rng.IntN(len(near))]...) }
	for switches := range 16 {
		opts := CursorOptions{
			Backward:      switches&1 != 0,
			Tombstones:    switches&2 != 0,
			KeysOnly:      switches&4 != 0,
			CheckIdentity: switches&8 != 0,
		}
		if testing.Short() && switches >= 2 && rng.IntN(5) > 0 {
			continue
		}
		if rng.IntN(2) == 0 {
			opts.From = randomKey()
		}
		if rng.IntN(2) == 0 {
			opts.To = randomKey()
		}
		keys := want.visited(sorted, opts)
		c := NewCursor(s, opts)
		want.follows(t, c, c.Next(), opts, keys, len(keys))
		want.follows(t, c, c.Seek(nil), opts, keys, 3)

		seeks := scale(8, 40)
		if opts.CheckIdentity { // each seek past the end reads all of every run
			seeks = 2
		}
		for range seeks {
			key := randomKey()
			if c.Key() != nil && rng.IntN(4) == 0 {
				key = c.Key()
			}
			rest := slices.DeleteFunc(slices.Clone(keys), func(k string) bool {
				if opts.Backward {
					return k > string(key)
				}
				return k < string(key)
			})
			want.follows(t, c, c.Seek(key), opts, rest, rng.IntN(40))
		}
		c.Close()
	}
}

// checkFinds checks Find, for keys that the stack has and for their neighbours.
func checkFinds(t *testing.T, rng *rand.Rand, s Stack, want model) {
	for _, key := range probes(rng, want.keys()) {
		value, has := want[key]
		record, found, err := s.Find([]byte("dst"), []byte(key))
		check(t, err)
		if found != has || string(record.Value) != "dst"+string(value) {
			t.Fatalf("Find(%.40q) = %.40q, %v", key, record.Value, found)
		}
		rightRecord := string(record.Key) == key && record.Tombstone == (value == nil)
		if found && !rightRecord {
			t.Fatalf("Find(%.40q) gives the key %.40q, tombstone %v", key, []byte(record.Key), record.Tombstone)
		}
	}
}

func TestFindMayAppendTheValueOverTheKey(t *testing.T) {
	r := model{"": {1}, "apple": []byte("red")}.run(t, quick)
	buffer := []byte("apple")
	record, _, err := r.Find(buffer[:0], buffer)
	check(t, err)
	if string(record.Key) != "apple" || string(record.Value) != "red" {
		t.Errorf("got %q, %q", []byte(record.Key), record.Value)
	}
	if record, _, _ := r.Find(nil, nil); record.Key == nil {
		t.Error("the empty key is nil, which as a bound is an open end")
	}
}

// level cuts m into up to n runs with disjoint keys.
func (m model) level(n int) []model {
	var models []model
	for keys := range slices.Chunk(m.keys(), len(m)/n+1) {
		part := model{}
		for _, key := range keys {
			part[key] = m[key]
		}
		models = append(models, part)
	}
	return models
}

func TestACursorWithAnyOptionsReadsAsASortedListDoes(t *testing.T) {
	eachStack(t, func(t *testing.T, rng *rand.Rand, models []model) {
		if rng.IntN(2) == 0 {
			oldest := models[0].level(1 + rng.IntN(20))
			rng.Shuffle(len(oldest), func(i, j int) { oldest[i], oldest[j] = oldest[j], oldest[i] })
			models = append(oldest, models[1:]...)
		}
		var s Stack
		for _, m := range models {
			file := m.bytes(t, Options{NoIdentity: rng.IntN(2) == 0, Filter: rng.IntN(2) == 0})
			if rng.IntN(10) == 0 {
				s = append(s, (&objectStore{file: file}).open())
			} else {
				s = append(s, must(FromBytes(file)))
			}
		}
		want := overlay(models...)
		checkFinds(t, rng, s, want)
		checkCursors(t, rng, s, want)
		checkFinds(t, rng, s, want) // now that the runs know their first and last keys
	})
}

// version1 returns m, which has 16-byte keys and no tombstones, as a run of version 1.
func (m model) version1(t *testing.T) *Run {
	r := m.run(t, quick)
	p := partsOf(r)
	p.header = p.header[:v1HeaderSize]
	le.PutUint16(p.header, 1)
	le.PutUint32(p.header[4:], v1KeyWidth)
	p.sections = p.sections[:valueDirectorySection+1]
	if r.Layout() == Fixed {
		p.sections = p.sections[:keysSection+1]
	}
	return must(p.openWith(envelope.Options{}))
}

func TestACursorReadsRunsOfBothVersions(t *testing.T) {
	for seed := range scale(2, len(valueKinds)) {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		length := valueKinds[(seed+4)%len(valueKinds)]
		records := scale(400, 6000)
		oldest := randomModel(rng, keyKinds[0], length, records, records).withoutTombstones()
		middle := randomModel(rng, keyKinds[0], length, records/3, records)
		newest := randomModel(rng, keyKinds[0], length, records/3, records).withoutTombstones()
		s := Stack{oldest.version1(t), middle.run(t, Options{}), newest.version1(t)}
		checkCursors(t, rng, s[:1], oldest)
		checkCursors(t, rng, s, overlay(oldest, middle, newest))
		checkFinds(t, rng, s, overlay(oldest, middle, newest))
	}
}

func TestValuesLongerThanAWindowAreReadInBothDirections(t *testing.T) {
	const window = 4 << 20
	long := bytes.Repeat(noise[7:], 5)
	older := model{"a": long[:window+1], "b": {1}, "c": {2}, "e": long[1:]}
	newer := model{"d": long[2:], "f": long[:window]}
	want := overlay(older, newer)
	s := stackOf(t, quick, older, newer)
	for _, opts := range []CursorOptions{{}, {Backward: true}} {
		c := NewCursor(s, opts)
		want.follows(t, c, c.Next(), opts, want.visited(want.keys(), opts), len(want))
	}
}

// drain moves a new cursor to its end, and returns its error.
func drain(s Stack, opts CursorOptions) error {
	c := NewCursor(s, opts)
	defer c.Close()
	for c.Next() {
	}
	return c.Err()
}

// pages returns a run of values that each fill a block and end in their own CRC, so that all
// have one CRC. swap overwrites the second with the third, which only the identity can see.
func pages(t *testing.T) (file []byte, swap func(file []byte)) {
	m := model{}
	for id := range 4 {
		page := noise[id:][:envelope.BlockSize-4]
		m[string(integer(id))] = le.AppendUint32(bytes.Clone(page), crc32c.Checksum(page))
	}
	return m.bytes(t, Options{}), func(file []byte) { copy(file[64+envelope.BlockSize:], m[string(integer(2))]) }
}

func TestCheckIdentitySeesWhatCRCsCannot(t *testing.T) {
	file, swap := pages(t)
	swap(file)
	s := Stack{series(9, 1, 9, upTo(5)).run(t, Options{}), must(FromBytes(file))}
	for _, opts := range []CursorOptions{{}, {Backward: true}, {KeysOnly: true}, {From: integer(9)}, {To: []byte{}}} {
		check(t, drain(s, opts))
		opts.CheckIdentity = true
		if err := drain(s, opts); !errors.Is(err, envelope.ErrDamaged) {
			t.Errorf("%s: %v", describe(opts), err)
		}
	}
}

func TestCheckIdentityIsAboutTheBytesThatWereRead(t *testing.T) {
	sound, swap := pages(t)
	file := bytes.Clone(sound)
	swap(file)
	c := NewCursor(Stack{must(FromBytes(file))}, CursorOptions{CheckIdentity: true})
	for range 4 {
		c.Next()
	}
	copy(file, sound)
	if c.Next() || !errors.Is(c.Err(), envelope.ErrDamaged) {
		t.Errorf("the file is right again, but the cursor gave a wrong value: %v", c.Err())
	}
}

func TestAStackReadsNoRunThatItsKeysRuleOut(t *testing.T) {
	var s Stack
	var sources []*objectStore
	for _, m := range series(0, 1, 1000, upTo(9)).level(10) { // of 101 records each
		sources = append(sources, &objectStore{file: m.bytes(t, quick)})
		s = append(s, sources[len(sources)-1].open())
	}
	s.Cursor().Seek(nil) // after which each run knows its first and last keys
	for name, read := range map[string]func(){
		"Get":      func() { _, _, _ = s.Get(nil, integer(350)) },
		"Seek":     func() { s.Cursor().Seek(integer(403)) },
		"backward": func() { NewCursor(s, CursorOptions{Backward: true}).Seek(integer(303)) },
		"bounds":   func() { check(t, drain(s, CursorOptions{From: integer(303), To: integer(404)})) },
	} {
		for _, source := range sources {
			source.reads = 0
		}
		read()
		for j, source := range sources {
			if (source.reads > 0) != (j == 3) {
				t.Errorf("%s: %d reads of run %d", name, source.reads, j)
			}
		}
	}
}

func TestASeekLeavesNoRunOpenThatItHasLeft(t *testing.T) {
	s := stackOf(t, quick, series(0, 1, 1000, upTo(9)).level(10)...)
	for _, backward := range []bool{false, true} {
		c := NewCursor(s, CursorOptions{Backward: backward})
		for _, key := range [][]byte{integer(550), integer(150), integer(850), nil, integer(350)} {
			c.Seek(key)
			open := 0
			for _, cursor := range c.records.cursors {
				if cursor != nil && !cursor.ended() {
					open++
				}
			}
			if open != 1 {
				t.Errorf("backward %v: after a seek for %x, it has buffers for %d runs", backward, key, open)
			}
		}
	}
}

func TestDamageToARunsLastKeyFailsOnlyTheReadsThatNeedIt(t *testing.T) {
	m := series(0, 1, 5000, widthOf(1))
	file := m.bytes(t, quick)
	r := must(FromBytes(file))
	file[sectionStart(r, keysSection)+r.KeyBytes()-1] ^= 1
	s := Stack{r, (model{}).run(t, quick)}
	m.yields(t, s.Range(integer(10), integer(20)), m.keys()[10:20])
	if err := drain(s, CursorOptions{From: integer(4990)}); !errors.Is(err, envelope.ErrDamaged) {
		t.Errorf("got %v", err)
	}
}

func TestAWriterKnowsAboutHowLongItsRunIs(t *testing.T) {
	eachStack(t, func(t *testing.T, rng *rand.Rand, models []model) {
		w := NewWriter(nil, Options{NoIdentity: true, Filter: rng.IntN(2) == 0, Metadata: noise[:rng.IntN(5000)]})
		m := overlay(models...)
		m.add(w)
		estimate := w.Size()
		size := must(w.Seal()).Size
		if slack := 400 + size/25; estimate < size-slack || estimate > size+slack {
			t.Errorf("about %d bytes, but it has %d", estimate, size)
		}
	})
}

func TestACursorChecksTheOrderWhereItsBatchesMeet(t *testing.T) {
	const count = 60 // more than three batches
	m := series(0, 1, count, widthOf(0))
	for i := 1; i < count; i++ {
		p := partsOf(m.run(t, quick))
		copy(p.sections[keysSection][8*i:], integer(i-1))
		for _, backward := range []bool{false, true} {
			if err := drain(Stack{must(p.open())}, CursorOptions{Backward: backward}); !errors.Is(err, ErrUnsorted) {
				t.Errorf("key %d repeats the one before, backward %v: got %v", i, backward, err)
			}
		}
	}
}
