package main

import (
	"fmt"
	"io"
	"iter"
	"os"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/schollz/progressbar/v3"
)

// Work that is over sooner than this shows no bar.
const progressDelay = 500 * time.Millisecond

// progress counts the bytes of a job, for the bar that the console draws.
// Counting is safe from any goroutine, and costs one atomic add.
type progress struct {
	total, done atomic.Int64

	visible bool
	start   time.Time
	bar     *progressbar.ProgressBar
	sized   bool // the bar has a total, rather than a spinner
	width   int  // of what is on the screen
}

func newProgress(visible bool) *progress {
	return &progress{visible: visible, start: time.Now()}
}

// expect adds n bytes to the job. Without it the bar shows no time left.
func (p *progress) expect(n int64) { p.total.Add(n) }

// survey expects the sum of sizes, which may be slow to find. It does so in the
// background, and only for a job that lasts long enough to need a bar.
func (p *progress) survey(sizes iter.Seq[int64]) {
	if !p.visible {
		return
	}
	time.AfterFunc(tick/2, func() {
		var total int64
		for size := range sizes {
			total += size
		}
		p.expect(total)
	})
}

// add counts n bytes as done.
func (p *progress) add(n int64) { p.done.Add(n) }

func (p *progress) draw() {
	done, total := p.done.Load(), p.total.Load()
	if !p.visible || done == 0 {
		return
	}
	sized := done <= total
	if total++; !sized { // a bar that has once been full would stay so
		total = -1
	}
	if p.bar == nil || sized != p.sized {
		p.sized = sized
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(io.Discard),
			progressbar.OptionSetWidth(20), progressbar.OptionShowBytes(true), progressbar.OptionShowCount(),
			progressbar.OptionUseIECUnits(true), progressbar.OptionSetSpinnerChangeInterval(0))
		p.bar.StartWithoutRender()
	}
	if sized {
		p.bar.ChangeMax64(total)
	}
	if p.bar.Set64(done) == nil && time.Since(p.start) >= progressDelay {
		line := strings.TrimSpace(p.bar.String())
		fmt.Fprintf(os.Stderr, "\r%-*s", p.width, line)
		p.width = max(p.width, utf8.RuneCountInString(line))
	}
}

func (p *progress) erase() {
	if p.width > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", p.width, "")
		p.width = 0
	}
}
