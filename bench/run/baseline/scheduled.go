package baseline

import (
	"bytes"
	"slices"
)

// Scheduled returns a merge of two tables with 16-byte keys that leaves out the older
// records with the given ordinals. No other two keys may be equal.
//
// This is the forward merge of Edward Kmett's Everett, without a branch on the comparison,
// which is the faster for keys that interleave at random. Values of several lengths are
// found through a directory, in the inputs and in the output.
func Scheduled(older, newer *Table, cancelled []int64) Merge {
	p := newPair(older, newer, cancelled)
	run := p.mergeVaried
	if p.fixed {
		run = p.mergeFixed
	}
	return Merge{"branch-free", run, p.output, p.record}
}

// A pair is two inputs in shared arrays. The older's records come first. A record
// with the greatest key and no value follows each input, so no loop looks for an end.
type pair struct {
	keys       []short
	values     []byte
	fixed      bool // every value is 16 bytes
	newer      int  // the index of its first record
	newerBytes int  // the offset of its first value
	inputs     [2]directory
	starts     []int // of the values, as decoded for one merge

	live      []uint8 // 1 for each record that is kept
	liveCount int

	outKeys   []short
	outValues []byte
	outEnds   []int
	out       directory
}

func newPair(older, newer *Table, cancelled []int64) *pair {
	p := &pair{fixed: older.Values.areShorts() && newer.Values.areShorts()}
	for i, t := range []*Table{older, newer} {
		p.newer, p.newerBytes = len(p.keys), len(p.values)
		p.keys = append(append(p.keys, cast[short](t.Keys.Bytes)...), greatestKey)
		p.values = append(append(p.values, t.Values.Bytes...), make([]byte, 16)...)
		p.inputs[i].encode(t.Values.Ends, len(t.Values.Bytes))
	}
	p.live = bytes.Repeat([]byte{1}, len(p.keys))
	for _, i := range cancelled {
		p.live[i] = 0
	}
	p.liveCount = older.Len() + newer.Len() - len(cancelled)
	p.starts = make([]int, len(p.keys))
	p.outEnds = make([]int, p.liveCount+1)
	p.outKeys, p.outValues = slices.Clone(p.keys), slices.Clone(p.values)
	return p
}

func (p *pair) output() [][]byte {
	keys := cast[byte](p.outKeys[:p.liveCount])
	if p.fixed {
		return [][]byte{keys, p.outValues[:len(keys)]}
	}
	return [][]byte{keys, p.outValues[:p.outEnds[p.liveCount-1]], cast[byte](p.out.samples), cast[byte](p.out.low), cast[byte](p.out.high)}
}

func (p *pair) record(i int) (key, value []byte, ok bool) {
	switch {
	case i >= p.liveCount:
		return nil, nil, false
	case p.fixed:
		return p.outKeys[i][:], p.outValues[16*i:][:16], true
	}
	return p.outKeys[i][:], (&Column{p.outValues, p.outEnds}).At(i), true
}

// mergeFixed writes cancelled records too, and then overwrites them.
func (p *pair) mergeFixed() {
	keys, outKeys := p.keys, p.outKeys
	values, outValues := cast[short](p.values), cast[short](p.outValues)
	live, count := p.live, p.liveCount
	older, newer := 0, p.newer
	for k := 0; k < count; {
		takeOlder := below(at(keys, older), at(keys, newer))
		from := choose(takeOlder, older, newer)
		*at(outKeys, k), *at(outValues, k) = *at(keys, from), *at(values, from)
		older += takeOlder
		newer += 1 - takeOlder
		k += int(*at(live, from))
	}
}

// move copies n bytes, and up to 16 more.
func move(dst []byte, to int, src []byte, from, n int) {
	if n <= 16 {
		*(*short)(pointer(dst, to)) = *(*short)(pointer(src, from))
	} else {
		copy(dst[to:], src[from:from+n])
	}
}

// mergeVaried is mergeFixed between decoding the inputs' directories and encoding one.
func (p *pair) mergeVaried() {
	p.inputs[0].decode(p.starts[1:p.newer], 0)
	p.starts[p.newer] = p.newerBytes
	p.inputs[1].decode(p.starts[p.newer+1:], p.newerBytes)

	keys, outKeys := p.keys, p.outKeys
	starts, ends := p.starts, p.outEnds
	live, count := p.live, p.liveCount
	older, newer := 0, p.newer
	end := 0
	for k := 0; k < count; {
		takeOlder := below(at(keys, older), at(keys, newer))
		from := choose(takeOlder, older, newer)
		start := *at(starts, from)
		kept := int(*at(live, from))
		length := (*at(starts, from+1) - start) & -kept
		*at(outKeys, k) = *at(keys, from)
		move(p.outValues, end, p.values, start, length)
		end += length
		*at(ends, k) = end
		older += takeOlder
		newer += 1 - takeOlder
		k += kept
	}
	p.out.encode(ends[:count], end)
}
