package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

func segmentName(partition string, offset int) string {
	return fmt.Sprintf("data/%s/%020d.log", partition, offset)
}

func TestKafkaPrintsWhatTheManualShows(t *testing.T) {
	sh := newShellOnEveryCPU(t)
	segment, err := os.ReadFile("../../kafka/testdata/kcat-none.log")
	sh.must(err)
	sh.write(segmentName("orders-1", 0), string(segment))
	segment[300]++
	sh.write(segmentName("orders-0", 0), string(segment))
	_, want, _ := strings.Cut(sh.manual("kafka.md", "text")[0], "\n")
	sh.want(sh.run("kafka", "data"), outcome{stdout: want, status: 1})
	if sh.read(segmentName("orders-0", 0)) != string(segment) {
		t.Error("the file was changed")
	}
}

func TestKafkaDescribesEachKindOfDamage(t *testing.T) {
	sh := newShell(t)
	good := string(kafkatest.Segment(3, 100))
	for segment, want := range map[string]string{
		good[:250]:                       "byte 200: partial batch of 50 bytes (a torn write or a damaged length); lost 50 bytes and any offsets from 2 on",
		good + good[:100]:                "byte 300: offset 0 does not rise above 2, of the batch at byte 200; lost 100 bytes and any offsets from 3 on",
		"\xff" + good[1:]:                "byte 0: impossible offset -72057594037927936; lost 100 bytes and any offsets below 1",
		good[:106] + "\x01" + good[107:]: "byte 100: offset 257 does not fit the batches around it; lost 100 bytes and 1 offset (1)",
		good[:116] + "\x03" + good[117:]: "byte 100: damaged header (magic is not 0, 1 or 2); lost 100 bytes and 1 offset (1)",
		good[:100] + "junk" + good[100:]: "byte 100: damaged header (magic is not 0, 1 or 2); lost 4 bytes, but no offset",
	} {
		if got := sh.pipe(segment, "kafka", "-"); got.status != 1 || !strings.HasSuffix(got.stdout, "-: "+want+"\n") {
			t.Errorf("got %+v, want %s", got, want)
		}
	}
}

func TestKafkaListsAllDamageOnRequest(t *testing.T) {
	sh := newShell(t)
	segment := kafkatest.Segment(205, 100)
	for at := 199; at < len(segment); at += 200 {
		segment[at]++
	}
	sh.write("f", string(segment))
	if got := sh.run("kafka", "f"); !strings.HasSuffix(got.stdout, "f: 2 more stretches not listed; --all lists them\n") {
		t.Errorf("got %+v", got)
	}
	if got := sh.run("kafka", "--all", "f"); strings.Count(got.stdout, "CRC mismatch") != 102 {
		t.Errorf("with --all: %+v", got)
	}
}

func TestKafkaReadsOnlyItsOwnFilesInAFolder(t *testing.T) {
	sh := newShell(t)
	for _, name := range []string{
		"server.log", "0000000000000000000.log", "notes.index",
		"00000000000000000000.log.deleted", "quorum-state", ".checkpoint", "0-1-v1.log",
	} {
		sh.write("data/t-0/"+name, "this is no Kafka batch")
	}
	sh.fails("data: no Kafka segments", "kafka", "data")
	sh.fails("quorum-state: one of Kafka's text files", "kafka", "data/t-0/quorum-state")
	sh.fails("0-1-v1.log: one of Redpanda's files", "kafka", "--salvage", "out", "data/t-0/0-1-v1.log")
	sh.fails("server.log: not salvaged: it has neither a good batch", "kafka", "--salvage", "out", "data/t-0/server.log")
	if _, err := os.Stat(sh.path("out")); err == nil {
		t.Error("a refused salvage has made its folder")
	}
	sh.fails("notes.index: an index without its segment", "kafka", "data/t-0/notes.index")
	sh.fails("named twice", "kafka", "-", "-")
	sh.fails("missing: ", "kafka", "missing")
	if got := sh.run("kafka", "data/t-0/server.log"); got.status != 1 || !strings.Contains(got.stdout, "FAILED") {
		t.Errorf("named outright: %+v", got)
	}

	sh.write("data/bootstrap.checkpoint", string(kafkatest.Checkpoint(1)))
	sh.write(segmentName("t-0", 5), "")
	sh.write(segmentName("t-0", 9), "")
	sh.prints("data/bootstrap.checkpoint: OK, 3 batches, 3 records, offsets 0 to 2\n"+
		segmentName("t-0", 5)+": OK, 0 batches, 0 records\n"+
		segmentName("t-0", 5)+": note: a gap of 4 offsets (5 to 8) before the next segment, which compaction may explain\n"+
		segmentName("t-0", 9)+": OK, 0 batches, 0 records\n"+
		"total: OK, 3 files, 0 batches, 0 records; 1 gap noted\n", "kafka", "data")
}

