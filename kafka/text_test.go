package kafka

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"
)

func TestATextFileFailsJustWhereKafkaRefusesIt(t *testing.T) {
	const id = "topic_id: bvH8Ya9qS--fN8U4zsorAQ"
	const noID = `line 2 is not "topic_id: " and the 22 characters of an ID`
	const space = ": it starts or ends with a space, which Kafka refuses"
	for _, c := range []struct {
		kind       Kind
		text, want string
	}{
		{HighWatermarks, "", ""},
		{HighWatermarks, "0\n", ""},
		{HighWatermarks, "0\n0\n", ""},
		{HighWatermarks, "0\n2\na 0 5\nb.c 1 -1", ""},
		{HighWatermarks, "+0\r\n01\r\na\t0  5 \r\n", ""},
		{HighWatermarks, "0\r1\ra 0 5\r", ""},
		{HighWatermarks, "\x00\x00\x00\x00", "line 1 is not the version 0"},
		{HighWatermarks, strings.Repeat("\x00", 70_000), "line 1 is not text"},
		{HighWatermarks, "1\n0\n", "line 1 is not the version 0"},
		{HighWatermarks, "\ufeff0\n0\n", "line 1 is not the version 0: it has a byte-order mark, which Kafka refuses"},
		{LogStartOffsets, "0\n-1\n", "line 2 is not a count"},
		{LogStartOffsets, "0\n1 \na 0 5\n", "line 2 is not a count" + space},
		{LogStartOffsets, "0\n2\na 0 5\n", "line 4 is not there, although line 2 has the count 2"},
		{CleanerOffsets, "0\n1\na 0 5\n\n", "line 4 is blank, which Kafka refuses"},
		{CleanerOffsets, "0\n1\na 0 5\nb 0 5", "line 4 is not expected, as line 2 has the count 1"},
		{CleanerOffsets, "0\n1\n a 0 5\n", "line 3 starts with a space"},
		{CleanerOffsets, "0\n1\n\xff 0 5\n", "line 3 is not UTF-8"},
		{CleanerOffsets, "0\n1\na 2147483648 5\n", "line 3 is not a topic, a partition and an offset"},

		{LeaderEpochs, "", ""},
		{LeaderEpochs, "0\n2\n0 0\n1 500\n", ""},
		{LeaderEpochs, "0\n1\n0 0 0\n", "line 3 is not an epoch and an offset"},
		{LeaderEpochs, "0\n1\n-1 0\n", "line 3 is not an epoch and an offset"},

		{PartitionMetadata, "version: 0\n" + id, ""},
		{PartitionMetadata, "version:\t1\r\n" + id + "==\r\nmore\r\n", ""},
		{PartitionMetadata, "", `line 1 is not "version: 0"`},
		{PartitionMetadata, "version:0\n" + id, `line 1 is not "version: 0"`},
		{PartitionMetadata, "version: 0\n", noID},
		{PartitionMetadata, "version: 0\n" + id[:30], noID},
		{PartitionMetadata, "version: 0\n" + id + " ", noID + space},
		{PartitionMetadata, "version: 0\ntopic_id: AAAAAAAAAAAAAAAAAAAAAA", noID},
	} {
		var r io.Reader = strings.NewReader(c.text)
		if len(c.text) < 100 {
			r = iotest.OneByteReader(r)
		}
		file := readText(r, c.kind)
		got := ""
		if file.fault != nil {
			got = strings.TrimPrefix(file.fault.Err.Error(), "bad entry: ")
		}
		if got != c.want || file.err != nil {
			t.Errorf("%v, %.40q: got %q and %v, want %q", c.kind, c.text, got, file.err, c.want)
		}
	}
}

func TestAFailedReadOfATextFileIsNoVerdict(t *testing.T) {
	file := readText(io.MultiReader(strings.NewReader("0\n0\n"), iotest.ErrReader(os.ErrClosed)), HighWatermarks)
	if !errors.Is(file.err, os.ErrClosed) || file.offsets != nil {
		t.Errorf("%+v", file)
	}
}

func FuzzText(f *testing.F) {
	kinds := []Kind{RecoveryPoints, LeaderEpochs, PartitionMetadata}
	f.Add(uint8(0), "0\n1\na 0 5\n")
	f.Add(uint8(1), "0\r\n1\r\n0 5\r\n")
	f.Add(uint8(2), "version: 0\ntopic_id: bvH8Ya9qS--fN8U4zsorAQ")
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		kind := kinds[int(which)%len(kinds)]
		file := readText(strings.NewReader(text), kind)
		unix := readText(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)), kind)
		if file.err != nil || (file.fault == nil) != (unix.fault == nil) || file.entries != unix.entries {
			t.Fatalf("%+v, but with other line ends %+v", file, unix)
		}
		if file.fault != nil && file.fault.Position > int64(len(text)) {
			t.Fatalf("%+v", file.fault)
		}
	})
}
