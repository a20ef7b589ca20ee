package kafka

import (
	"bytes"
	"io/fs"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

// A changing file system is one folder until so many calls have been made, and then another.
type changing struct {
	mu            sync.Mutex
	before, after fs.FS
	calls         int
}

func (c *changing) Open(name string) (fs.File, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.calls--
	if c.calls >= 0 {
		return c.before.Open(name)
	}
	return c.after.Open(name)
}

func TestWhatARunningBrokerDoesIsNoDamageWheneverItHappens(t *testing.T) {
	name := kafkatest.Name
	running := func(segments int) *kafkatest.Log {
		return kafkatest.Broker{Segments: segments, Batches: 6, Magic: 2, Records: 1, Size: 100, IndexBytes: 150, Running: true}.Write(0)
	}
	shorter := func() *kafkatest.Log { // by three batches, and their index entry
		l := running(3)
		l.Set(name(12, ".log"), l.MapFS[name(12, ".log")].Data[:300])
		clear(l.MapFS[name(12, ".index")].Data[8:])
		clear(l.MapFS[name(12, ".timeindex")].Data)
		return l
	}
	compacted := running(3)
	compacted.Set(name(0, ".log"), slices.Concat(compacted.MapFS[name(0, ".log")].Data[300:], compacted.MapFS[name(6, ".log")].Data))
	for _, extension := range []string{".index", ".timeindex", ".log"} {
		delete(compacted.MapFS, name(6, extension))
	}
	compacted.Set(name(0, ".index"), nil)
	compacted.Set(name(0, ".timeindex"), nil)
	synced := running(3)
	synced.SetRecoveryPoint(18)

	for change, c := range map[string][2]*kafkatest.Log{
		"appends":   {shorter(), synced},
		"rolls":     {running(2), synced},
		"compacts":  {running(3), compacted},
		"truncates": {synced, running(2)},
		"shortens":  {synced, shorter()},
	} {
		t.Run(change, func(t *testing.T) { checkDuringChange(t, c[0], c[1]) })
	}
}

// checkDuringChange requires that no file fails, at whichever call the one folder becomes the other.
func checkDuringChange(t *testing.T, before, after *kafkatest.Log) {
	t.Helper()
	for _, file := range before.MapFS {
		file.ModTime = time.Unix(1, 0)
	}
	for _, file := range after.MapFS {
		file.ModTime = time.Unix(2, 0)
	}
	for calls := 0; ; calls++ {
		fsys := &changing{before: before, after: after, calls: calls}
		err := Options{Workers: 1}.CheckEach(t.Context(), fsys, []string{"."}, func(r FileReport) error {
			if r.Failed() {
				t.Errorf("changing after %d calls: %s: %v, %+v", calls, r.Path, r.Err, r.Damage)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
		if fsys.calls >= 0 {
			return
		}
	}
}

func TestABrokerPassesThroughoutAHistoryWithChangesOfLeader(t *testing.T) {
	histories := uint64(25)
	if testing.Short() {
		histories = 1
	}
	for seed := range histories {
		random := rand.New(rand.NewPCG(seed, 4))
		broker := randomBroker(random)
		broker.Compacted = false
		broker.Appends = 1
		replica := broker.Open(seed)
		files := func() *kafkatest.Log {
			l := replica.Files()
			l.Set(cleanerOffsetsName, nil) // so that any gap fails
			return l
		}
		steps := []func(){
			func() { replica.Append(1 + random.IntN(40)) },
			func() { replica.Truncate(broker.Start + random.Int64N(replica.End()-broker.Start+1)) },
			func() { replica.Append(1 + random.IntN(5)) },
			replica.Roll,
		}
		history := slices.Clone(steps)
		for range 4 {
			history = append(history, steps[random.IntN(len(steps))])
		}
		for i, step := range append(history, replica.Stop) {
			before := files()
			step()
			checkDuringChange(t, before, files())
			if t.Failed() {
				t.Fatalf("seed %d, step %d", seed, i)
			}
		}
	}
}

// A busy file system has a segment whose last batch is half written whenever it is opened.
type busy struct {
	segment      []byte
	opened       int
	preallocated bool
}

func (b *busy) Open(name string) (fs.File, error) {
	b.opened++
	written := slices.Clone(b.segment[:100*b.opened+50])
	if b.preallocated {
		written = append(written, make([]byte, len(b.segment)-len(written))...)
	}
	return fstest.MapFS{kafkatest.Name(0, ".log"): {Data: written, ModTime: time.Unix(int64(b.opened), 0)}}.Open(name)
}

func TestABatchThatIsBeingWrittenIsNoDamageButAnOlderOneIs(t *testing.T) {
	for _, preallocated := range []bool{false, true} {
		segment := kafkatest.Segment(100, 100)
		if got := findings(t, &busy{segment: segment, preallocated: preallocated}, "orders-0"); got != "" {
			t.Errorf("preallocated: %v: %s", preallocated, got)
		}
		segment[170]++
		if got := findings(t, &busy{segment: segment, preallocated: preallocated}, "orders-0"); got != ".log: byte 100: CRC mismatch {1 2}" {
			t.Errorf("preallocated: %v, and damaged: %s", preallocated, got)
		}
	}
}

func TestADoubtfulBatchIsNotTakenForOneThatWasBeingWritten(t *testing.T) {
	segment := slices.Concat(kafkatest.Append(nil, 2, 5, 1, 100), bytes.Repeat([]byte{0xff}, 2000))
	if got := findings(t, &busy{segment: segment}, "orders-0"); got != ".log: byte 0: magic is not 0, 1 or 2" {
		t.Errorf("got %q", got)
	}
}

func TestAFileThatIsBeingWrittenIsWaitedFor(t *testing.T) {
	if testing.Short() {
		t.Skip("waits")
	}
	// The clock has not ticked between the two, and the size is the same.
	name := kafkatest.Name(0, ".snapshot")
	now := time.Now().Add(writeTime / 2)
	fsys := &changing{
		before: fstest.MapFS{name: {Data: make([]byte, 10), ModTime: now}},
		after:  fstest.MapFS{name: {Data: kafkatest.ProducerSnapshot(0), ModTime: now}},
		calls:  4, // to find the file, its folder and the recovery points, and to open it
	}
	if got := findings(t, fsys, name); got != "" || fsys.calls != -1 {
		t.Errorf("%q, after %d more calls", got, -fsys.calls)
	}
}

func TestOnlyAListedFileMayVanish(t *testing.T) {
	segment := kafkatest.Name(0, ".log")
	for name, skipped := range map[string]bool{"orders-0": true, segment: false} {
		fsys := &changing{before: fstest.MapFS{segment: {}}, after: fstest.MapFS{"orders-0/x": {}}, calls: 2}
		reports, err := CheckFS(t.Context(), fsys, name)
		if err != nil || len(reports) != 1 {
			t.Fatalf("%s: %+v, %v", name, reports, err)
		}
		if reports[0].OK() || reports[0].Failed() == skipped {
			t.Errorf("%s: %+v", name, reports[0])
		}
	}
}