func TestKafkaAlwaysPrintsAGapAndFailsItWithoutCompaction(t *testing.T) {
	sh := newShell(t)
	first := segmentName("t-0", 0)
	sh.writeOld(first, string(kafkatest.Segment(2, 100)))
	sh.writeOld(segmentName("t-0", 9), "")
	note := first + ": note: a gap of 7 offsets (2 to 8) before the next segment, which compaction may explain\n"
	sh.prints(note, "kafka", "--quiet", "data")
	if got := sh.ok("kafka", "--quiet", "--json", "data"); !strings.Contains(got, `"gap":{"first":2,"last":8}`) {
		t.Errorf("got %s", got)
	}

	sh.writeOld("data/cleaner-offset-checkpoint", "")
	sh.want(sh.run("kafka", "--quiet", "data"), outcome{status: 1, stdout: first + ": FAILED, 2 batches, 2 records, offsets 0 to 1\n" +
		first + ": byte 200: a gap before the next segment, and nothing shows that the partition is compacted; " +
		"lost 0 bytes and 7 offsets (2 to 8); use a replica that has them, or accept the loss with --allow-gaps\n" +
		"total: FAILED, 3 files (1 failed), 2 batches, 2 records; lost 0 bytes and 7 offsets in 1 stretch\n"})
	sh.prints(note, "kafka", "--quiet", "--allow-gaps", "data")

	// Accepting the loss would commit the batches whose abort marker was in the missing segment.
	sh.writeOld("data/t-0/00000000000000000002.txnindex", string(kafkatest.AppendAbort(nil, 7, 1, 5, 6)))
	got := sh.run("kafka", "--quiet", "data")
	if !strings.Contains(got.stdout, "or else --salvage") || strings.Contains(got.stdout, "--allow-gaps") {
		t.Errorf("with a lost abort: %+v", got)
	}
}

func TestKafkaRefusesToSalvageTheMetadataLog(t *testing.T) {
	sh := newShell(t)
	name := segmentName("__cluster_metadata-0", 0)
	sh.writeOld(name, string(kafkatest.Segment(5, 100)))
	sh.zero(name, 270, 280)
	got := sh.run("kafka", "--salvage", "out", "data")
	if got.status != 1 || !strings.Contains(got.stderr, "not salvaged: KRaft's metadata") {
		t.Errorf("got %+v", got)
	}
	if _, err := os.Stat(sh.path("out")); err == nil {
		t.Error("a copy was written")
	}
}

func TestKafkaNamesTheCureForEachFileWithoutRecords(t *testing.T) {
	sh := newShell(t)
	sh.write(segmentName("t-0", 0), "")
	cures := map[string]string{
		"t-0/00000000000000000000.snapshot":             "leave it in place",
		"t-0/leader-epoch-checkpoint":                   "delete this file and every .index",
		"t-0/partition.metadata":                        "copy this file from another partition",
		"recovery-point-offset-checkpoint":              "once all segments pass",
		"replication-offset-checkpoint":                 "learns the high watermarks again",
		"log-start-offset-checkpoint":                   "starts each log at its first segment",
		"cleaner-offset-checkpoint":                     "the cleaner starts over",
		"bootstrap.checkpoint":                          "copy this file from another node",
		"__cluster_metadata-0/00000000000000000007.log": "fetches the log afresh",
	}
	for name := range cures {
		sh.writeOld("data/"+name, strings.Repeat("\x00", 20))
	}
	got := sh.run("kafka", "--quiet", "data")
	for name, cure := range cures {
		line := regexp.MustCompile("data/" + regexp.QuoteMeta(name) + ": byte .*" + regexp.QuoteMeta(cure))
		if got.status != 1 || !line.MatchString(got.stdout) {
			t.Errorf("%s: no %q in %+v", name, cure, got)
		}
	}
}

