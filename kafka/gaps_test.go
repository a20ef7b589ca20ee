package kafka

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

func TestAGapBetweenSegmentsFailsWhereNothingShowsCompaction(t *testing.T) {
	middle := kafkatest.Name(2000, ".log")
	last := kafkatest.Name(4000, ".log")
	failed := func(segment string, position int, gap Range) string {
		return fmt.Sprintf("%[1]s: byte %[2]d: %[3]v %[4]v\n%[1]s: gap %[4]v", segment, position, ErrGap, gap)
	}
	const noted = ".log: gap {2000 4000}"
	missing := func(l *kafkatest.Log) { delete(l.MapFS, middle) }

	for what, c := range map[string]struct {
		cleaner string
		do      func(*kafkatest.Log)
		want    string
	}{
		"missing": {"", missing, failed(".log", 50_000, Range{2000, 4000})},
		"emptied": {"0\n0\n", func(l *kafkatest.Log) { l.Set(middle, nil) }, failed("2000.log", 0, Range{2000, 4000})},
		"cut": {
			"0\n1\norders 1 9\n", func(l *kafkatest.Log) { l.Set(middle, l.MapFS[middle].Data[:49_000]) },
			failed("2000.log", 49_000, Range{3960, 4000}),
		},
		"listed by the cleaner": {"0\n1\norders 0 9\n", missing, noted},
		"without the cleaner's list": {"", func(l *kafkatest.Log) {
			missing(l)
			delete(l.MapFS, cleanerOffsetsName)
		}, noted},
		"in the middle of a swap": {"", func(l *kafkatest.Log) {
			l.Set(middle+".swap", l.MapFS[middle].Data)
			missing(l)
		}, noted},
		"with a gap inside a later segment": {"", func(l *kafkatest.Log) {
			missing(l)
			l.Set(last, l.MapFS[last].Data[1000:])
		}, noted},
	} {
		l := orders()
		for name := range l.MapFS {
			if strings.HasSuffix(name, "index") {
				delete(l.MapFS, name)
			}
		}
		l.Set(cleanerOffsetsName, []byte(c.cleaner))
		c.do(l)
		for _, name := range []string{".", "orders-0"} {
			if got := findings(t, l, name); got != c.want {
				t.Errorf("%s, in %s: got\n%s\nwant\n%s", what, name, got, c.want)
			}
		}
		err := Options{AllowGaps: true}.CheckEach(t.Context(), l, []string{"."}, func(r FileReport) error {
			if r.Failed() {
				t.Errorf("%s, with AllowGaps: %+v", what, r)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestKRaftsLogHasNoGapsAndStartsAtACheckpoint(t *testing.T) {
	for what, c := range map[string]struct {
		segments   map[int64][]byte
		checkpoint int64
		want       error
		lost       Range
	}{
		"from 0":                {segments: map[int64][]byte{0: batchesAt(0, 1), 2: batchesAt(2)}},
		"from a checkpoint":     {segments: map[int64][]byte{5: batchesAt(5, 6), 7: nil}, checkpoint: 5},
		"from before one":       {segments: map[int64][]byte{5: batchesAt(5, 6), 7: nil}, checkpoint: 6},
		"from after one":        {map[int64][]byte{5: batchesAt(5, 6), 7: nil}, 4, ErrMetadataStart, Range{4, 5}},
		"with none":             {map[int64][]byte{5: nil}, 0, ErrMetadataStart, Range{0, 5}},
		"a gap between":         {map[int64][]byte{0: batchesAt(0, 1), 5: batchesAt(5)}, 0, ErrMetadataGap, Range{2, 5}},
		"a gap inside":          {map[int64][]byte{0: batchesAt(0, 1, 3, 4)}, 0, ErrMetadataGap, Range{2, 3}},
		"a gap before the last": {map[int64][]byte{0: batchesAt(0, 1, 3)}, 0, ErrMetadataGap, Range{2, 3}},
	} {
		fsys := fstest.MapFS{}
		for base, segment := range c.segments {
			fsys[metadataPartition+"/"+segmentName(base)] = &fstest.MapFile{Data: segment}
		}
		if c.checkpoint > 0 {
			name := fmt.Sprintf("%s/%020d-0000000001.checkpoint", metadataPartition, c.checkpoint)
			fsys[name] = &fstest.MapFile{Data: kafkatest.Checkpoint(1)}
		}
		var damage []Damage
		err := Options{AllowGaps: true}.CheckEach(t.Context(), fsys, []string{"."}, func(r FileReport) error {
			damage = append(damage, r.Damage...)
			return r.Err
		})
		var got Damage
		if len(damage) > 0 {
			got = damage[0]
		}
		asWanted := len(damage) <= 1 && errors.Is(got.Err, c.want) && got.Lost == c.lost
		if err != nil || !asWanted {
			t.Errorf("%s: %+v, %v", what, damage, err)
		}
	}
}
