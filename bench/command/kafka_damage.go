package command

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"time"

	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

// kafkaDamageRows times the search past damage, and salvage.
func kafkaDamageRows(r *report.Report) {
	for _, s := range searches {
		withCommand(r, "kafka/search/"+s.name, s.measure)
	}
	withCommand(r, "kafka/search/pipe", searchPipe)
	withCommand(r, "kafka/salvage", salvageSegment)
}

// A search is a kind of damaged segment that the command must get through in linear time.
type search struct {
	name, words string
	segment     func(size int) []byte
	size        int     // it is timed at this size, and at a tenth of it
	most        float64 // seconds for each GB
}

var searches = []search{
	{"random", "random bytes", randomJunk, 200 << 20, 1},
	{"zeros", "zeros", zeroJunk, 200 << 20, 1},
	{"numbers", "small integers", kafkatest.Numbers, 40 << 20, 10},
	{"pairs", "pairs of a false header and a good batch", kafkatest.FalsePairs, 40 << 20, 40},
	{"claims", "false headers that each claim 30 MiB", longClaims(2), 80 << 20, 40},
	{"old-claims", "false headers of magic 0 that each claim 30 MiB", longClaims(0), 40 << 20, 40},
	{"scattered", "false headers that end anywhere", scatteredClaims, 40 << 20, 40},
}

func zeroJunk(size int) []byte { return append(make([]byte, size), 0xff) }

func randomJunk(size int) []byte {
	junk := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(junk)
	return junk
}

// longClaims has 30 MiB of zeros after the headers, so that every claim must be checked.
func longClaims(magic byte) func(size int) []byte {
	const claim = 30 << 20
	return func(size int) []byte {
		return append(kafkatest.FalseClaims(size, magic, claim), make([]byte, claim)...)
	}
}

func scatteredClaims(size int) []byte {
	const headerSize = 64
	random := rand.New(rand.NewPCG(1, 2))
	header := kafkatest.Append(nil, 2, 1, 1, headerSize)
	header[17]++ // the CRC
	segment := make([]byte, 0, size)
	for left := size; left > headerSize; left -= headerSize {
		binary.BigEndian.PutUint32(header[8:], uint32(headerSize-12+random.IntN(left-headerSize)))
		segment = append(segment, header...)
	}
	return segment
}

func (s search) measure(b bed) error {
	if err := errors.Join(b.writeDamaged("small", s.segment(s.size/10)), b.writeDamaged("large", s.segment(s.size))); err != nil {
		return err
	}
	b.On(report.OneCore, func() error {
		small, errSmall := b.timeSearch("small")
		large, errLarge := b.timeSearch("large")
		if err := errors.Join(errSmall, errLarge); err != nil {
			return err
		}
		b.Limit("crc32c kafka, searching "+s.words, large/(float64(s.size)/1e9), s.most, "s per GB")
		b.Limit("crc32c kafka, searching ten times as many "+s.words, large/small, 15, "times as long")
		return nil
	})
	return b.kafkaMemory("searching "+s.words, "large")
}

// writeDamaged writes the damage, and then two good batches that end with offset 2³⁰+1.
func (b bed) writeDamaged(name string, damage []byte) error {
	return b.write(name, func(w io.Writer) error {
		good := kafkatest.Append(kafkatest.Append(nil, 2, 1<<30, 1, 100), 2, 1<<30+1, 1, 100)
		_, err := io.Copy(w, io.MultiReader(bytes.NewReader(damage), bytes.NewReader(good)))
		return err
	})
}

// timeSearch returns the least seconds in which the command gets through a file of writeDamaged.
func (b bed) timeSearch(name string) (float64, error) {
	least := math.Inf(1)
	for range 3 {
		start := time.Now()
		if _, err := b.Output("sh", "-c", `"$0" kafka "$1" | grep -q " to 1073741825$"`, b.crc32c, name); err != nil {
			return 0, fmt.Errorf("the batches after the damage were not found: %w", err)
		}
		least = min(least, time.Since(start).Seconds())
	}
	return least, nil
}

func searchPipe(b bed) error {
	if err := b.writeDamaged("segment", randomJunk(200<<20)); err != nil {
		return err
	}
	return b.scriptMemory("searching random bytes in a pipe", `cat segment | "$0" kafka -`)
}

func salvageSegment(b bed) error {
	const size, batchSize = 128 << 20, 1 << 10
	const name = "orders-0/00000000000000000000.log"
	if err := errors.Join(os.Mkdir(b.Path("orders-0"), 0o777), b.writeSegment(name, size/batchSize, batchSize)); err != nil {
		return err
	}
	if _, err := b.Output("dd", "if=/dev/zero", "of="+name, "bs=4096", "seek=1000", "count=1", "conv=notrunc,fsync"); err != nil {
		return err
	}
	salvage := func() error {
		cmd := exec.Command(b.crc32c, "kafka", "--salvage", b.Path("out"), b.Path(name))
		err := cmd.Run()
		if cmd.ProcessState.ExitCode() != 1 {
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
			batches, err := b.countBatches("out")
			return errors.Join(errSalvage, err, report.Equal(batches, size/batchSize-4))
		},
	}
	b.Compare(row.On(report.OneCore))
	b.Compare(row.On(report.TwoCores))
	return errors.Join(reset(), b.kafkaMemory("salvage", "--salvage", "out", name))
}
