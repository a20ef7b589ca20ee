package command

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

var batchSizes = []struct {
	name, words string
	bytes       int
}{{"72B", "72 B", 72}, {"16KiB", "16 KiB", 16 << 10}, {"1MB", "1 MB", 1_000_000}}

func kafkaRows(r *report.Report) {
	r.Table("Kafka")
	for _, size := range batchSizes {
		withCommand(r, "kafka/segment/"+size.name, func(b bed) error { return scanSegment(b, size.words, size.bytes) })
	}
	withCommand(r, "kafka/segment/2GiB", scanLargestBatch)
	withCommand(r, "kafka/folder/large", checkLargeSegments)
	withCommand(r, "kafka/folder/small", checkSmallSegments)
	kafkaDamageRows(r)
	kafkaBatchRows(r)
}

// writeSegment writes count batches of one record, with the offsets from 0 on.
func (b bed) writeSegment(name string, count, batchSize int) error {
	return b.write(name, func(file io.Writer) error {
		w := bufio.NewWriterSize(file, chunkSize)
		batch := kafkatest.Segment(1, batchSize)
		for i := range uint64(count) {
			binary.BigEndian.PutUint64(batch, i) // which the CRC does not cover
			_, _ = w.Write(batch)
		}
		return w.Flush()
	})
}

func scanSegment(b bed, words string, batchSize int) error {
	peer, err := b.Build("command/plainscan")
	if err != nil {
		return err
	}
	count := gib / batchSize
	if err := b.writeSegment("segment", count, batchSize); err != nil {
		return err
	}
	return b.againstPlainscan(peer, "1 GiB in batches of "+words, "segment", int64(count*batchSize))
}

// againstPlainscan has both programs check an intact segment or folder.
func (b bed) againstPlainscan(peer, what, path string, bytes int64) error {
	row := report.Row{
		Job: "crc32c kafka, " + what, Peer: "bufio + hash/crc32", Bytes: bytes,
		Ours: b.Job(b.crc32c, "kafka", path), Theirs: b.Job(peer, path),
		Check: func() error {
			ours, errOurs := b.countBatches(path)
			theirs, errTheirs := b.Output(peer, path)
			return errors.Join(errOurs, errTheirs, report.Equal(fmt.Sprintln(ours), theirs))
		},
	}
	b.Compare(row.On(report.OneCore))
	b.Compare(row.On(report.TwoCores))
	return b.kafkaMemory(what, path)
}

// countBatches returns how many batches the command finds in intact files.
func (b bed) countBatches(path string) (batches int, err error) {
	out, err := b.Output(b.crc32c, "kafka", "--json", path)
	for line := range strings.Lines(out) {
		var file struct{ Batches int }
		err = errors.Join(err, json.Unmarshal([]byte(line), &file))
		batches += file.Batches
	}
	return batches, err
}

// scanLargestBatch takes the memory for one batch of the greatest length, nearly all a hole.
func scanLargestBatch(b bed) error {
	const size = 12 + math.MaxInt32
	head := kafkatest.Segment(1, 72)
	binary.BigEndian.PutUint32(head[8:], math.MaxInt32)
	binary.BigEndian.PutUint32(head[17:], crc32c.AppendZeros(crc32c.Checksum(head[21:]), size-int64(len(head))))
	if err := errors.Join(os.WriteFile(b.Path("segment"), head, 0o666), os.Truncate(b.Path("segment"), size)); err != nil {
		return err
	}
	return b.kafkaMemory("one batch of 2 GiB", "segment")
}

// checkLargeSegments and checkSmallSegments show what it costs to judge partitions as wholes.
func checkLargeSegments(b bed) error {
	broker := kafkatest.Broker{Segments: 4, Batches: 64 << 10, Magic: 2, Records: 10, Size: 1 << 10}
	return checkFolder(b, "4 segments of 64 MiB", broker, 1)
}

func checkSmallSegments(b bed) error {
	broker := kafkatest.Broker{Segments: 10, Batches: 64, Magic: 2, Records: 10, Size: 1 << 10}
	return checkFolder(b, "2,000 segments of 64 KiB", broker, 200)
}

// checkFolder times a broker's folder. The peer reads only its segments.
func checkFolder(b bed, words string, broker kafkatest.Broker, partitions int) error {
	peer, err := b.Build("command/plainscan")
	if err != nil {
		return err
	}
	partition, err := fs.Sub(broker.Write(0), "orders-0")
	if err != nil {
		return err
	}
	for i := range partitions {
		if err := os.CopyFS(b.Path(fmt.Sprintf("data/orders-%d", i)), partition); err != nil {
			return err
		}
	}
	if _, err := b.Output("sync"); err != nil {
		return err
	}
	bytes := int64(partitions * broker.Segments * broker.Batches * broker.Size)
	return b.againstPlainscan(peer, words+" with their indexes", "data", bytes)
}

// kafkaMemory holds "crc32c kafka" to its limit on memory. Damage is no error here.
func (b bed) kafkaMemory(what string, args ...string) error {
	return b.scriptMemory(what, `"$0" kafka `+strings.Join(args, " "))
}

// scriptMemory is kafkaMemory for a shell's command, in which $0 is crc32c.
func (b bed) scriptMemory(what, script string) error {
	if !proc.Installed("time") {
		b.Skip("peak memory needs GNU time")
		return nil
	}
	peak, err := b.PeakMiB("sh", "-c", script+"; test $? -le 1", b.crc32c)
	if err == nil {
		b.Limit("crc32c kafka, peak memory, "+what, peak, 64, "MiB")
	}
	return err
}
