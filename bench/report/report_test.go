package report

import (
	"errors"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAFloorIsARatioOrASlack(t *testing.T) {
	result := Result{Ours: 12, Theirs: 9, Ratio: 0.75}
	for text, want := range map[string]bool{"0.75": true, "0.76": false, "3ns": true, "2.5ns": false} {
		floor, err := parseFloor(text)
		if err != nil || floor.isMetBy(result) != want {
			t.Errorf("%s: met is not %v (error %v)", text, want, err)
		}
	}
	for _, text := range []string{"0", "-1", "0ns", ""} {
		if _, err := parseFloor(text); err == nil {
			t.Errorf("%q, which no row could miss, was taken for a floor", text)
		}
	}
}

func TestAnUnknownCPUGetsTheLowerFloor(t *testing.T) {
	const table = "# a comment\ng\tratio\tpeer\t1\t3\t2\ng\tslack\tpeer\t2\t1ns\t2ns\n"
	for family, want := range map[Family]string{Zen3: "3, 1 ns more", Zen5: "2, 2 ns more", Unknown: "2, 2 ns more"} {
		floors, err := ParseFloors(table, family)
		got := floors[rowKey{"g", "ratio", "peer", 1}].String() + ", " + floors[rowKey{"g", "slack", "peer", 2}].String()
		if err != nil || got != want {
			t.Errorf("family %d: got %s and error %v, want %s", family, got, err, want)
		}
	}
}

// sleeper returns a row that calls each before every sample of ours.
func sleeper(each func()) Row {
	sleep := Repeat(func() error { time.Sleep(MedianOfFew.sample); return nil })
	return Row{Peer: "sleep", Check: func() error { return nil }, Ours: func(n int) error { each(); return sleep(n) }, Theirs: sleep}
}

func TestMissesAndWrongResultsAreCounted(t *testing.T) {
	var out strings.Builder
	r := Report{Out: &out, Picked: regexp.MustCompile("^picked"), Method: MedianOfFew}
	r.Floors = Floors{{"picked/missed", "hard", "sleep", 1}: {ratio: 1e9}}
	samples := 0
	easy := sleeper(func() { samples++ })
	hard := easy
	hard.Job = "hard"
	wrong := easy
	wrong.Check = func() error { return Equal(1, 2) }

	r.Group("picked/missed", func(g *Group) error {
		g.Compare(hard)
		g.Compare(easy)
		g.Limit("size", 2, 1, "B")
		g.Inform("size", 2, "B")
		return nil
	})
	r.Group("picked/wrong", func(g *Group) error { g.Compare(wrong); return nil })
	r.Group("other", func(*Group) error { return errors.New("not picked") })
	if len(r.Results) != 4 || r.Misses() != 2 || r.Failures != 1 {
		t.Errorf("%d rows, %d missed, %d failed:\n%s", len(r.Results), r.Misses(), r.Failures, &out)
	}
	if samples != 2*r.Method.Rounds {
		t.Errorf("a miss and a pass took %d samples, want %d each", samples, r.Method.Rounds)
	}
}

func TestTwoCoresMustBeatOne(t *testing.T) {
	tally := Tally{Results: []Result{{Name: "group", Job: "job", OurCores: 1, Ours: 10}}}
	for nanoseconds, want := range map[float64]bool{9: false, 10: true} {
		if got := tally.isNoFasterThanOneCore(Result{Name: "group", Job: "job", OurCores: 2, Ours: nanoseconds}); got != want {
			t.Errorf("%g ns against 10: got %v", nanoseconds, got)
		}
	}
}

func TestARowHasTheCoresThatItStates(t *testing.T) {
	if usualCores < 2 {
		t.Skip("needs two cores")
	}
	r := Report{Out: io.Discard, Picked: regexp.MustCompile(""), Method: Method{Rounds: 1}}
	var had, stated []int
	row := sleeper(func() { had = append(had, runtime.GOMAXPROCS(0)) })
	r.Group("group", func(g *Group) error {
		g.Compare(row)
		g.Compare(row.On(TwoCores))
		return nil
	})
	for _, result := range r.Results {
		stated = append(stated, result.OurCores)
	}
	if want := []int{1, 2}; !slices.Equal(had, want) || !slices.Equal(stated, want) {
		t.Errorf("had %v cores and stated %v, want %v", had, stated, want)
	}
}

func TestMarkdownHasOneFigureInACell(t *testing.T) {
	tally := Tally{Results: []Result{
		{Table: "Runs", Job: "Memory", OurCores: 2, Figure: quantity(1234.5, "MiB")},
		{Table: "Runs", Job: "a | b", OurCores: 2, TheirCores: 1, Peer: "copy", Ours: 1500, Theirs: 999.6, Ratio: 0.6666, Floor: "1", Missed: true},
	}}
	want := `### Runs

| Job | Cores | Time | Peer | Its cores | Its time | Ratio | Floor |
|---|--:|--:|---|--:|--:|--:|--:|
| a \| b | 2 | 1.5 µs | copy | 1 | 1 µs | **0.667** | 1 |

| Measure | Cores | Result | Limit |
|---|--:|--:|--:|
| Memory | 2 | 1230 MiB |  |

`
	if got := string(tally.Markdown()); got != want {
		t.Errorf("got\n%s", got)
	}
}
