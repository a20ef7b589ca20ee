package kafka

import (
	"hash/crc32"
	"sync"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/gf2"
)

// A crcKind is one of Kafka's two CRCs. Its functions are those of package crc32c.
type crcKind struct {
	update     func(crc uint32, p []byte) uint32
	trimPrefix func(whole, prefix uint32, lenRest int64) uint32
}

var (
	castagnoli = crcKind{crc32c.Update, crc32c.TrimPrefix}
	ieee       = crcKind{updateIEEE, trimPrefixIEEE}
)

func updateIEEE(crc uint32, p []byte) uint32 { return crc32.Update(crc, crc32.IEEETable, p) }

// trimPrefixIEEE takes out the prefix's part in the whole, which is its CRC times
// x^(8·lenRest). That takes one product for each byte of lenRest, which is below 2³².
func trimPrefixIEEE(whole, prefix uint32, lenRest int64) uint32 {
	part := uint64(prefix)
	powers := ieeePowers()
	for place := 0; lenRest > 0; place++ {
		part = gf2.Modulus(crc32.IEEE).Times(part, powers[place][uint8(lenRest)])
		lenRest >>= 8
	}
	return whole ^ uint32(part)
}

// ieeePowers has x^(8·digit·256^place) at [place][digit].
var ieeePowers = sync.OnceValue(func() *[4][256]uint64 {
	var powers [4][256]uint64
	shifter := gf2.NewShifter(crc32.IEEE)
	for place := range powers {
		for digit := range powers[place] {
			powers[place][digit] = shifter.Shift(gf2.Modulus(crc32.IEEE).One(), int64(digit)<<(8*place))
		}
	}
	return &powers
})

// sumSpacing is the distance between two running CRCs. A claim of 2 GiB keeps 8 MiB of them.
const sumSpacing = 1024

// rangeCRCs gives the CRC of any range of a source for the price of two short reads.
// Without it, each false header would cost as many bytes as it claims.
//
// The CRC of a range follows from the running CRCs up to its start and up to its end.
// So each byte is summed once, and the running CRC is kept at every sumSpacing bytes.
type rangeCRCs struct {
	source *source
	byKind map[*crcKind]*runningCRC
}

// between returns the CRC of the bytes between two positions, and whether the source has
// them all. From one call to the next of a kind, from must not fall.
func (r *rangeCRCs) between(kind *crcKind, from, to int64) (uint32, bool) {
	running := r.runningCRC(kind)
	running.startNear(from)
	prefix, _ := running.upTo(&running.starts, from)
	whole, ok := running.upTo(&running.ends, to)
	return kind.trimPrefix(whole, prefix, to-from), ok
}

func (r *rangeCRCs) runningCRC(kind *crcKind) *runningCRC {
	if r.byKind == nil {
		r.byKind = map[*crcKind]*runningCRC{}
	}
	if r.byKind[kind] == nil {
		r.byKind[kind] = &runningCRC{
			kind:   kind,
			ahead:  newWindow(r.source, windowSize),
			starts: newWindow(r.source, smallWindowSize),
			ends:   newWindow(r.source, smallWindowSize),
		}
	}
	return r.byKind[kind]
}

func (r *rangeCRCs) release() {
	for _, running := range r.byKind {
		running.ahead.release()
		running.starts.release()
		running.ends.release()
	}
}

// A runningCRC is one kind of CRC, from some earlier position up to any later one.
type runningCRC struct {
	kind   *crcKind
	origin int64    // a position
	sums   []uint32 // sums[i] is the running CRC at origin + i·sumSpacing

	ahead        window // reads the bytes that extend sums
	starts, ends window // read those between a sum and a range's start or end
}

// startNear drops the sums that no range from position on needs. If none has got that
// far, it starts afresh there.
func (r *runningCRC) startNear(position int64) {
	passed := (position - r.origin) / sumSpacing
	if passed < int64(len(r.sums)) {
		r.origin += passed * sumSpacing
		r.sums = r.sums[passed:]
	} else {
		r.origin = position
		r.sums = []uint32{0}
	}
}

// upTo returns the running CRC at position, and whether the source reaches it.
func (r *runningCRC) upTo(w *window, position int64) (uint32, bool) {
	nearest := (position - r.origin) / sumSpacing
	for last := int64(len(r.sums) - 1); last < nearest; last++ {
		from := r.origin + last*sumSpacing
		crc, ok := r.ahead.update(r.kind, r.sums[last], from, from+sumSpacing)
		if !ok {
			return 0, false
		}
		r.sums = append(r.sums, crc)
	}
	return w.update(r.kind, r.sums[nearest], r.origin+nearest*sumSpacing, position)
}
