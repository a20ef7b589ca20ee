package run

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/crc32c/crc32c/run"
)

// The baseline is the algorithm of Everett's forward merge: one thread, one
// record at a time, a branch on the key comparison, boundaries decoded forward,
// and no checks or checksums.

// A plain is a run as bare arrays, which are reused from one merge to the next.
type plain struct {
	keys   []run.Key
	values []byte
	width  int // of every value, or -1 if there is a directory

	ends      []int64 // of the values, on their way to the directory
	lowWidth  uint
	low, high []uint64
	samples   []uint64
}

func newPlain(t *table, s shape) *plain {
	p := &plain{keys: t.keys, values: t.values, width: s.least, ends: t.ends}
	if s.spread > 1 {
		p.encode()
	}
	return p
}

// encode makes the Elias-Fano directory of a zero and p.ends.
func (p *plain) encode() {
	count, last := uint64(len(p.ends)+1), uint64(len(p.values))
	width := uint(max(bits.Len64(last/count), 1)-1) & 63
	zeroed := func(words []uint64, n uint64) []uint64 {
		words = slices.Grow(words[:0], int(n))[:n]
		clear(words)
		return words
	}
	low, high := zeroed(p.low, count*uint64(width)/64+2), zeroed(p.high, (last>>width+count)/64+1)
	samples := zeroed(p.samples, count/256+1)
	high[0] = 1
	for k, end := range p.ends {
		i := uint64(k + 1)
		position, bit, part := uint64(end)>>width+i, i*uint64(width), uint64(end)&(1<<width-1)
		high[position/64] |= 1 << (position % 64)
		low[bit/64] |= part << (bit % 64)
		if bit%64+uint64(width) > 64 {
			low[bit/64+1] = part >> (-bit % 64)
		}
		if i%256 == 0 {
			samples[i/256] = position
		}
	}
	p.width, p.lowWidth, p.low, p.high, p.samples = -1, width, low, high, samples
}

// A decoder reads a directory forward.
type decoder struct {
	low, high []uint64
	width     uint
	index     uint64 // of the next boundary
	at        uint64 // in high
	word      uint64 // the bits of high[at] that are still to come
}

func (p *plain) decoder() decoder {
	return decoder{low: p.low, high: p.high, width: p.lowWidth, index: 1, word: p.high[0] &^ 1}
}

func (d *decoder) next() int {
	for d.word == 0 {
		d.at++
		d.word = d.high[d.at]
	}
	high, bit := 64*d.at+uint64(bits.TrailingZeros64(d.word))-d.index, d.index*uint64(d.width)
	d.word, d.index = d.word&(d.word-1), d.index+1
	low := d.low[bit/64]>>(bit%64) | d.low[bit/64+1]<<1<<(^bit%64)
	return int(high<<(d.width&63) | low&(1<<(d.width&63)-1))
}

// skip passes n boundaries, by whole words where it can.
func (d *decoder) skip(n int) {
	d.index += uint64(n)
	for ones := bits.OnesCount64(d.word); ones < n; ones = bits.OnesCount64(d.word) {
		d.at++
		n, d.word = n-ones, d.high[d.at]
	}
	for range n {
		d.word &= d.word - 1
	}
}

// A gap is a range of cancelled ordinals.
type gap struct{ from, to int }

// gapsOf ends its list with a gap that is never reached.
func gapsOf(cancelled []int64) (gaps []gap) {
	for _, i := range cancelled {
		if last := len(gaps) - 1; last >= 0 && gaps[last].to == int(i) {
			gaps[last].to++
		} else {
			gaps = append(gaps, gap{int(i), int(i) + 1})
		}
	}
	return append(gaps, gap{from: -1})
}

func before(a, b *run.Key) bool {
	x, y := binary.BigEndian.Uint64(a[:8]), binary.BigEndian.Uint64(b[:8])
	return x < y || x == y && binary.BigEndian.Uint64(a[8:]) < binary.BigEndian.Uint64(b[8:])
}

// merge makes p the merge of two inputs of the same shape.
func (p *plain) merge(a, b *plain, gaps []gap) {
	records := len(a.keys) + len(b.keys)
	p.keys = slices.Grow(p.keys[:0], records)[:records]
	p.values = slices.Grow(p.values[:0], len(a.values)+len(b.values))[:len(a.values)+len(b.values)]
	if a.width >= 0 {
		p.mergeFixed(a, b, gaps)
		return
	}
	p.ends = slices.Grow(p.ends[:0], records)[:records]
	p.mergeVariable(a, b, gaps)
	p.encode()
}

func (p *plain) mergeFixed(a, b *plain, gaps []gap) {
	i, j, k, width := 0, 0, 0, a.width
	for ; ; k++ {
		if i == gaps[0].from {
			i, gaps = gaps[0].to, gaps[1:]
		}
		switch {
		case i < len(a.keys) && (j >= len(b.keys) || before(&a.keys[i], &b.keys[j])):
			p.keys[k] = a.keys[i]
			copy(p.values[k*width:], a.values[i*width:(i+1)*width])
			i++
		case j < len(b.keys):
			p.keys[k] = b.keys[j]
			copy(p.values[k*width:], b.values[j*width:(j+1)*width])
			j++
		default:
			p.keys, p.values, p.width = p.keys[:k], p.values[:k*width], width
			return
		}
	}
}

func (p *plain) mergeVariable(a, b *plain, gaps []gap) {
	endsA, endsB := a.decoder(), b.decoder()
	i, j, k, startA, startB, at := 0, 0, 0, 0, 0, 0
	for ; ; k++ {
		if i == gaps[0].from {
			endsA.skip(gaps[0].to - i - 1)
			i, gaps, startA = gaps[0].to, gaps[1:], endsA.next()
		}
		switch {
		case i < len(a.keys) && (j >= len(b.keys) || before(&a.keys[i], &b.keys[j])):
			end := endsA.next()
			p.keys[k] = a.keys[i]
			at += copy(p.values[at:], a.values[startA:end])
			i, startA = i+1, end
		case j < len(b.keys):
			end := endsB.next()
			p.keys[k] = b.keys[j]
			at += copy(p.values[at:], b.values[startB:end])
			j, startB = j+1, end
		default:
			p.keys, p.values, p.ends = p.keys[:k], p.values[:at], p.ends[:k]
			return
		}
		p.ends[k] = int64(at)
	}
}
