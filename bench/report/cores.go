package report

import (
	"os"
	"runtime"
	"strconv"
)

// Cores says how many cores each side of a row uses. While a row runs, this process
// and its children are held to the larger number, so ratios do not depend on the
// size of the machine.
type Cores int

// The ways to share out cores.
const (
	OneCore  Cores = iota // one for each side
	TwoCores              // two for ours, against a peer that has one thread
	TwoEach               // two for each side
)

func (c Cores) ours() int   { return [...]int{1, 2, 2}[c] }
func (c Cores) theirs() int { return [...]int{1, 1, 2}[c] }

// usualCores is what a group has outside its rows.
var usualCores = min(2, runtime.GOMAXPROCS(0))

// confine holds this process, and any that it starts, to n cores.
func confine(n int) error {
	runtime.GOMAXPROCS(n)
	if err := os.Setenv("GOMAXPROCS", strconv.Itoa(n)); err != nil {
		return err
	}
	return pin(n)
}

// On runs body on the cores that ours has under c, for a [Group.Limit] or a
// [Group.Inform] inside it. It leaves body out if those were not asked for, or if
// the machine lacks them. An error fails the group.
func (g *Group) On(c Cores, body func() error) {
	n := c.ours()
	switch {
	case g.err != nil, g.report.Cores != 0 && g.report.Cores != n:
	case n > usualCores:
		g.Skip("a row needs two cores")
	default:
		before := runtime.GOMAXPROCS(0)
		g.fail(confine(n))
		if g.err == nil {
			g.fail(body())
		}
		g.fail(confine(before))
	}
}
