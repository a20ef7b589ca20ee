package kafka

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

// findings returns a line for each file that is not OK, and for each gap.
func findings(t *testing.T, fsys fs.FS, name string) string {
	t.Helper()
	reports, err := CheckFS(t.Context(), fsys, name)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, r := range reports {
		name := strings.TrimLeft(strings.TrimPrefix(r.Path, "orders-0/"), "0")
		if why := errors.Join(r.Err, r.Skipped); why != nil {
			lines = append(lines, fmt.Sprintf("%s: %v", name, why))
		}
		for _, d := range r.Damage {
			line := fmt.Sprintf("%s: byte %d: %v", name, d.Position, d.Err)
			if d.Lost.Len() > 0 {
				line += fmt.Sprint(" ", d.Lost)
			}
			lines = append(lines, line)
		}
		if r.Gap.Len() > 0 {
			lines = append(lines, fmt.Sprintf("%s: gap %v", name, r.Gap))
		}
		wantFailed := r.Err != nil || len(r.Damage) > 0
		wantOK := !wantFailed && r.Skipped == nil
		if r.Failed() != wantFailed || r.OK() != wantOK {
			t.Errorf("%s: failed: %v, OK: %v, of %+v", name, r.Failed(), r.OK(), r)
		}
	}
	return strings.Join(lines, "\n")
}

func randomBroker(random *rand.Rand) kafkatest.Broker {
	either := func() bool { return random.IntN(2) == 0 }
	return kafkatest.Broker{
		Start: random.Int64N(3) << 33, Segments: 1 + random.IntN(3), Batches: 1 + random.IntN(80), Magic: byte(min(random.IntN(6), 2)),
		Records: 1 + random.IntN(30), Size: 300, Varied: true, Compacted: either(), Appends: random.IntN(4),
		FirstOffsets: either(), Running: either(), IndexBytes: 1 + random.IntN(1000),
	}
}

func TestAHealthyBrokerPasses(t *testing.T) {
	rounds := uint64(500)
	if testing.Short() {
		rounds = 15
	}
	for seed := range rounds {
		broker := randomBroker(rand.New(rand.NewPCG(seed, 2)))
		log := broker.Write(seed)
		for _, fsys := range []fs.FS{log, inOrder{log}} {
			reports, err := CheckFS(t.Context(), fsys, ".")
			if err != nil || len(reports) != len(log.MapFS) {
				t.Fatalf("%+v: %d reports on %d files, %v", broker, len(reports), len(log.MapFS), err)
			}
			for _, r := range reports {
				falseGap := r.Gap.Len() > 0 && !broker.Compacted
				if !r.OK() || falseGap {
					t.Fatalf("%+v: %+v", broker, r)
				}
			}
		}
	}
}

// orders returns three segments, named 0, 2000 and 4000, of 50 batches with 40 records and 1000 bytes.
func orders() *kafkatest.Log {
	l := &kafkatest.Log{MapFS: fstest.MapFS{}}
	for name, file := range intactOrders().MapFS {
		l.Set(name, bytes.Clone(file.Data))
	}
	return l
}

var intactOrders = sync.OnceValue(func() *kafkatest.Log {
	return kafkatest.Broker{Segments: 3, Batches: 50, Magic: 2, Records: 40, Size: 1000}.Write(0)
})

