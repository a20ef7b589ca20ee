// Package report times our code beside a peer, and prints the ratio beside its floor.
//
// A report is tables, a table is groups, and a group is the rows that share their
// inputs. Groups are chosen by name, so all costly set-up belongs inside one.
// Every row gets the same number of rounds, and stands or falls by its own floor.
package report

import (
	"cmp"
	"io"
	"regexp"
	"runtime"
)

// A Row is one job, done by us and by a peer.
type Row struct {
	Job   string // in plain words, as the manual shows it; by default the group's name
	Peer  string // the peer's name
	Bytes int64  // bytes per job, if a rate means something
	Cores Cores

	// Check runs first, and returns an error unless both sides give the right result.
	Check func() error

	// Ours and Theirs each do the job n times.
	Ours, Theirs func(n int) error

	// Reset, if set, runs untimed before each call of Ours or Theirs.
	Reset func() error
}

// On returns the same row for other cores.
func (row Row) On(cores Cores) Row {
	row.Cores = cores
	return row
}

// A Report prints rows as they are measured.
type Report struct {
	Out    io.Writer
	Picked *regexp.Regexp // the names of the groups to run
	Floors Floors
	Cores  int // if not zero, only the rows in which ours has this many
	Method Method
	List   bool // print the names of the groups, and run none

	Tally
	table string
}

// A Tally is what a report has found so far.
type Tally struct {
	Results  []Result
	Failures int // groups that gave an error
}

// A Result is a measured row. One from [Group.Limit] or [Group.Inform] has no peer.
type Result struct {
	Table, Name, Job     string
	OurCores, TheirCores int
	Floor                string // empty if the row only informs
	Missed               bool

	Peer         string
	Bytes        int64
	Ours, Theirs float64 // median nanoseconds per job
	Ratio        float64 // the median over the rounds of their time divided by ours

	Figure string // with its unit, if there is no peer
}

// Misses counts the rows that missed their floors.
func (t Tally) Misses() int {
	misses := 0
	for _, result := range t.Results {
		if result.Missed {
			misses++
		}
	}
	return misses
}

// Table gives the heading under which [Tally.Markdown] puts the groups that follow.
func (r *Report) Table(heading string) { r.table = heading }

// A Group is the rows that share a name and their inputs.
type Group struct {
	report *Report
	name   string
	err    error
}

// Group runs body, on two cores, if name is picked. Body prepares inputs and adds rows.
func (r *Report) Group(name string, body func(*Group) error) {
	if !IsChild() && r.picks(name) {
		r.run(name, body)
	}
}

// picks reports whether to run a group. In a listing it prints the name instead.
func (r *Report) picks(name string) bool {
	picked := r.Picked.MatchString(name)
	if picked && r.List {
		r.printf("%s\n", name)
	}
	return picked && !r.List
}

func (r *Report) run(name string, body func(*Group) error) {
	g := Group{report: r, name: name, err: confine(usualCores)}
	if g.err == nil {
		g.fail(body(&g))
	}
	if g.err != nil {
		r.printFailure(name, g.err)
		r.Failures++
	}
}

func (g *Group) fail(err error) { g.err = cmp.Or(g.err, err) }

// Add holds a result to its floor, and prints it.
func (g *Group) Add(result Result) {
	result.Table = g.report.table
	result.Name = g.name
	result.OurCores = runtime.GOMAXPROCS(0)
	if floor, ok := g.report.Floors[result.key()]; ok {
		result.Floor = floor.String()
		result.Missed = !floor.isMetBy(result) || g.report.isNoFasterThanOneCore(result)
	}
	g.report.Results = append(g.report.Results, result)
	g.report.printResult(result)
}

// isNoFasterThanOneCore reports whether a row on two cores failed to beat the same row on one.
func (t Tally) isNoFasterThanOneCore(result Result) bool {
	onOneCore := result.key()
	onOneCore.cores = 1
	for _, earlier := range t.Results {
		if result.OurCores == 2 && earlier.key() == onOneCore {
			return result.Ours >= earlier.Ours
		}
	}
	return false
}

// Compare checks, times and prints a row. An error fails the group.
func (g *Group) Compare(row Row) {
	g.On(row.Cores, func() (err error) {
		if row.Bytes >= 1<<20 {
			runtime.GC() // so that the garbage of the set-up is charged to neither side
		}
		result := Result{
			Job: cmp.Or(row.Job, g.name), Peer: row.Peer, Bytes: row.Bytes,
			TheirCores: row.Cores.theirs(),
		}
		if result.Ours, result.Theirs, result.Ratio, err = g.report.Method.measure(row); err != nil {
			return err
		}
		g.Add(result)
		return nil
	})
}

// Limit prints a figure that has no peer, such as a pause or a heap size, beside
// the most that it may be.
func (g *Group) Limit(what string, got, most float64, unit string) {
	g.Add(Result{Job: what, Figure: quantity(got, unit), Floor: quantity(most, unit), Missed: got > most})
}

// Inform prints a figure that has neither a peer nor a limit.
func (g *Group) Inform(what string, got float64, unit string) {
	g.Add(Result{Job: what, Figure: quantity(got, unit)})
}

// Skip prints why a row is left out, such as a peer that is not installed.
func (g *Group) Skip(why string) {
	g.report.printf("%-*s left out: %s\n", nameWidth, g.name, why)
}