func TestKafkaSalvagesEverySegmentThatALostAbortReachesInto(t *testing.T) {
	sh := newShell(t)
	earlier := segmentName("t-0", 0)
	damaged := segmentName("t-0", 2)
	unrelated := kafkatest.Segment(1, 100)
	commit := kafkatest.AppendMarker(kafkatest.AppendTransactional(nil, 3, 7), 4, 7, true)
	abort := kafkatest.AppendMarker(nil, 2, 7, false)
	abort[70]++
	sh.writeOld(earlier, string(kafkatest.AppendTransactional(unrelated, 1, 7)))
	sh.writeOld(damaged, string(abort)+string(commit))
	sh.writeOld(strings.Replace(damaged, ".log", ".txnindex", 1), string(kafkatest.AppendAbort(nil, 7, 1, 2, 3)))

	for out, path := range map[string]string{"folder": "data", "alone": damaged} {
		copyOf := func(segment string) string { return strings.Replace(segment, "data", out, 1) }
		got := sh.run("kafka", "--quiet", "--salvage", out, path)
		for _, want := range []string{
			earlier + ": salvaged 1 batch, 1 record to " + copyOf(earlier) + ", without 1 aborted batch\n",
			damaged + ": lost the abort marker of producer 7's transaction, offsets 1 to 2;",
		} {
			if got.status != 1 || got.stderr != "" || !strings.Contains(got.stdout, want) {
				t.Errorf("no %q in %+v", want, got)
			}
		}
		if sh.read(copyOf(earlier)) != string(unrelated) || sh.read(copyOf(damaged)) != string(commit) {
			t.Errorf("%s: a copy is wrong", path)
		}
	}
	if got := sh.run("kafka", "--json", damaged); !strings.Contains(got.stdout, `"lost_aborts":[{"producer":7,"first_offset":1,"last_offset":2}]`) {
		t.Errorf("got %+v", got)
	}

	sh.write(strings.Replace(earlier, "data", "blocked", 1), "mine")
	got := sh.run("kafka", "--salvage", "blocked", damaged)
	if !strings.Contains(got.stderr, "not salvaged, as that needs a copy of "+earlier) || strings.Contains(got.stdout, ": salvaged") {
		t.Errorf("without a copy of the earlier segment: %+v", got)
	}
}

func TestKafkaChecksAPartitionThatIsLinkedFromAnotherDisk(t *testing.T) {
	sh := newShell(t)
	sh.needUnix()
	segment := string(kafkatest.Segment(1, 72))
	sh.write(segmentName("t-0", 0), segment)
	sh.write("disk/00000000000000000000.log", segment[:71]+"?")
	sh.must(os.Symlink(".", sh.path("disk/loop")))
	sh.must(os.Symlink("../disk", sh.path("data/t-1")))
	sh.must(os.Symlink("..", sh.path("data/up")))
	got := sh.fails("data/up: link to a folder, not followed", "kafka", "--quiet", "data")
	if !strings.HasPrefix(got.stdout, segmentName("t-1", 0)+": FAILED") || strings.Count(got.stdout, ".log: FAILED") != 1 {
		t.Errorf("got %q", got.stdout)
	}
}

func TestOnlyAPartitionsLastSegmentMayHaveAZeroTail(t *testing.T) {
	sh := newShell(t)
	first := segmentName("t-0", 0)
	sh.write(first, string(kafkatest.Segment(2, 72))+strings.Repeat("\x00", 500))
	sh.write(segmentName("t-1", 9), "")
	if got := sh.ok("kafka", "data"); !strings.Contains(got, "zero tail of 500 bytes at byte 144") {
		t.Errorf("got %q", got)
	}
	sh.write(segmentName("t-0", 2), "")
	want := `{"path":"` + first + `","kind":"segment","ok":false,"batches":2,"records":2,"bad_batches":0,"first_offset":0,"last_offset":1,` +
		`"end":"zero tail","end_position":144,"tail":500,"stretches":1,"lost_bytes":500,"damage":[{"position":144,"length":500,"last_good_offset":1,` +
		`"cause":"zero tail of 500 bytes, which only a partition's last segment may have"}]}` + "\n"
	for _, path := range []string{"data", first} {
		sh.want(sh.run("kafka", "--json", "--quiet", path), outcome{stdout: want, status: 1})
	}
}

