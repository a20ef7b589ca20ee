package crc

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"strings"

	"github.com/crc32c/crc32c/bench/report"
)

// The plot's edges within the picture, and the powers of two that it buffers.
const (
	left, right, top, bottom = 50.0, 780.0, 60.0, 340.0
	shortest, longest        = 3, 29
)

type point struct{ bytes, rate float64 }

// Chart draws the rows for aligned buffers as an SVG picture of speed against length.
func Chart(results []report.Result, machine string) []byte {
	const ours = "crc32c"
	lines, ceiling := map[string][]point{}, 50.0
	for _, r := range results {
		if !strings.HasPrefix(r.Name, "crc/size=") || !strings.HasSuffix(r.Name, "/align=0") {
			continue
		}
		size := float64(r.Bytes)
		lines[r.Peer] = append(lines[r.Peer], point{size, size / r.Theirs})
		if r.Peer == Std {
			lines[ours] = append(lines[ours], point{size, size / r.Ours})
		}
		ceiling = max(ceiling, 50*math.Ceil(size/min(r.Ours, r.Theirs)/50))
	}
	x := func(size float64) float64 { return left + (right-left)*(math.Log2(size)-shortest)/(longest-shortest) }
	y := func(rate float64) float64 { return bottom - (bottom-top)*rate/ceiling }

	var svg bytes.Buffer
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 810 375" font-family="sans-serif" font-size="13" fill="#333">`)
	draw(`<rect width="100%%" height="100%%" fill="#fff"/>`)
	draw(`<text x="%g" y="24" font-size="16" font-weight="bold">GB/s on one core, by length of input</text>`, left)
	draw(`<text x="%g" y="43">%s</text>`, left, html.EscapeString(machine))
	for rate := 0.0; rate <= ceiling; rate += 50 {
		draw(`<path d="M%g %.1fH%g" stroke="#ddd"/><text x="%g" y="%.1f" text-anchor="end">%g</text>`, left, y(rate), right, left-8, y(rate)+4, rate)
	}
	for power := shortest + 1; power <= longest; power += 3 {
		draw(`<path d="M%.1f %gv5" stroke="#999"/><text x="%.1[1]f" y="%[3]g" text-anchor="middle">%d %s</text>`,
			x(math.Exp2(float64(power))), bottom, bottom+20, 1<<(power%10), []string{"B", "KiB", "MiB"}[power/10])
	}
	for i, name := range []string{ours, ISAL, Std} {
		if lines[name] == nil {
			continue
		}
		colour := []string{"#0b62d6", "#d9730d", "#666"}[i]
		var points strings.Builder
		for _, p := range lines[name] {
			fmt.Fprintf(&points, "%.1f,%.1f ", x(p.bytes), y(p.rate))
		}
		draw(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2.5" stroke-linejoin="round"/>`, &points, colour)
		draw(`<text x="%g" y="%g" fill="%s" font-size="15" font-weight="bold">%s</text>`, left+12, top+22+20*float64(i), colour, name)
	}
	draw(`</svg>`)
	return svg.Bytes()
}