func TestAPartitionIsJudgedAsAWhole(t *testing.T) {
	type log = *kafkatest.Log
	name := kafkatest.Name
	file := func(l log, offset int64, extension string) []byte { return l.MapFS[name(offset, extension)].Data }
	put := func(extension string, at int, value uint32) func(log) {
		return func(l log) { binary.BigEndian.PutUint32(file(l, 2000, extension)[at:], value) }
	}
	remove := func(l log, offset int64, extensions ...string) {
		for _, extension := range extensions {
			delete(l.MapFS, name(offset, extension))
		}
	}
	unmarked := func(l log) { // nothing says where the log ends
		l.SetRecoveryPoint(4000)
		remove(l, 6000, ".snapshot")
		remove(l, 4000, ".timeindex")
	}
	aborted := func(first, last int64) []byte { return kafkatest.AppendAbort(nil, 7, first, last, last+1) }
	untrimmed := func(l log, extension string) []byte {
		l.Set(name(4000, extension), append(file(l, 4000, extension), make([]byte, 240)...))
		return file(l, 4000, extension)
	}
	checkpoint := kafkatest.Checkpoint(3)
	const footer, header = 75, 83 // sizes
	const cut = " (if the index is right, the segment has lost its last records)"
	const kraft = "00000000000000000077-0000000001.checkpoint"

	for _, c := range []struct {
		damage string
		do     func(log)
		want   string
	}{
		{"none", func(log) {}, ""},
		{"an earlier segment over it", func(l log) { l.Set(name(2000, ".log"), file(l, 0, ".log")) }, "2000.log: byte 0: offset outside the segment's range {2000 4000}"},
		{"a later segment over it", func(l log) { l.Set(name(2000, ".log"), file(l, 4000, ".log")) }, "2000.log: byte 0: offset outside the segment's range {2000 4000}"},
		{"the last offset raised", put(".log", 49_004, 3961), "2000.log: byte 49000: offset outside the segment's range {3960 4000}"},
		{"the first offset lowered", put(".log", 4, 1984), "2000.log: byte 0: offset does not rise {2000 2040}"},
		{"a log that starts within a batch", func(l log) {
			l.MapFS = fstest.MapFS{name(2039, ".log"): {Data: file(l, 2000, ".log")}}
		}, ""},
		{"the log's last offset raised", func(l log) { file(l, 4000, ".log")[49_007] |= 1 }, "4000.log: byte 49000: offset does not rise {5960 6000}"},
		{"that, and nothing to show it", func(l log) { unmarked(l); file(l, 4000, ".log")[49_007] |= 1 }, "4000.log: gap {5960 5961}"},
		{"that, by 2³¹", func(l log) { unmarked(l); file(l, 4000, ".log")[49_004] |= 0x80 }, "4000.log: byte 49000: offset outside the segment's range"},

		{"an old message's", func(l log) {
			l.Set(name(6000, ".log"), kafkatest.Append(nil, 1, 6064, 1, 40))
			l.SetRecoveryPoint(6001)
		}, "6000.log: byte 0: offset does not rise {6000 6001}"},
		{"a segment that overflows its indexes", func(l log) {
			l.MapFS = fstest.MapFS{name(0, ".log"): {Data: batchesAt(0, 1<<31, 1<<32)}, name(1<<32+1, ".log"): {}}
		}, ""},
		{"only by its last batch", func(l log) {
			l.MapFS = fstest.MapFS{name(0, ".log"): {Data: batchesAt(0, 1, 1<<31+2)}, name(1<<32, ".log"): {}}
		}, ".log: byte 180: offset outside the segment's range {2 4294967296}"},

		{"zeros below the recovery point", func(l log) { clear(file(l, 4000, ".log")) }, "4000.log: byte 0: the log ends below its recovery point {4000 6000}"},
		{"zeros above it", func(l log) { unmarked(l); remove(l, 4000, ".index"); clear(file(l, 4000, ".log")) }, ""},
		{"zeros in a closed segment", func(l log) { clear(file(l, 2000, ".log")[48_000:]) }, "2000.log: byte 48000: zero tail in a closed file {3920 4000}"},
		{"the last segment deleted", func(l log) { remove(l, 4000, ".log", ".index", ".timeindex") }, "2000.log: byte 50000: the log ends below its recovery point {4000 6000}"},
		{"an empty last segment", func(l log) { l.Set(name(6000, ".log"), nil) }, ""},
		{"a closed segment deleted", func(l log) { remove(l, 2000, ".log", ".timeindex") }, ".log: gap {2000 4000}\n2000.index: " + ErrNoSegment.Error()},
		{"one emptied by compaction", func(l log) { l.Set(name(2000, ".log"), nil); remove(l, 2000, ".index", ".timeindex") }, "2000.log: gap {2000 4000}"},
		{"one emptied otherwise", func(l log) { l.Set(name(2000, ".log"), nil); remove(l, 2000, ".timeindex") },
			"2000.log: gap {2000 4000}\n2000.index: byte 0: bad entry: offset 2239 points past the segment's end, to byte 5000" + cut},
		{"all segments deleted", func(l log) {
			l.MapFS = fstest.MapFS{"orders-0/leader-epoch-checkpoint": {}, "orders-1/00000000000000000000.log": {}}
			l.SetRecoveryPoint(6000)
		}, "orders-0: the log ends below its recovery point of 6000: no segment is left"},

		{"a swap", func(l log) {
			l.Set(name(0, ".log.swap"), slices.Concat(file(l, 0, ".log")[9000:], file(l, 2000, ".log")))
		}, ""},
		{"a damaged swap", func(l log) { l.Set(name(0, ".log.swap"), file(l, 0, ".log")[:1500]) }, ".log.swap: byte 1000: partial batch"},
		{"a swap's index", func(l log) {
			l.Set(name(0, ".log.swap"), file(l, 0, ".log")[:2000])
			l.Set(name(0, ".index.swap"), file(l, 0, ".index"))
		}, ".index.swap: byte 0: bad entry: offset 239 points past the segment's end, to byte 5000" + cut},
		{"a swap over the active segment", func(l log) { l.Set(name(0, ".log.swap"), file(l, 4000, ".log")) }, ".log.swap: byte 0: offset outside the segment's range"},
		{"files that the loader deletes", func(l log) { l.Set(name(0, ".log.deleted"), []byte("x")); l.Set(name(0, ".log.cleaned"), []byte("x")) }, ""},

		{"an entry into a batch", put(".index", 12, 10_001), "2000.index: byte 8: bad entry: offset 2439 points into a batch, at byte 10001 of the segment"},
		{"an entry into the last batch", put(".index", 68, 49_001), "2000.index: byte 64: bad entry: offset 3839 points into a batch, at byte 49001 of the segment"},
		{"an entry past its offset", put(".index", 12, 11_000), "2000.index: byte 8: bad entry: offset 2439 points past its batch, to byte 11000 of the segment"},
		{"an entry past the end", put(".index", 68, 50_000), "2000.index: byte 64: bad entry: offset 3839 points past the segment's end, to byte 50000" + cut},
		{"an entry's offset past the next", put(".index", 8, 600), "2000.index: byte 8: bad entry: offset 2600 lies past the next entry's position"},
		{"an entry's offset past the end", put(".index", 64, 2000), "2000.index: byte 64: bad entry: offset 4000 is past the segment's end" + cut},
		{"an entry out of order", put(".index", 8, 1), "2000.index: byte 8: bad entry: offset 2001 at byte 10000 of the segment is out of order"},
		{"a zeroed entry", func(l log) { clear(file(l, 4000, ".index")[8:16]) }, "4000.index: byte 8: bad entry: it is all zeros, but more entries follow"},
		{"many zeroed entries", func(l log) { l.Set(name(4000, ".index"), slices.Concat(make([]byte, 1<<17), file(l, 4000, ".index"))) },
			"4000.index: byte 0: bad entry: it is all zeros, but more entries follow"},
		{"a stale entry", func(l log) { untrimmed(l, ".index")[15]++ }, ""},
		{"a stale time", func(l log) { untrimmed(l, ".timeindex")[16] = 0 }, ""},
		{"that, once trimmed", func(l log) { file(l, 4000, ".index")[15]++ },
			"4000.index: byte 8: bad entry: offset 4439 points into a batch, at byte 10001 of the segment"},
		{"that, after a clean stop", func(l log) { untrimmed(l, ".index")[15]++; l.Set(cleanShutdownName, nil) },
			"4000.index: byte 8: bad entry: offset 4439 points into a batch, at byte 10001 of the segment"},
		{"zeros from within an entry on", func(l log) { clear(file(l, 4000, ".index")[12:]) },
			"4000.index: byte 8: bad entry: offset 4439 at byte 0 of the segment is out of order"},
		{"an entry that was never right", func(l log) { untrimmed(l, ".index")[12] = 0x80 },
			"4000.index: byte 8: bad entry: offset 4439 at byte -2147473648 of the segment is out of order"},
		{"a closed index with zeros", func(l log) { l.Set(name(0, ".timeindex"), make([]byte, 24)) },
			".timeindex: byte 0: bad entry: it is all zeros, as only the active segment's preallocated space may be"},
		{"a first record at time 0", func(l log) {
			l.Set(name(0, ".log"), kafkatest.Append(nil, 0, 0, 1, 30))
			l.Set(name(0, ".index"), nil)
			l.Set(name(0, ".timeindex"), make([]byte, 12))
		}, ".log: gap {1 2000}"},
		{"a torn entry", func(l log) { l.Set(name(0, ".index"), file(l, 0, ".index")[:11]) }, ".index: byte 8: bad entry: the file ends within it"},
		{"a timestamp", func(l log) { file(l, 2000, ".timeindex")[7] ^= 1 },
			"2000.timeindex: byte 0: bad entry: offset 2239 has the timestamp 1700000021801, but its batch has 1700000021800"},
		{"a time past the end", put(".timeindex", 9*12+8, 2000), "2000.timeindex: byte 108: bad entry: offset 4000 is past the segment's end" + cut},
		{"a time out of order", put(".timeindex", 12+8, 1), "2000.timeindex: byte 12: bad entry: timestamp 1700000023500 at offset 2001 is out of order"},
		{"transactions", func(l log) {
			l.Set(name(2000, ".txnindex"), slices.Concat(aborted(5, 2100), aborted(2050, 2200)))
		}, ""},
		{"a transaction elsewhere", func(l log) { l.Set(name(2000, ".txnindex"), aborted(5, 4000)) },
			"2000.txnindex: byte 0: bad entry: the transaction of offsets 5 to 4000 is out of order"},
		{"a transaction's version", func(l log) { l.Set(name(2000, ".txnindex"), with(aborted(5, 2100), 1, 1)) }, "2000.txnindex: byte 0: bad entry: it has the unknown version 1"},

		{"a snapshot", put(".snapshot", 20, 1), "2000.snapshot: byte 2: CRC mismatch"},
		{"a snapshot's version", func(l log) { file(l, 2000, ".snapshot")[1] = 3 }, "2000.snapshot: byte 0: unknown version 3"},
		{"an empty snapshot", func(l log) { l.Set(name(2000, ".snapshot"), nil) }, "2000.snapshot: byte 0: CRC mismatch: 0 bytes are too few for a snapshot"},

		{"a checkpoint", func(l log) { l.Set(kraft, checkpoint) }, ""},
		{"an empty checkpoint", func(l log) { l.Set("bootstrap.checkpoint", nil) }, "bootstrap.checkpoint: byte 0: incomplete checkpoint: it is empty"},
		{"no footer", func(l log) { l.Set("bootstrap.checkpoint", checkpoint[:len(checkpoint)-footer]) },
			"bootstrap.checkpoint: byte 383: incomplete checkpoint: its footer batch is missing"},
		{"neither header nor footer", func(l log) { l.Set(kraft, kafkatest.Segment(2, 100)) }, "77-0000000001.checkpoint: byte 200: incomplete checkpoint: its footer batch is missing"},
		{"that, in an early bootstrap", func(l log) { l.Set("bootstrap.checkpoint", kafkatest.Segment(2, 100)) }, ""},
		{"a checkpoint less a batch", func(l log) { l.Set(kraft, slices.Concat(checkpoint[:header], checkpoint[header+100:])) },
			"77-0000000001.checkpoint: byte 358: incomplete checkpoint: it has 4 records, but its last offset is 4"},

		{"zeros for leader epochs", func(l log) { l.Set("orders-0/leader-epoch-checkpoint", make([]byte, 8)) },
			"leader-epoch-checkpoint: byte 0: bad entry: line 1 is not the version 0"},
		{"no recovery points yet", func(l log) { l.Set(recoveryPointsName, nil) }, ""},
		{"recovery points from Windows", func(l log) { l.Set(recoveryPointsName, []byte("0\r\n1\r\norders 0 6001\r\n")) },
			"4000.log: byte 50000: the log ends below its recovery point {6000 6001}"},
		{"torn recovery points", func(l log) { l.Set(recoveryPointsName, []byte("0\n2\norders 0 6001\n")) },
			recoveryPointsName + ": byte 18: bad entry: line 4 is not there, although line 2 has the count 2"},
		{"garbled recovery points", func(l log) { l.Set(recoveryPointsName, []byte("0\n1\norders 0 60?1\n")) },
			recoveryPointsName + ": byte 4: bad entry: line 3 is not a topic, a partition and an offset"},
	} {
		l := orders()
		c.do(l)
		for _, fsys := range []fs.FS{l, inOrder{l}} {
			if got := findings(t, fsys, "."); got != c.want {
				t.Errorf("%s: got\n%s\nwant\n%s", c.damage, got, c.want)
			}
			if testing.Short() {
				break
			}
		}
	}
}