func TestKafkaFindsDamageInALargeSegmentWithAnyWorkers(t *testing.T) {
	sh := newShell(t)
	segment := kafkatest.Segment(2000, 10_000)
	segment[15_005_000]++
	sh.write("big", string(segment))
	for _, jobs := range []string{"1", "2", "7"} {
		sh.want(sh.run("kafka", "-j", jobs, "big"), outcome{status: 1, stdout: "big: FAILED, 2000 batches, 2000 records, 1 bad batch, offsets 0 to 1999\n" +
			"big: byte 15000000: CRC mismatch in the batch of offset 1500; lost 10000 bytes and 1 offset (1500)\n"})
	}
}

// orders saves a partition of 80,000 records in four segments as data/orders-0.
func (sh *shell) orders() *kafkatest.Log {
	log := kafkatest.Broker{Segments: 4, Batches: 500, Magic: 2, Records: 40, Size: 1000}.Write(0)
	sh.must(log.Save(sh.path("data")))
	return log
}

// writeOld writes a file that is too old to be taken for one in mid-write.
func (sh *shell) writeOld(name, content string) {
	sh.write(name, content)
	sh.must(os.Chtimes(sh.path(name), time.Time{}, time.Now().Add(-time.Hour)))
}

// zero overwrites some bytes of a file.
func (sh *shell) zero(name string, from, to int) {
	content := []byte(sh.read(name))
	clear(content[from:to])
	sh.writeOld(name, string(content))
}

func TestKafkaFindsTheRecoveryPointFromAnywhere(t *testing.T) {
	sh := newShell(t)
	sh.orders()
	last := segmentName("orders-0", 60000)
	sh.zero(last, 0, 500_000)
	for dir, paths := range map[string][]string{
		"":              {"data", "data/orders-0/", last, "./data/../data/orders-0/.", sh.path("data/orders-0")},
		"data":          {".", "orders-0"},
		"data/orders-0": {".", "..", filepath.Base(last)},
	} {
		for _, path := range paths {
			cmd := sh.command("kafka", "--quiet", path)
			cmd.Dir = sh.path(dir)
			const want = "byte 0: the log ends here, but the broker had synced it up to offset 79999; lost 500000 bytes and at least 20000 offsets"
			if got := sh.finish(cmd); got.status != 1 || got.stderr != "" || !strings.Contains(got.stdout, want) {
				t.Errorf("%s in %q: %+v", path, dir, got)
			}
		}
	}
}

func TestKafkaChecksAnIndexAsAnIndex(t *testing.T) {
	sh := newShell(t)
	index := "data/" + sh.orders().Segments[0].Path(".index")
	sh.prints(index+": OK, offset index, 99 entries\n", "kafka", index)
	sh.prints(`{"path":"`+index+`","kind":"offset index","ok":true,"entries":99}`+"\n", "kafka", "--json", index)
	sh.zero(index, 15, 16)
	sh.want(sh.run("kafka", "--quiet", "data"), outcome{status: 1, stdout: index + ": FAILED, offset index\n" +
		index + ": byte 8: bad entry: offset 439 points into a batch, at byte 9984 of the segment; stop the broker and delete this index, and Kafka rebuilds it\n" +
		"total: FAILED, 18 files (1 failed), 2000 batches, 80000 records\n"})
}

