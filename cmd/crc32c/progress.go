package main

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

const (
	// Work that is over sooner than this shows no bar.
	progressDelay = 500 * time.Millisecond

	// The rate is that of about the last five seconds.
	rateSamples = int(5 * time.Second / tick)

	leastBar, mostBar = 10, 40 // columns
	besideBar         = 60     // columns that the longest usual text takes
)

// progress counts the bytes of a job, for the bar that the console draws.
// Counting is safe from any goroutine, and costs one atomic add.
type progress struct {
	total, done atomic.Int64
	surveys     atomic.Int32 // under way, and so still adding to total
	hidden      atomic.Bool

	// The console's lock guards the rest.
	start   time.Time
	samples []sample // one for each tick, oldest first
	width   int      // of what is on the screen
}

type sample struct {
	at   time.Time
	done int64
}

func newProgress(visible bool) *progress {
	now := time.Now()
	p := &progress{start: now, samples: []sample{{at: now}}}
	p.hidden.Store(!visible)
	return p
}

// hide turns the bar off.
func (p *progress) hide() { p.hidden.Store(true) }

// expect adds n bytes to the job. Without it the bar shows no time left.
func (p *progress) expect(n int64) { p.total.Add(n) }

// add counts n bytes as done.
func (p *progress) add(n int64) { p.done.Add(n) }

func (p *progress) draw() {
	if p.hidden.Load() {
		return
	}
	now := sample{time.Now(), p.done.Load()}
	oldest := p.samples[0]
	p.samples = append(p.samples[max(len(p.samples)-rateSamples, 0):], now)
	elapsed := now.at.Sub(p.start)
	if now.done == 0 || elapsed < progressDelay {
		return
	}
	state := progressState{
		done:    now.done,
		total:   p.total.Load(),
		growing: p.surveys.Load() > 0,
		rate:    float64(now.done-oldest.done) / now.at.Sub(oldest.at).Seconds(),
		elapsed: elapsed,
	}
	columns := usableColumns()
	line := state.line(columns)
	p.width = min(max(p.width, len(line)), columns)
	fmt.Fprintf(os.Stderr, "\r%-*s", p.width, line)
}

func (p *progress) erase() {
	if p.width > 0 {
		fmt.Fprintf(os.Stderr, "\r%*s\r", min(p.width, usableColumns()), "")
		p.width = 0
	}
}

// usableColumns leaves the last one free. A line that wraps cannot be overwritten.
func usableColumns() int {
	columns, _, err := term.GetSize(int(os.Stderr.Fd()))
	if err != nil || columns == 0 { // as on a serial line
		columns = 80
	}
	return columns - 1
}

// A progressState is what the bar shows at one moment.
type progressState struct {
	done, total int64
	growing     bool    // total is that of the files found so far
	rate        float64 // bytes a second
	elapsed     time.Duration
}

// line returns the fullest line that fits.
func (s progressState) line(columns int) string {
	for _, line := range s.lines(columns) {
		if len(line) <= columns {
			return line
		}
	}
	return ""
}

// lines returns the ways to show s, from the fullest to the shortest.
func (s progressState) lines(columns int) []string {
	amount := binaryUnits(float64(s.done))
	speed := binaryUnits(s.rate) + "/s"
	clock := "[" + s.elapsed.Round(time.Second).String() + "]"
	if s.done > s.total { // which is then not known
		return []string{amount + ", " + speed + " " + clock, amount + ", " + speed, amount}
	}

	over := ""
	if s.growing {
		over = "over "
	}
	const mostSeconds = 1000 * 60 * 60
	if seconds := float64(s.total-s.done) / s.rate; seconds < mostSeconds {
		left := time.Duration(seconds+1) * time.Second
		clock = "[" + over + left.String() + " left]"
	}
	long := fmt.Sprintf("%s of %s%s, %s %s", amount, over, binaryUnits(float64(s.total)), speed, clock)
	if s.growing { // a bar would run backwards
		return []string{long, speed + " " + clock, amount}
	}

	share := float64(s.done) / float64(s.total)
	percent := fmt.Sprintf("%3d%%", int(100*share))
	withoutBar := []string{percent + " " + long, percent + " " + speed + " " + clock, percent + " " + clock, percent}
	width := min(columns-besideBar, mostBar) // by the terminal's alone, so that the bar holds still
	if width < leastBar {
		return withoutBar
	}
	filled := strings.Repeat("=", int(share*float64(width)))
	withBar := fmt.Sprintf("%s |%-*s| %s", percent, width, filled, long)
	return append([]string{withBar}, withoutBar...)
}

// binaryUnits returns "512 B" or "1.5 GiB".
func binaryUnits(bytes float64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%.0f B", bytes)
	}
	const prefixes = "KMGTPE"
	unit := 0
	bytes /= 1024
	for bytes >= 1000 && unit < len(prefixes)-1 {
		bytes /= 1024
		unit++
	}
	return fmt.Sprintf("%.1f %ciB", bytes, prefixes[unit])
}
