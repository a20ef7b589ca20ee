package report

import (
	"errors"
	"regexp"
	"strings"
	"testing"
	"time"
)

func TestTargets(t *testing.T) {
	result := Result{Ours: 12, Theirs: 9, Ratio: 0.75}
	for target, want := range map[Target]bool{
		{}: true, Times(0.75): true, Times(0.76): false, Within(3 * time.Nanosecond): true, Within(2 * time.Nanosecond): false,
	} {
		if target.met(result) != want {
			t.Errorf("%v: met is not %v", target, want)
		}
	}
}

func TestMissesAndWrongResultsAreCounted(t *testing.T) {
	var out strings.Builder
	r := Report{Out: &out, Picked: regexp.MustCompile("^picked")}
	sleep := Repeat(func() error { time.Sleep(leastSample); return nil })
	easy := Row{Check: func() error { return Equal(1, 1) }, Ours: sleep, Theirs: sleep}
	impossible, wrong := easy, easy
	impossible.Target, wrong.Check = Times(1e9), func() error { return Equal(1, 2) }

	r.Group("picked/either", func(g *Group) error { g.Compare(impossible, easy); return nil })
	r.Group("picked/missed", func(g *Group) error { g.Compare(impossible); g.Limit("size", 2, 1, "B"); return nil })
	r.Group("picked/wrong", func(g *Group) error { g.Compare(wrong); return nil })
	r.Group("other", func(*Group) error { return errors.New("not picked") })
	if len(r.Results) != 4 || r.Misses() != 2 || r.Failures != 1 {
		t.Errorf("%d rows, %d missed, %d failed:\n%s", len(r.Results), r.Misses(), r.Failures, &out)
	}
}
