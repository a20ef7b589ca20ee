package main

import (
	"encoding/hex"
	"fmt"

	"github.com/crc32c/crc32c/run"
)

// A runInfo describes the records of an envelope that holds a run, as info --json prints it.
type runInfo struct {
	Layout     run.Layout `json:"layout"`
	Records    int64      `json:"records"`
	KeyWidth   *int       `json:"key_width,omitempty"` // nil if the keys differ in length
	ValueBytes int64      `json:"value_bytes"`
	KeyBytes   int64      `json:"key_bytes"`
	Tombstones int64      `json:"tombstones"`
	Version    int        `json:"version"`
	Filter     bool       `json:"filter"`
	Metadata   string     `json:"metadata"`
}

func describeRun(r *run.Run) *runInfo {
	info := runInfo{
		Layout:     r.Layout(),
		Records:    r.Len(),
		ValueBytes: r.ValueBytes(),
		KeyBytes:   r.KeyBytes(),
		Tombstones: r.Tombstones(),
		Version:    r.Version(),
		Filter:     r.HasFilter(),
		Metadata:   hex.EncodeToString(r.Metadata()),
	}
	if width, fixed := r.KeyWidth(); fixed {
		info.KeyWidth = &width
	}
	return &info
}

// print passes each line of the description to field, which leaves out those that are empty.
func (r *runInfo) print(field func(label, value string)) {
	keys := plural(r.KeyBytes, "byte", "bytes") + " in all"
	if r.KeyWidth != nil {
		keys = plural(int64(*r.KeyWidth), "byte", "bytes") + " each"
	}
	filter := "no"
	if r.Filter {
		filter = "yes"
	}
	field("version", fmt.Sprint(r.Version))
	field("layout", string(r.Layout))
	field("records", fmt.Sprint(r.Records))
	field("keys", keys)
	field("values", plural(r.ValueBytes, "byte", "bytes")+" in all")
	field("tombstones", fmt.Sprint(r.Tombstones))
	field("filter", filter)
	field("user data", r.Metadata)
}
