package report

import (
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// A Floor is the worst that a row may do. The zero Floor lets anything pass.
type Floor struct {
	ratio float64 // the peer's time divided by ours is at least this
	slack float64 // if not zero, we take at most this many nanoseconds more than the peer
}

// parseFloor reads a ratio such as "1.5", or a slack such as "2ns".
func parseFloor(text string) (Floor, error) {
	if ratio, err := strconv.ParseFloat(text, 64); err == nil && ratio > 0 {
		return Floor{ratio: ratio}, nil
	}
	if slack, err := strconv.ParseFloat(strings.TrimSuffix(text, "ns"), 64); err == nil && slack > 0 {
		return Floor{slack: slack}, nil
	}
	return Floor{}, fmt.Errorf("%q is neither a ratio nor nanoseconds above zero", text)
}

func (f Floor) isMetBy(r Result) bool {
	if f.slack > 0 {
		return r.Ours-r.Theirs <= f.slack
	}
	return r.Ratio >= f.ratio
}

// String is empty for the zero Floor.
func (f Floor) String() string {
	switch {
	case f.slack > 0:
		return duration(f.slack) + " more"
	case f.ratio > 0:
		return number(f.ratio)
	}
	return ""
}

// A Family is a family of CPUs.
type Family int

// The families that have been measured, and all others.
const (
	Unknown Family = iota
	Zen3
	Zen5
)

// HostFamily returns the family of this machine's CPU.
func HostFamily() Family {
	if cpuid.CPU.VendorID != cpuid.AMD {
		return Unknown
	}
	hasAVX512 := cpuid.CPU.Has(cpuid.AVX512F)
	switch {
	case cpuid.CPU.Family == 25 && !hasAVX512: // Zen 4 shares the number
		return Zen3
	case cpuid.CPU.Family == 26 && hasAVX512:
		return Zen5
	}
	return Unknown
}

// A rowKey tells a row from all others.
type rowKey struct {
	group, job, peer string
	cores            int // ours
}

func (r Result) key() rowKey {
	return rowKey{group: r.Name, job: r.Job, peer: r.Peer, cores: r.OurCores}
}

// Floors holds the floor of each row, for one family of CPUs.
type Floors map[rowKey]Floor

// Groups returns the names of the groups that have floors.
func (f Floors) Groups() []string {
	var names []string
	for key := range f {
		names = append(names, key.group)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// ParseFloors reads a table whose columns, between tabs, are a row's group, job, peer and
// cores, and its floors on Zen 3 and on Zen 5. An unknown family gets the lower of the two.
func ParseFloors(table string, family Family) (Floors, error) {
	reader := csv.NewReader(strings.NewReader(table))
	reader.Comma = '\t'
	reader.Comment = '#'
	reader.LazyQuotes = true
	reader.FieldsPerRecord = 6
	lines, err := reader.ReadAll()
	if err != nil {
		return nil, err
	}
	floors := Floors{}
	for _, fields := range lines {
		key := rowKey{group: fields[0], job: fields[1], peer: fields[2]}
		if key.cores, err = strconv.Atoi(fields[3]); err != nil {
			return nil, fmt.Errorf("the cores of %s: %w", key.group, err)
		}
		if floors[key], err = floorFor(family, fields[4], fields[5]); err != nil {
			return nil, fmt.Errorf("the floor of %s: %w", key.group, err)
		}
	}
	return floors, nil
}

func floorFor(family Family, zen3Text, zen5Text string) (Floor, error) {
	zen3, err := parseFloor(zen3Text)
	if err != nil {
		return Floor{}, err
	}
	zen5, err := parseFloor(zen5Text)
	if err != nil {
		return Floor{}, err
	}
	switch family {
	case Zen3:
		return zen3, nil
	case Zen5:
		return zen5, nil
	}
	return Floor{ratio: min(zen3.ratio, zen5.ratio), slack: max(zen3.slack, zen5.slack)}, nil
}
