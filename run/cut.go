package run

import (
	"cmp"
	"sync"
)

// The work is divided by Merge Path: the merged order is a path through the grid
// of the two inputs' ordinals, and any point on it can be found by bisection,
// with no merging. Between two such points lies a part that needs no other.

// A cut is a point on the path: how many records of each input come before it.
type cut [2]int64

const (
	// recordWeight is what a record costs beside its value, in bytes of value.
	recordWeight = 48

	// On average, a part weighs at least leastPart, which pays for waking a thread: half of it
	// made a merge of 2 MB 17% slower. It weighs at most mostPart, so that a file
	// fills roughly in order. Between those, each worker gets partsEach, so that a
	// slow one can be made up for. Twice as many cost a tenth more time.
	leastPart = 512 << 10
	mostPart  = 8 << 20
	partsEach = 4
)

// A path divides a pair of runs into parts.
type path struct {
	runs   [2]*Run
	weight int64
	parts  int
	round  int     // how many parts in a row have the same weight
	starts []start // of each part, and of what would follow
}

// A start is found by the first worker to need it.
type start struct {
	once sync.Once
	cut  cut
	err  error
}

// newPath aims at equal parts of the given weight, or if that is 0, at what suits the crew.
func newPath(c *crew, partWeight int64) path {
	p := path{runs: c.runs}
	for _, r := range c.runs {
		p.weight += r.values.size() + recordWeight*r.count
	}
	if partWeight > 0 {
		p.parts = int(max(p.weight/partWeight, 1))
		p.round = p.parts
	} else {
		partWeight = min(max(p.weight/int64(c.workers())/partsEach, leastPart), mostPart)
		p.parts = int(max(p.weight/partWeight, 1))
		p.round = min(c.workers(), p.parts)
		p.parts -= p.parts % p.round
	}
	p.starts = make([]start, p.parts+1)
	return p
}

// share returns the weight before part i. The rounds shrink in equal steps, so
// that little is left to wait for when the first worker runs out of parts.
func (p *path) share(i int) int64 {
	rounds, left := float64(p.parts/p.round), float64(p.parts/p.round-i/p.round)
	after := left*left - float64(i%p.round)/float64(p.round)*(2*left-1)
	return int64(float64(p.weight) * (1 - after/(rounds*rounds)))
}

// part returns the ends of part i. The caller holds the guards.
func (p *path) part(i int) (from, to cut, err error) {
	for k := i + 1; k >= i; k-- { // the end first, as another worker may be on the start
		s := &p.starts[k]
		s.once.Do(func() { s.cut, s.err = p.cut(k) })
		err = cmp.Or(err, s.err)
	}
	from, to = p.starts[i].cut, p.starts[i+1].cut
	if err == nil && (from[0] > to[0] || from[1] > to[1]) {
		err = errDisorder
	}
	return from, to, err
}

// cut returns the start of part i: a point with about its share of the weight
// before it.
func (p *path) cut(i int) (cut, error) {
	lo, hi := cut{}, cut{p.runs[0].count, p.runs[1].count}
	switch i {
	case 0:
		return lo, nil
	case p.parts:
		return hi, nil
	}
	target := p.share(i)
	for lo != hi {
		mid := cut{(lo[0] + hi[0]) / 2, (lo[1] + hi[1]) / 2}
		weight := recordWeight * (mid[0] + mid[1])
		for side, r := range p.runs {
			off, err := r.boundary(mid[side])
			if err != nil {
				return cut{}, err
			}
			weight += off
		}
		// Of the two middle records, the earlier is before the cut if the weight
		// falls short, and otherwise the later is after it.
		earlier, later := 0, 1
		if lo[0] == hi[0] {
			earlier = 1
		} else if lo[1] == hi[1] {
			later = 0
		} else if c, err := p.compare(mid); err != nil {
			return cut{}, err
		} else if c > 0 {
			earlier, later = 1, 0
		}
		if weight < target {
			lo[earlier] = mid[earlier] + 1
		} else {
			hi[later] = mid[later]
		}
	}
	return p.settle(lo)
}

// settle moves a point on to the path, just past the greatest key before it.
// That keeps equal keys in one part.
func (p *path) settle(at cut) (cut, error) {
	var greatest Key
	for side, r := range p.runs {
		if at[side] > 0 {
			key, err := r.key(at[side] - 1)
			if err != nil {
				return cut{}, err
			}
			if key.Compare(greatest) > 0 {
				greatest = *key
			}
		}
	}
	for side, r := range p.runs {
		i, found, err := r.search(&greatest)
		if err != nil {
			return cut{}, err
		}
		if at[side] = i; found {
			at[side]++
		}
	}
	return at, nil
}

// compare orders the keys of an older and a newer record.
func (p *path) compare(at cut) (int, error) {
	older, err := p.runs[0].key(at[0])
	if err != nil {
		return 0, err
	}
	newer, err := p.runs[1].key(at[1])
	if err != nil {
		return 0, err
	}
	return older.Compare(*newer), nil
}
