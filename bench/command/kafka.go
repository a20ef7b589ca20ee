package command

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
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
	withCommand(r, "kafka/folder", checkFolders)
	kafkaDamageRows(r)
	kafkaBatchRows(r)
}

// writeSegment writes count batches of one record, with the offsets from first on.
func (b bed) writeSegment(name string, first uint64, count, batchSize int) error {
	return b.write(name, func(file io.Writer) error {
		w := bufio.NewWriterSize(file, chunkSize)
		batch := kafkatest.Segment(1, batchSize)
		for i := range uint64(count) {
			binary.BigEndian.PutUint64(batch, first+i) // which the CRC does not cover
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
	if err := b.writeSegment("segment", 0, count, batchSize); err != nil {
		return err
	}
	row := report.Row{
		Job: "crc32c kafka, 1 GiB in batches of " + words, Peer: "bufio + hash/crc32", Bytes: int64(count * batchSize),
		Ours: b.Job(b.crc32c, "kafka", "segment"), Theirs: b.Job(peer, "segment"),
		Check: func() error {
			ours, errOurs := b.countBatches(b.crc32c, "segment")
			theirs, errTheirs := b.Output(peer, "segment")
			return errors.Join(errOurs, errTheirs, report.Equal(fmt.Sprintln(ours), theirs))
		},
	}
	b.Compare(row.On(report.OneCore))
	b.Compare(row.On(report.TwoCores))
	return b.kafkaMemory("1 GiB in batches of "+words, "segment")
}

// countBatches returns how many batches a build of the command finds in intact files.
func (b bed) countBatches(program, path string) (batches int, err error) {
	out, err := b.Output(program, "kafka", "--json", path)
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

// release is the commit of 0.1.0, which checked each segment by itself and read no index.
const release = "7dc14dc"

// checkFolders shows what it costs to judge partitions as wholes.
func checkFolders(b bed) error {
	peer := b.Path("crc32c-0.1.0")
	build := exec.Command("sh", "-c", `mkdir "$0" && git -C .. archive `+release+` | tar -xC "$0" && go build -C "$0" -o "$1" ./cmd/crc32c`, b.Path("release"), peer)
	if build.Run() != nil {
		b.Skip("0.1.0 cannot be built from this clone")
		return nil
	}
	for _, folder := range []struct {
		name, words string
		partitions  int
		broker      kafkatest.Broker
	}{
		{"large", "4 segments of 128 MiB", 1, kafkatest.Broker{Segments: 4, Batches: 128 << 10, Size: 1 << 10}},
		{"small", "2,000 segments of 64 KiB", 200, kafkatest.Broker{Segments: 10, Batches: 64, Size: 1 << 10}},
	} {
		folder.broker.Magic, folder.broker.Records = 2, 10
		log := folder.broker.Write(0)
		var bytes int64
		for i := range folder.partitions {
			for _, dir := range []string{"bare", "indexed"} {
				partition := fmt.Sprintf("%s/%s/orders-%d", folder.name, dir, i)
				if err := os.MkdirAll(b.Path(partition), 0o777); err != nil {
					return err
				}
				for name, file := range log.MapFS {
					name, inPartition := strings.CutPrefix(name, "orders-0")
					isSegment := strings.HasSuffix(name, ".log")
					var err error
					switch {
					case dir == "indexed" && isSegment:
						err = os.Link(b.Path(fmt.Sprintf("%s/bare/orders-%d%s", folder.name, i, name)), b.Path(partition+name))
						bytes += int64(len(file.Data))
					case dir == "indexed" && inPartition || isSegment:
						err = os.WriteFile(b.Path(partition+name), file.Data, 0o666)
					}
					if err != nil {
						return err
					}
				}
			}
		}
		if _, err := b.Output("sync"); err != nil {
			return err
		}

		compare := func(dir, words string) {
			path := folder.name + "/" + dir
			row := report.Row{
				Job: "crc32c kafka, " + folder.words + words, Peer: "crc32c 0.1.0", Bytes: bytes,
				Ours: b.Job(b.crc32c, "kafka", path), Theirs: b.Job(peer, "kafka", path),
				Check: func() error {
					ours, errOurs := b.countBatches(b.crc32c, path)
					theirs, errTheirs := b.countBatches(peer, path)
					return errors.Join(errOurs, errTheirs, report.Equal(ours, theirs))
				},
			}
			b.Compare(row.On(report.OneCore))
			b.Compare(row.On(report.TwoEach))
		}
		compare("bare", "")
		compare("indexed", ", with indexes and snapshots that 0.1.0 does not read")
		if err := b.kafkaMemory(folder.words+", with indexes", folder.name+"/indexed"); err != nil {
			return err
		}
	}
	return nil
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
