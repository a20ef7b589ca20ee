package merge

import (
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/column"
)

// burst is how many bytes are prefetched at once. On Zen 5, 4 KiB made a merge from memory
// 6% slower, as the core then waits.
const burst = 2 << 10

// A prefetcher has the next tile's bytes loaded from memory while this tile is worked on.
type prefetcher struct{ guesses []guess }

// A guess is how far the next tile will read a window's section.
type guess struct {
	window *column.Window
	end    int64
}

func (p *prefetcher) reset() { p.guesses = p.guesses[:0] }

// add guesses that a window will be read up to the offset end.
func (p *prefetcher) add(w *column.Window, end int64) {
	endOfBlock := (end + envelope.BlockSize - 1) &^ (envelope.BlockSize - 1)
	p.guesses = append(p.guesses, guess{w, endOfBlock})
}

// step prefetches one burst. It is called between short spells of other work.
func (p *prefetcher) step() {
	for n := len(p.guesses); n > 0; n-- {
		if g := p.guesses[n-1]; g.window.Prefetch(burst, g.end) {
			return
		}
		p.guesses = p.guesses[:n-1]
	}
}
