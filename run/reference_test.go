package run

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/crc32c/crc32c/envelope"
)

// This file reads a run of version 2 by docs/runs.md alone, and shares no code with the package.

func sectionsOf(e *envelope.Reader) (sections [][]byte) {
	for i := range e.NumSections() {
		sections = append(sections, must(io.ReadAll(io.NewSectionReader(e.Section(i), 0, e.Section(i).Size()))))
	}
	return sections
}

func bitAt(p []byte, k int) int { return int(p[k/8] >> (k % 8) & 1) }

// referenceColumn returns the n items of a column.
func referenceColumn(data, directory []byte, n int) (items [][]byte) {
	if len(directory) == 0 {
		for i := range n {
			items = append(items, data[len(data)/n*i:][:len(data)/n])
		}
		return items
	}
	m := n + 1
	w := max(bits.Len(uint(len(data)/m)), 1) - 1
	low := directory[16*((m+255)/256+1):]
	high := low[8*((m*w+63)/64):]
	var bounds []int
	for p := 0; len(bounds) < m; p++ {
		if bitAt(high, p) == 0 {
			continue
		}
		i := len(bounds)
		bound := (p - i) << w
		for k := range w {
			bound |= bitAt(low, i*w+k) << k
		}
		bounds = append(bounds, bound)
	}
	for i := range n {
		items = append(items, data[bounds[i]:bounds[i+1]])
	}
	return items
}

func referenceFilter(keys [][]byte) (filter []byte) {
	mix := func(x uint64) uint64 {
		high, low := bits.Mul64(x+0x9e3779b97f4a7c15, 0x9e3779b97f4a7c15)
		return high ^ low
	}
	words := make([]uint64, 12*len(keys)/64+1)
	for _, key := range keys {
		h := mix(uint64(len(key)))
		for word := range slices.Chunk(slices.Concat(key, make([]byte, 8-len(key)%8)), 8) {
			h = mix(h ^ binary.LittleEndian.Uint64(word))
		}
		i, _ := bits.Mul64(h, uint64(len(words)))
		for field := range 6 {
			words[i] |= 1 << (mix(h) >> (6 * field) % 64)
		}
	}
	return must(binary.Append(nil, binary.LittleEndian, words))
}

// everyNth returns items 0, n, 2n and so on, cut to the length of an index entry.
func everyNth(items [][]byte, n int) (entries [][]byte) {
	for i := 0; i < len(items); i += n {
		entries = append(entries, items[i][:min(len(items[i]), 128)])
	}
	return entries
}

func referenceIndex(keys [][]byte) [][]byte {
	level := everyNth(keys, 32)
	entries := slices.Clone(level)
	for len(level) > 1024 {
		level = everyNth(level, 1024)
		entries = append(entries, level...)
	}
	return entries
}

// layoutLetter returns the letter of a column that has the given directory.
func layoutLetter(directory []byte) byte {
	if len(directory) == 0 {
		return 'f'
	}
	return 'v'
}

// referenceRead returns the records and the metadata of a run.
func referenceRead(file []byte) (model, []byte, error) {
	e := must(envelope.FromBytes(file))
	header := e.Metadata()
	s := sectionsOf(e)
	flags := binary.LittleEndian.Uint32(header[4:])
	n := int(binary.LittleEndian.Uint64(header[8:]))
	dead := binary.LittleEndian.Uint64(header[16:])
	versionAndLayout := []byte{2, 0, layoutLetter(s[3]), layoutLetter(s[2])}
	if e.Kind() != "run" || len(s) != 8 || !bytes.HasPrefix(header, versionAndLayout) {
		return nil, nil, fmt.Errorf("kind %q, %d sections, header %x", e.Kind(), len(s), header)
	}
	values := referenceColumn(s[0], s[2], n)
	keys := referenceColumn(s[1], s[3], n)
	m := model{}
	for i, key := range keys {
		m[string(key)] = values[i]
		if len(s[4]) > 0 && bitAt(s[4], i) == 1 {
			m[string(key)] = nil
			dead--
		}
	}
	var filter []byte
	if flags != 0 {
		filter = referenceFilter(keys)
	}
	entries := referenceIndex(keys)
	switch {
	case dead != 0:
		return nil, nil, fmt.Errorf("the count of tombstones is off by %d", dead)
	case !bytes.Equal(s[5], filter):
		return nil, nil, fmt.Errorf("a wrong filter, with flags %d", flags)
	case !slices.EqualFunc(entries, referenceColumn(s[6], s[7], len(entries)), bytes.Equal):
		return nil, nil, fmt.Errorf("a wrong index of %d entries", len(entries))
	}
	return m, header[24:], nil
}

func TestTheFormatIsAsDocumented(t *testing.T) {
	eachStack(t, func(t *testing.T, rng *rand.Rand, models []model) {
		want := overlay(models...)
		opts := Options{NoIdentity: true, Filter: rng.IntN(2) == 0, Metadata: noise[:rng.IntN(9)]}
		file := want.bytes(t, opts)
		got, metadata, err := referenceRead(file)
		check(t, err)
		got.yields(t, must(FromBytes(file)).All(), want.keys())
		if !bytes.Equal(metadata, opts.Metadata) {
			t.Errorf("metadata %x", metadata)
		}
	})
}
