// Package report times our code beside a peer, and prints the ratio beside its target.
package report

import (
	"fmt"
	"io"
	"regexp"
	"runtime"
	"time"
)

// A Row is one job, done by us and by a peer.
type Row struct {
	Peer   string // the peer's name
	Bytes  int64  // bytes per job, if a rate means something
	Target Target

	// Check runs first, and returns an error unless both sides give the right result.
	Check func() error

	// Ours and Theirs each do the job n times.
	Ours, Theirs func(n int) error

	// Reset, if set, runs untimed before each call of Ours or Theirs.
	Reset func() error
}

// A Report prints rows as they are measured.
type Report struct {
	Out    io.Writer
	Picked *regexp.Regexp // the names of the groups to run
	Budget time.Duration  // how long to time a row for

	Tally
}

// A Tally is what a report has found so far.
type Tally struct {
	Results  []Result
	Failures int // groups that gave an error
}

// A Group is the rows that share a name and their inputs.
type Group struct {
	report *Report
	name   string
	err    error
}

const layout = "%-38s %-22s %21s %21s %8s  %-9s %s\n"

// Heading prints the names of the columns.
func (r *Report) Heading() {
	r.printf(layout, "row", "peer", "ours", "theirs", "ratio", "target", "")
}

// Group runs body if name is picked. Body prepares inputs and adds rows.
func (r *Report) Group(name string, body func(*Group) error) {
	if !r.Picked.MatchString(name) {
		return
	}
	g := Group{report: r, name: name}
	if err := body(&g); err != nil {
		g.err = err
	}
	if g.err != nil {
		r.Failures++
		r.printf("%-38s FAILED: %v\n", name, g.err)
	}
}

// Misses counts the rows that missed their targets.
func (r *Report) Misses() int {
	misses := 0
	for _, result := range r.Results {
		if result.Missed {
			misses++
		}
	}
	return misses
}

func (r *Report) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(r.Out, format, args...) // a closed pipe ends the process
}

// Compare checks, times and prints a row. Given several, it takes their targets
// as alternatives, of which one must be met. An error fails the group.
func (g *Group) Compare(rows ...Row) {
	results, met := make([]Result, len(rows)), false
	for i, row := range rows {
		if g.err != nil {
			return
		}
		if row.Bytes >= 1<<20 {
			runtime.GC() // so that the garbage of the set-up is charged to neither side
		}
		results[i], g.err = measure(row, g.report.Budget)
		met = met || row.Target.met(results[i])
	}
	if g.err != nil {
		return
	}
	for i, result := range results {
		result.Name, result.Missed = g.name, !met
		g.report.Results = append(g.report.Results, result)
		g.report.printf(layout, g.name, result.Peer, pace(result.Ours, result.Bytes), pace(result.Theirs, result.Bytes),
			fmt.Sprintf("%.2fx", result.Ratio), rows[i].Target, verdict(met))
	}
}

// Limit prints a figure that has no peer, such as a pause or a heap size, beside
// the most that it may be.
func (g *Group) Limit(what string, got, most float64, unit string) {
	g.report.Results = append(g.report.Results, Result{Name: g.name, Peer: what, Missed: got > most})
	g.report.printf(layout, g.name, what, fmt.Sprintf("%.3g %s", got, unit), "", "", fmt.Sprintf("<%.3g", most), verdict(got <= most))
}

// Skip prints why a row is left out, such as a peer that is not installed.
func (g *Group) Skip(why string) {
	g.report.printf("%-38s left out: %s\n", g.name, why)
}

func verdict(met bool) string {
	if met {
		return ""
	}
	return "MISS"
}

// pace formats the nanoseconds that a job takes, with its rate if it has a size.
func pace(ns float64, bytes int64) string {
	scaled, unit := ns, "ns"
	for _, next := range []string{"µs", "ms", "s"} {
		if scaled >= 999.5 {
			scaled, unit = scaled/1000, next
		}
	}
	if bytes == 0 {
		return fmt.Sprintf("%.3g %s", scaled, unit)
	}
	return fmt.Sprintf("%.3g %s %6.1f GB/s", scaled, unit, float64(bytes)/ns)
}
