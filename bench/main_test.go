package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crc32c/crc32c/bench/report"
)

func TestTheListsOfGroupsNameOnlyThoseThatExist(t *testing.T) {
	var listing strings.Builder
	runSuites(&report.Report{Out: &listing, Picked: regexp.MustCompile(""), List: true}, "")
	existing := strings.Fields(listing.String())

	table, err := report.ParseFloors(floors, report.Unknown)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range slices.Concat(usualGroups, table.Groups()) {
		dependsOnTheCPU := strings.HasPrefix(name, "kernel/")
		if !dependsOnTheCPU && !slices.Contains(existing, name) {
			t.Errorf("no group is called %s", name)
		}
	}
}