func TestAFileNamedAloneIsJudgedWithItsFolder(t *testing.T) {
	l := orders()
	name := kafkatest.Name
	l.MapFS[name(0, ".log")].Data[100]++
	l.MapFS[name(2000, ".index")].Data[15]++
	l.SetRecoveryPoint(6040)
	l.Set("lone.index", nil)
	l.Set("meta.properties", nil)
	l.Set("0-1-v1.log", []byte("another format"))
	for path, want := range map[string]string{
		name(0, ".index"):        ".index: " + ErrDamagedSegment.Error(),
		name(2000, ".log"):       "",
		name(2000, ".timeindex"): "",
		name(2000, ".index"):     "2000.index: byte 8: bad entry: offset 2439 points into a batch, at byte 10001 of the segment",
		name(4000, ".log"):       "4000.log: byte 50000: the log ends below its recovery point {6000 6040}",
		"lone.index":             "lone.index: " + ErrNoSegment.Error(),

		"orders-0/leader-epoch-checkpoint": "",
		"meta.properties":                  "meta.properties: " + ErrNoChecksum.Error(),
		"0-1-v1.log":                       "-1-v1.log: " + ErrRedpanda.Error(),
	} {
		if got := findings(t, l, path); got != want {
			t.Errorf("%s: got\n%s\nwant\n%s", path, got, want)
		}
	}

	l.Set(recoveryPointsName, []byte("junk"))
	if got := findings(t, l, name(4000, ".log")); got != recoveryPointsName+": byte 0: bad entry: line 1 is not the version 0" {
		t.Errorf("with bad recovery points: %s", got)
	}
	partition, err := fs.Sub(orders(), "orders-0")
	if got := findings(t, partition, "."); err != nil || got != "" {
		t.Errorf("as the root: %s, %v", got, err)
	}
}

