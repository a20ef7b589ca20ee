package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const nameWidth = 40

func (r *Report) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(r.Out, format, args...) // a closed pipe ends the process
}

func (r *Report) printLine(name, peer, cores, ours, theirs, ratio, floor, job string) {
	line := fmt.Sprintf("%-*s %-28s %-5s %20s %20s %6s  %-16s %s", nameWidth, name, peer, cores, ours, theirs, ratio, floor, job)
	r.printf("%s\n", strings.TrimRight(line, " "))
}

// Heading prints the names of the columns.
func (r *Report) Heading() {
	r.printLine("row", "peer", "cores", "ours", "theirs", "ratio", "floor", "job")
}

func (r *Report) printFailure(name string, err error) {
	r.printf("%-*s FAILED: %v\n", nameWidth, name, err)
}

// PrintUnusedFloors names the floors that no row met or missed although their group ran,
// as when a peer is not installed or a job has been reworded.
func (r *Report) PrintUnusedFloors() {
	for key := range r.Floors {
		groupRan := slices.ContainsFunc(r.Results, func(result Result) bool { return result.Name == key.group })
		rowRan := slices.ContainsFunc(r.Results, func(result Result) bool { return result.key() == key })
		if groupRan && !rowRan {
			r.printf("%-*s NOT CHECKED: %s, against %s\n", nameWidth, key.group, key.job, key.peer)
		}
	}
}

func (r *Report) printResult(result Result) {
	floor := cmp.Or(result.Floor, "-")
	if result.Missed {
		floor += "  MISS"
	}
	if result.Peer == "" {
		r.printLine(result.Name, "", strconv.Itoa(result.OurCores), result.Figure, "", "", floor, result.Job)
		return
	}
	r.printLine(result.Name, result.Peer, fmt.Sprint(result.OurCores, " : ", result.TheirCores),
		pace(result.Ours, result.Bytes), pace(result.Theirs, result.Bytes), number(result.Ratio), floor, result.Job)
}

// Markdown returns the results as tables for the manual, with one figure in a cell
// and misses in bold. Under each heading, the rows that have no peer come last.
func (t Tally) Markdown() []byte {
	var headings []string
	for _, result := range t.Results {
		if !slices.Contains(headings, result.Table) {
			headings = append(headings, result.Table)
		}
	}
	var page bytes.Buffer
	for _, heading := range headings {
		var ratios, figures string
		for _, r := range t.Results {
			switch {
			case r.Table != heading:
			case r.Peer == "":
				figures += cells(r.Job, strconv.Itoa(r.OurCores), boldIf(r.Missed, r.Figure), r.Floor)
			default:
				ratios += cells(r.Job, strconv.Itoa(r.OurCores), duration(r.Ours), r.Peer, strconv.Itoa(r.TheirCores),
					duration(r.Theirs), boldIf(r.Missed, number(r.Ratio)), r.Floor)
			}
		}
		fmt.Fprintf(&page, "### %s\n\n", heading)
		if ratios != "" {
			page.WriteString("| Job | Cores | Time | Peer | Its cores | Its time | Ratio | Floor |\n|---|--:|--:|---|--:|--:|--:|--:|\n" + ratios + "\n")
		}
		if figures != "" {
			page.WriteString("| Measure | Cores | Result | Limit |\n|---|--:|--:|--:|\n" + figures + "\n")
		}
	}
	return page.Bytes()
}

func cells(texts ...string) string {
	for i, text := range texts {
		texts[i] = strings.ReplaceAll(text, "|", `\|`)
	}
	return "| " + strings.Join(texts, " | ") + " |\n"
}

func boldIf(bold bool, text string) string {
	if bold {
		return "**" + text + "**"
	}
	return text
}

// number rounds to three digits, and never uses an exponent.
func number(x float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', 2, 64), 64)
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func quantity(x float64, unit string) string { return strings.TrimSpace(number(x) + " " + unit) }

func duration(ns float64) string {
	unit := "ns"
	for _, next := range []string{"µs", "ms", "s"} {
		if ns >= 999.5 {
			ns, unit = ns/1000, next
		}
	}
	return quantity(ns, unit)
}

// pace formats the nanoseconds that a job takes, with its rate if it has a size.
func pace(ns float64, bytes int64) string {
	if bytes == 0 {
		return duration(ns)
	}
	return fmt.Sprintf("%s %6.1f GB/s", duration(ns), float64(bytes)/ns)
}
