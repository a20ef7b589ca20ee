package command

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

// kafkaDamageRows times the search past damage, and salvage.
func kafkaDamageRows(r *report.Report) {
	withCommand(r, "kafka/search/random", func(b bed) error { return searchPast(b, "random bytes", rand.NewChaCha8([32]byte{})) })
	withCommand(r, "kafka/search/zeros", func(b bed) error { return searchPast(b, "zeros", zeros{}) })
	withCommand(r, "kafka/search/false-headers", searchFalseHeaders)
	withCommand(r, "kafka/salvage", salvageSegment)
}

type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// writeDamaged writes a good batch, the damage, and another good batch.
func (b bed) writeDamaged(name string, damage func(io.Writer) error) error {
	return b.write(name, func(file io.Writer) error {
		w := bufio.NewWriterSize(file, chunkSize)
		_, _ = w.Write(kafkatest.Append(nil, 2, 0, 1, 100))
		err := damage(w)
		_, _ = w.Write(kafkatest.Append(nil, 2, 1<<30, 1, 100))
		return errors.Join(err, w.Flush())
	})
}

// timeSearch returns the median seconds in which the command gets through a file of writeDamaged.
func (b bed) timeSearch(name string) (float64, error) {
	var seconds [5]float64
	for i := range seconds {
		start := time.Now()
		_, err := b.Output("sh", "-c", `"$0" kafka "$1" | grep -q "offsets 0 to 1073741824"`, b.crc32c, name)
		if seconds[i] = time.Since(start).Seconds(); err != nil {
			return 0, fmt.Errorf("the batch after the damage was not found: %w", err)
		}
	}
	slices.Sort(seconds[:])
	return seconds[len(seconds)/2], nil
}

func searchPast(b bed, words string, junk io.Reader) error {
	const size = gib / 2
	err := b.writeDamaged("segment", func(w io.Writer) error {
		_, err := io.CopyN(w, junk, size)
		return err
	})
	if err != nil {
		return err
	}
	b.On(report.OneCore, func() error {
		seconds, err := b.timeSearch("segment")
		if err == nil {
			b.Limit("crc32c kafka, searching 512 MiB of "+words, seconds*1e3/(size/1e9), 1000, "ms per GB")
		}
		return err
	})
	return errors.Join(
		b.kafkaMemory("searching "+words, "segment"),
		b.scriptMemory("searching "+words+" in a pipe", `cat segment | "$0" kafka -`))
}

// searchFalseHeaders compares a million plausible headers, which claim any number
// of the bytes after them, with a tenth as many.
func searchFalseHeaders(b bed) error {
	const size = 64
	counts := []int{100_000, 1_000_000}
	for _, count := range counts {
		random, header := rand.New(rand.NewPCG(1, 2)), kafkatest.Append(nil, 2, 1, 1, size)
		header[17]++ // the CRC
		err := b.writeDamaged(fmt.Sprint(count), func(w io.Writer) error {
			for left := count; left > 0; left-- {
				binary.BigEndian.PutUint32(header[8:], uint32(size-12+random.IntN(left*size)))
				_, _ = w.Write(header)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	b.On(report.OneCore, func() error {
		few, errFew := b.timeSearch(fmt.Sprint(counts[0]))
		many, errMany := b.timeSearch(fmt.Sprint(counts[1]))
		if err := errors.Join(errFew, errMany); err != nil {
			return err
		}
		b.Inform("crc32c kafka, searching a million false headers", many, "s")
		// Linear is 10, and quadratic 100. The larger file also outgrows the caches.
		b.Limit("crc32c kafka, that time over the time for 100,000", many/few, 20, "times")
		return nil
	})
	return b.kafkaMemory("searching a million false headers", fmt.Sprint(counts[1]))
}

func salvageSegment(b bed) error {
	const size, batchSize = 128 << 20, 1 << 10
	const name = "orders-0/00000000000000000000.log"
	if err := errors.Join(os.Mkdir(b.Path("orders-0"), 0o777), b.writeSegment(name, 0, size/batchSize, batchSize)); err != nil {
		return err
	}
	if _, err := b.Output("dd", "if=/dev/zero", "of="+name, "bs=4096", "seek=1000", "count=1", "conv=notrunc,fsync"); err != nil {
		return err
	}
	salvage := func() error {
		cmd := exec.Command(b.crc32c, "kafka", "--salvage", b.Path("out"), b.Path(name))
		if err := cmd.Run(); cmd.ProcessState.ExitCode() != 1 {
			return fmt.Errorf("no damage was found: %w", err)
		}
		return nil
	}
	reset := func() error { return errors.Join(os.RemoveAll(b.Path("out")), os.RemoveAll(b.Path("copy"))) }
	row := report.Row{
		Job: "crc32c kafka --salvage, 128 MiB with a zeroed page", Peer: "dd conv=fsync", Bytes: size, Reset: reset,
		Ours: report.Repeat(salvage), Theirs: b.Job("dd", "if="+name, "of=copy", "bs=256K", "conv=fsync"),
		Check: func() error {
			errSalvage := errors.Join(reset(), salvage())
			batches, err := b.countBatches(b.crc32c, "out")
			return errors.Join(errSalvage, err, report.Equal(batches, size/batchSize-4))
		},
	}
	b.Compare(row.On(report.OneCore))
	b.Compare(row.On(report.TwoCores))
	return errors.Join(reset(), b.kafkaMemory("salvage", "--salvage", "out", name))
}
