package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/crc32c/crc32c/kafka"
)

// These tests read what real brokers wrote.

// outsideData returns the path of a folder of other projects' files, and the rows of its SOURCES.tsv.
func (sh *shell) outsideData(name string) (dir string, rows [][]string) {
	if os.Getenv("CRC32C_TEST_DATA") == "" {
		sh.t.Skip("CRC32C_TEST_DATA is not set")
	}
	dir = filepath.Join(os.Getenv("CRC32C_TEST_DATA"), name)
	table, err := os.ReadFile(filepath.Join(dir, "SOURCES.tsv"))
	sh.must(err)
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		rows = append(rows, strings.Split(line, "\t"))
	}
	if len(rows) == 0 {
		sh.t.Fatal("nothing is listed")
	}
	return dir, rows
}

func TestOutsideSegmentsGetTheirListedVerdicts(t *testing.T) {
	sh := newShell(t)
	dir, rows := sh.outsideData("kafka")
	for _, row := range rows {
		result := sh.run("kafka", "--json", filepath.Join(dir, row[0]))
		s := jsonKafkaFile{jsonSegment: new(jsonSegment)}
		sh.must(json.Unmarshal([]byte(result.stdout), &s))
		verdict, status := listedVerdict(s)
		got := []string{row[0], fmt.Sprint(s.Batches), fmt.Sprint(s.Records), verdict}
		if !slices.Equal(got, row[:4]) || result.status != status || s.OK != (status == 0) {
			t.Errorf("got %s with status %d, want %s", got, result.status, row[:4])
		}
	}
}

// listedVerdict words a report as SOURCES.tsv does, and returns the exit status that goes with it.
func listedVerdict(s jsonKafkaFile) (verdict string, status int) {
	switch {
	case s.BadBatches > 0 && strings.HasPrefix(s.Damage[0].Cause, "CRC mismatch"):
		return fmt.Sprintf("INVALID: %d CRC mismatch at byte %d", s.BadBatches, s.Damage[0].Position), 1
	case s.End == "partial batch":
		return fmt.Sprintf("batches valid; partial tail of %d bytes at byte %d", s.Tail, s.EndPosition), 1
	case s.End == "zero tail":
		return fmt.Sprintf("batches valid; zero tail of %d bytes at byte %d", s.Tail, s.EndPosition), 0
	}
	return "valid", 0
}

func TestRealBrokersGetTheirListedVerdicts(t *testing.T) {
	sh := newShell(t)
	dir, rows := sh.outsideData("brokers")
	for _, row := range rows {
		// The second time, nothing but the partition's own segments may explain a gap.
		sh.must(os.CopyFS(sh.path(row[0]), os.DirFS(filepath.Join(dir, row[0]))))
		sh.write(row[0]+"/cleaner-offset-checkpoint", "")
		for _, folder := range []string{filepath.Join(dir, row[0]), row[0]} {
			got := sh.run("kafka", folder)
			if !strings.Contains(got.stdout, "total: "+row[1]+",") || got.stderr != "" || (got.status == 0) != (row[1] == "OK") {
				t.Errorf("%s: got %+v, want %s", folder, got, row[1])
			}
		}
	}
}

func TestARealTransactionWhoseAbortIsLostIsLeftOut(t *testing.T) {
	sh := newShell(t)
	dir, _ := sh.outsideData("brokers")
	sh.must(os.CopyFS(sh.path("data"), os.DirFS(filepath.Join(dir, "txn"))))
	damaged := segmentName("txn-0", 357)
	for s := kafka.NewScanner(strings.NewReader(sh.read(damaged))); s.Scan(); {
		if s.Batch().Offset == 419 {
			sh.zero(damaged, int(s.Batch().Position)+30, int(s.Position()))
		}
	}
	got := sh.run("kafka", "--quiet", "--salvage", "out", "data")
	if !strings.Contains(got.stdout, "producer 1002's transaction, offsets 399 to 419") {
		t.Errorf("got %+v", got)
	}
	var records int64
	for s := kafka.NewScanner(strings.NewReader(sh.read(strings.Replace(damaged, "data", "out", 1)))); s.Scan(); {
		records += s.Batch().Records
		if b := s.Batch(); b.LastOffset >= 399 && b.Offset <= 419 {
			t.Errorf("the copy has %+v", b)
		}
	}
	if records != 357-21 {
		t.Errorf("the copy has %d records", records)
	}
}
