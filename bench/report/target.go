package report

import (
	"fmt"
	"time"

	"github.com/klauspost/cpuid/v2"
)

// A Target is what a row must reach. The zero Target is for rows that only inform.
type Target struct {
	times float64
	slack time.Duration
}

// Times is the target of running at least ratio times as fast as the peer.
func Times(ratio float64) Target { return Target{times: ratio} }

// Within is the target of taking at most slack longer than the peer.
func Within(slack time.Duration) Target { return Target{slack: slack} }

// OnZen5 is Times(zen5) on AMD family 26, and Times(elsewhere) on any other CPU.
func OnZen5(zen5, elsewhere float64) Target {
	if cpuid.CPU.VendorID == cpuid.AMD && cpuid.CPU.Family == 26 {
		return Times(zen5)
	}
	return Times(elsewhere)
}

func (t Target) met(r Result) bool {
	if t.slack > 0 {
		return r.Ours-r.Theirs <= float64(t.slack)
	}
	return r.Ratio >= t.times
}

func (t Target) String() string {
	switch {
	case t.slack > 0:
		return "+" + t.slack.String()
	case t.times > 0:
		return fmt.Sprintf("%.3gx", t.times)
	}
	return "-"
}