func TestKafkaSalvagesTheGoodBatchesAndOverwritesNothing(t *testing.T) {
	sh := newShell(t)
	sh.orders()
	damaged := segmentName("orders-0", 20000)
	saved := "new/out/" + kafkatest.Name(20000, ".log")
	sh.zero(damaged, 4096, 8192)
	sh.must(os.Chmod(sh.path(damaged), 0o600))
	before := sh.read(damaged)

	sh.fails("needs a file", "kafka", "--salvage", "out", "-")
	sh.fails("needs the name of a folder", "kafka", "--salvage", "", "data")
	sh.fails("is inside this one", "kafka", "--salvage", "data/orders-0/new/out", "data")
	sh.fails("never overwrites", "kafka", "--salvage", "data", damaged)
	sh.write("file", "")
	sh.fails("file: ", "kafka", "--salvage", "file/out", damaged)
	sh.want(sh.run("kafka", "--quiet", "--salvage", "new/out", "data"), outcome{status: 1, stdout: damaged + ": FAILED, 496 batches, 19840 records, 1 bad batch, offsets 20000 to 39999\n" +
		damaged + ": byte 4000: CRC mismatch in the batch of offset 20160; lost 5000 bytes and 200 offsets (20160 to 20359)\n" +
		damaged + ": salvaged 495 batches, 19800 records to " + saved + "\n" +
		"total: FAILED, 16 files (1 failed), 1996 batches, 79840 records; lost 5000 bytes and 200 offsets in 1 stretch; 1 segment salvaged\n"})
	if sh.read(saved) != before[:4000]+before[9000:] || sh.read(damaged) != before {
		t.Error("the copy is wrong, or the segment has changed")
	}
	info, err := os.Stat(sh.path(saved))
	sh.must(err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the copy has the mode %v", info.Mode())
	}
	sh.prints("", "kafka", "--quiet", "new")

	sh.write(saved, "mine")
	sh.fails("never overwrites", "kafka", "--salvage", "new/out", "data")
	if sh.read(saved) != "mine" {
		t.Error("a file was overwritten")
	}
	if got := sh.run("kafka", "--json", "--salvage", "other", damaged); !strings.Contains(got.stdout,
		`"salvaged":"other/`+kafkatest.Name(20000, ".log")+`","damage":[{"position":4000,"length":5000,"last_good_offset":20159,"next_good_offset":20360,"lost":{"first":20160,"last":20359},`) {
		t.Errorf("got %+v", got)
	}
}

func TestKafkasRunbookLeavesAPartitionThatPasses(t *testing.T) {
	sh := newShell(t)
	local := strings.NewReplacer("/var/lib/kafka/", "", "/var/tmp/", "", "sync", "true")
	step := func(command string) string {
		blocks := sh.manual("kafka.md", "sh")
		i := slices.IndexFunc(blocks, func(block string) bool { return strings.Contains(block, command) })
		if i < 0 {
			t.Fatalf("no step of the runbook has %q", command)
		}
		return local.Replace(blocks[i])
	}
	sh.orders()
	sh.write("data/cleaner-offset-checkpoint", "")
	sh.zero("data/"+kafkatest.Name(20000, ".timeindex"), 0, 12)
	sh.want(sh.script(step(`rm -f "$stem.index"`)), outcome{})
	sh.prints("", "kafka", "--quiet", "data")

	sh.zero(segmentName("orders-0", 20000), 4096, 8192)
	sh.zero(segmentName("orders-0", 60000), 499_000, 500_000)
	replaced := "replaced " + segmentName("orders-0", 20000) + "\nreplaced " + segmentName("orders-0", 60000) + "\n"
	sh.want(sh.script(step("--salvage")), outcome{stdout: replaced})
	if again := sh.script(step("--salvage")); again.stdout != "" || again.stderr == "" {
		t.Errorf("a second time: %+v", again)
	}
	if len(sh.read("rescue/damaged/"+filepath.Base(segmentName("orders-0", 20000)))) != 500_000 {
		t.Error("the damaged segment was not kept")
	}

	got := sh.script(step("--allow-gaps"))
	if strings.Count(got.stdout, ": byte ") != 1 || !strings.Contains(got.stdout, "synced it up to offset 79999") {
		t.Errorf("without its last batch: %+v", got)
	}
	sh.want(sh.script(step("chown")), outcome{})
	got = sh.script(step("--allow-gaps"))
	if got.status != 0 || !strings.HasSuffix(got.stdout, "1994 batches, 79760 records; 1 gap noted\n") {
		t.Errorf("got %+v", got)
	}
}