func TestWorkersFindTheSameFaultsInIndexes(t *testing.T) {
	rounds := uint64(1000)
	if testing.Short() {
		rounds = 20
	}
	faults := 0
	for seed := range rounds {
		random := rand.New(rand.NewPCG(seed, 3))
		broker := randomBroker(random)
		broker.Segments = 1
		broker.Batches = 100
		broker.Running = false
		l := broker.Write(seed)
		s := inMemory(t.Context(), l.MapFS[l.Segments[0].Path(".log")].Data, 1)
		s.place.base = broker.Start
		for _, kind := range []Kind{OffsetIndex, TimeIndex} {
			x := newIndex(kind, &s.place)
			x.entries = l.MapFS[l.Segments[0].Path(extensions[kind])].Data
			if x.len() > 0 && random.IntN(2) == 0 {
				entryEnd := (1 + random.IntN(x.len())) * x.entrySize
				x.entries[entryEnd-1-4*random.IntN(2)] ^= 1 << random.IntN(4)
			}
			x.checkOrder(&s.place)
			if kind == OffsetIndex {
				s.indexes.offsets = x
			} else {
				s.indexes.times = x
			}
		}
		mismatches := func(o outcome) [2]*Damage { return [...]*Damage{o.indexes.offsets.mismatch, o.indexes.times.mismatch} }
		want := mismatches(s.check())
		s.Workers = 3
		if got := mismatches(s.checkInShares(1000 + random.Int64N(5000))); !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d: %+v and %+v, want %+v and %+v", seed, got[0], got[1], want[0], want[1])
		}
		if want != [2]*Damage{} {
			faults++
		}
	}
	if faults < int(rounds)/4 {
		t.Errorf("only %d faults were tried", faults)
	}
}

