package command

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"slices"

	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
	"github.com/crc32c/crc32c/kafka"
)

// kafkaBatchRows times the calls for one batch.
func kafkaBatchRows(r *report.Report) {
	for _, size := range batchSizes {
		r.Group("kafka/verify/"+size.name, inMemory("kafka.Verify, batches of "+size.words, size.bytes, verifyOurs, verifyPlain))
		r.Group("kafka/stamp/"+size.name, inMemory("kafka.Stamp, batches of "+size.words, size.bytes, stampOurs, stampPlain))
	}
}

// A pass treats each of the batches, and stops at an error.
type pass func(batches [][]byte) error

// inMemory times a pass over 256 KiB of batches, or over one that is larger.
func inMemory(job string, batchSize int, ours, theirs pass) func(*report.Group) error {
	return func(g *report.Group) error {
		segment := kafkatest.Segment(max(256<<10/batchSize, 1), batchSize)
		intact := bytes.Clone(segment)
		batches := slices.Collect(slices.Chunk(segment, batchSize))
		// With a CRC spoiled, a pass must either refuse it or put it right.
		notices := func(side pass) bool {
			defer copy(segment, intact)
			passes := side(batches) == nil
			batches[len(batches)-1][17]++
			return passes && (side(batches) != nil) != bytes.Equal(segment, intact)
		}
		g.Compare(report.Row{
			Job: job, Peer: "hash/crc32", Bytes: int64(len(segment)),
			Ours:   report.Repeat(func() error { return ours(batches) }),
			Theirs: report.Repeat(func() error { return theirs(batches) }),
			Check: func() error {
				if !notices(ours) || !notices(theirs) {
					return errors.New("a side misjudges a CRC")
				}
				return nil
			},
		})
		return nil
	}
}

func verifyOurs(batches [][]byte) error {
	for _, b := range batches {
		if err := kafka.Verify(b); err != nil {
			return err
		}
	}
	return nil
}

func stampOurs(batches [][]byte) error {
	for _, b := range batches {
		if err := kafka.Stamp(b); err != nil {
			return err
		}
	}
	return nil
}

var (
	castagnoli  = crc32.MakeTable(crc32.Castagnoli)
	errBadBatch = errors.New("bad batch")
)

func framed(b []byte) bool {
	return len(b) >= 61 && b[16] == 2 && int(binary.BigEndian.Uint32(b[8:])) == len(b)-12
}

func verifyPlain(batches [][]byte) error {
	for _, b := range batches {
		if !framed(b) || crc32.Checksum(b[21:], castagnoli) != binary.BigEndian.Uint32(b[17:]) {
			return errBadBatch
		}
	}
	return nil
}

func stampPlain(batches [][]byte) error {
	for _, b := range batches {
		if !framed(b) {
			return errBadBatch
		}
		binary.BigEndian.PutUint32(b[17:], crc32.Checksum(b[21:], castagnoli))
	}
	return nil
}