func TestCheckEachStopsForItsCaller(t *testing.T) {
	calls := 0
	err := Options{}.CheckEach(t.Context(), orders(), []string{"."}, func(FileReport) error { calls++; return fs.ErrClosed })
	if !errors.Is(err, fs.ErrClosed) || calls != 1 {
		t.Errorf("%d calls, %v", calls, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := CheckFS(ctx, orders(), "."); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

// FuzzFolder replaces one of a small partition's files.
func FuzzFolder(f *testing.F) {
	small := func() *kafkatest.Log {
		l := kafkatest.Broker{Segments: 2, Batches: 5, Magic: 2, Records: 2, Size: 70, IndexBytes: 100}.Write(0)
		l.Set(kafkatest.Name(0, ".txnindex"), nil)
		l.Set("bootstrap.checkpoint", kafkatest.Checkpoint(1))
		return l
	}
	names := []string{recoveryPointsName, "bootstrap.checkpoint", kafkatest.Name(0, ".txnindex"), kafkatest.Name(10, ".snapshot")}
	for _, extension := range []string{".log", ".index", ".timeindex"} {
		names = append(names, kafkatest.Name(0, extension), kafkatest.Name(10, extension))
	}
	for i, name := range names {
		f.Add(uint8(i), small().MapFS[name].Data)
	}
	f.Fuzz(func(t *testing.T, which uint8, content []byte) {
		l := small()
		name := names[int(which)%len(names)]
		intact := bytes.Equal(content, l.MapFS[name].Data)
		l.Set(name, content)
		got := findings(t, l, ".")
		streamed := findings(t, inOrder{l}, ".")
		readInFull := len(content) < 14*pageSize // the middle of a longer index's zeros is skipped
		if intact && got != "" {
			t.Fatalf("intact:\n%s", got)
		}
		if readInFull && got != streamed {
			t.Fatalf("at positions:\n%s\nin order:\n%s", got, streamed)
		}

		reports, err := CheckFS(t.Context(), l, name)
		if r := &reports[len(reports)-1]; err == nil && r.CanSalvage() == nil {
			var copied bytes.Buffer
			_, err = Options{}.Salvage(t.Context(), &copied, r)
			if got := findings(t, fstest.MapFS{name: {Data: copied.Bytes()}}, "."); got != "" && !strings.Contains(got, "gap") {
				t.Fatalf("the copy: %s", got)
			}
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
