package kafka

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

// checkEveryWay requires the same report from a stream, from one that gives a byte at
// a time, and from workers that read shares.
func checkEveryWay(t *testing.T, p []byte, share int64) Report {
	t.Helper()
	want, err := Check(bytes.NewReader(p))
	if err != nil {
		t.Fatal(err)
	}
	slow := iotest.OneByteReader
	if len(p) > 64<<10 {
		slow = iotest.HalfReader
	}
	if got, err := Check(iotest.DataErrReader(slow(bytes.NewReader(p)))); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("in small reads\n%+v, %v; want\n%+v", got, err, want)
	}
	if got, err := inMemory(t.Context(), p, 3).checkInShares(share).result(); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("in shares of %d\n%+v, %v; want\n%+v", share, got, err, want)
	}
	return want
}

func inMemory(ctx context.Context, p []byte, workers int) *segment {
	return &segment{Options: Options{Workers: workers}, ctx: ctx, at: bytes.NewReader(p), size: int64(len(p)), place: nowhere()}
}

// four returns batches of 100 bytes, with the offsets 10-19, 20-29, 30-39 and 40-49.
func four() (segment []byte) {
	for offset := int64(10); offset <= 40; offset += 10 {
		segment = kafkatest.Append(segment, 2, offset, 10, 100)
	}
	return segment
}

func with(p []byte, at int, value ...byte) []byte {
	copy(p[at:], value)
	return p
}

// brief puts a report on one line.
func brief(r Report) string {
	s := fmt.Sprintf("%d batches, %d bad, offsets %d to %d, %v at %d+%d", r.Batches, r.BadBatches, r.FirstOffset, r.LastOffset, r.End, r.EndPosition, r.Tail)
	for _, d := range r.Damage {
		s += fmt.Sprintf("; %v: %d+%d between %d and %d", d.Err, d.Position, d.Length, d.LastGoodOffset, d.NextGoodOffset)
	}
	return s
}

func TestReportSaysWhereTheDamageIsAndWhatIsGood(t *testing.T) {
	zeros := make([]byte, windowSize+5)
	dense := func() []byte { return kafkatest.Segment(6, 128) }
	for name, c := range map[string]struct {
		segment []byte
		want    string
	}{
		"empty":           {nil, "0 batches, 0 bad, offsets -1 to -1, clean at 0+0"},
		"clean":           {four(), "4 batches, 0 bad, offsets 10 to 49, clean at 400+0"},
		"only zeros":      {zeros[:12], "0 batches, 0 bad, offsets -1 to -1, zero tail at 0+12"},
		"zero tail":       {slices.Concat(four(), zeros), "4 batches, 0 bad, offsets 10 to 49, zero tail at 400+262149"},
		"data past zeros": {slices.Concat(four(), zeros, []byte{1}), "4 batches, 0 bad, offsets 10 to 49, damage at 400+0; impossible batch length: 400+262150 between 49 and -1"},
		"zeros inserted":  {slices.Concat(four()[:200], zeros, four()[200:]), "4 batches, 0 bad, offsets 10 to 49, clean at 262549+0; impossible batch length: 200+262149 between 29 and 30"},
		"torn, then free": {slices.Concat(four()[:380], zeros), "4 batches, 1 bad, offsets 10 to 39, zero tail at 400+262129; CRC mismatch: 300+100 between 39 and -1"},

		"huge length":        {with(four(), 208, 0x7f), "3 batches, 0 bad, offsets 10 to 49, clean at 400+0; impossible batch length: 200+100 between 29 and 40"},
		"huge last length":   {with(four(), 308, 0x7f), "3 batches, 0 bad, offsets 10 to 39, partial batch at 300+100; partial batch: 300+100 between 39 and -1"},
		"negative length":    {with(four(), 208, 0x80), "3 batches, 0 bad, offsets 10 to 49, clean at 400+0; impossible batch length: 200+100 between 29 and 40"},
		"shorter length":     {with(four(), 211, 60), "4 batches, 1 bad, offsets 10 to 49, clean at 400+0; CRC mismatch: 200+100 between 29 and 40"},
		"length to a batch":  {with(dense(), 138, 1), "5 batches, 0 bad, offsets 0 to 5, clean at 768+0; impossible batch length: 128+128 between 0 and 2"},
		"length to the end":  {with(dense(), 138, 2), "5 batches, 0 bad, offsets 0 to 5, clean at 768+0; impossible batch length: 128+128 between 0 and 2"},
		"magic 3":            {with(four(), 216, 3), "3 batches, 0 bad, offsets 10 to 49, clean at 400+0; magic is not 0, 1 or 2: 200+100 between 29 and 40"},
		"bad CRC":            {with(four(), 199, 1, 0), "4 batches, 1 bad, offsets 10 to 49, clean at 400+0; CRC mismatch: 100+100 between 19 and 30"},
		"bad delta":          {with(four(), 123, 0x70), "4 batches, 1 bad, offsets 10 to 49, clean at 400+0; CRC mismatch: 100+100 between 19 and 30"},
		"two bad in a row":   {with(with(four(), 199, 1), 299, 1), "4 batches, 2 bad, offsets 10 to 49, clean at 400+0; CRC mismatch: 100+200 between 19 and 40"},
		"offset too high":    {with(four(), 107, 99), "4 batches, 1 bad, offsets 10 to 49, clean at 400+0; offset does not rise: 100+100 between 19 and 30"},
		"first too high":     {with(four(), 7, 99), "4 batches, 1 bad, offsets 20 to 49, clean at 400+0; offset does not rise: 0+100 between -1 and 20"},
		"either offset":      {batchesAt(10, 20, 19, 40), "4 batches, 2 bad, offsets 10 to 40, clean at 360+0; offset does not rise: 90+180 between 10 and 40"},
		"one higher":         {with(dense(), 2*128+7, 3), "6 batches, 1 bad, offsets 0 to 5, clean at 768+0; offset does not rise: 256+128 between 1 and 3"},
		"one lower":          {with(dense(), 3*128+7, 2), "6 batches, 1 bad, offsets 0 to 5, clean at 768+0; offset does not rise: 384+128 between 2 and 4"},
		"negative offset":    {with(four(), 300, 0x80), "4 batches, 1 bad, offsets 10 to 39, clean at 400+0; offset does not rise: 300+100 between 39 and -1"},
		"written twice":      {slices.Concat(dense(), dense()), "12 batches, 6 bad, offsets 0 to 5, clean at 1536+0; offset does not rise: 768+768 between 5 and -1"},
		"half written twice": {slices.Concat(dense()[:384], dense()), "9 batches, 3 bad, offsets 0 to 5, clean at 1152+0; offset does not rise: 384+384 between 2 and 3"},
		"offset overflows": {
			with(four(), 300, binary.BigEndian.AppendUint64(nil, math.MaxInt64)...),
			"4 batches, 1 bad, offsets 10 to 39, clean at 400+0; offset does not rise: 300+100 between 39 and -1",
		},
	} {
		if got := checkEveryWay(t, c.segment, 150); brief(got) != c.want || got.OK() != (len(got.Damage) == 0) {
			t.Errorf("%s: got\n%s, want\n%s", name, brief(got), c.want)
		}
	}
}

func TestDamageNamesTheOffsetsAndTheBatchBefore(t *testing.T) {
	segment := with(with(kafkatest.Segment(9, 100), 307, 1), 799, 0, 0)
	want := Report{
		Batches: 9, Records: 9, BadBatches: 2, LastOffset: 8, EndPosition: 900, Stretches: 2, LostBytes: 200, LostOffsets: 2,
		Damage: []Damage{{ErrOffset, 300, 2, 1, 200, 2, 100, 4, Range{3, 4}}, {ErrChecksum, 700, 6, 7, -1, -1, 100, 8, Range{7, 8}}},
	}
	if got := checkEveryWay(t, segment, 250); !reflect.DeepEqual(got, want) {
		t.Errorf("got\n%+v, want\n%+v", got, want)
	}
}

func TestEveryCutWithinABatchIsPartial(t *testing.T) {
	for magic := range byte(3) {
		segment := kafkatest.Append(kafkatest.Append(nil, magic, 0, 1, 70), magic, 1, 1, 70)
		for n := range int64(len(segment)) {
			got, err := Check(bytes.NewReader(segment[:n]))
			cut := n%70 > 0
			countsAreRight := got.Batches == n/70 && got.Tail == n%70
			verdictIsRight := (got.End == Partial) == cut && got.OK() != cut
			if err != nil || !countsAreRight || !verdictIsRight {
				t.Errorf("magic %d, %d bytes: %+v, %v", magic, n, got, err)
			}
		}
	}
}

func TestBatchesOfAnyMagicAndSizeMayFollowEachOther(t *testing.T) {
	var segment []byte
	for i, size := range []int{windowSize - 30, 61, 2*windowSize + 1, 26, windowSize, 34, 72} {
		segment = kafkatest.Append(segment, []byte{2, 2, 2, 0, 1, 1, 2}[i], int64(i), 1, size)
	}
	if got := checkEveryWay(t, segment, windowSize); !got.OK() || got.Batches != 7 {
		t.Errorf("%+v", got)
	}
	segment[2*windowSize]++
	if got := checkEveryWay(t, segment, windowSize); got.BadBatches != 1 || got.Damage[0].Offset != 2 {
		t.Errorf("%+v", got)
	}
}

func TestDamageIsCountedInFullAndListedInPart(t *testing.T) {
	const stretches = MaxDamage + 50
	segment := kafkatest.Segment(2*stretches+1, 72)
	for at := 72 + 71; at < len(segment); at += 2 * 72 {
		segment[at]++
	}
	got := checkEveryWay(t, segment, 4096)
	allCounted := got.Stretches == stretches && got.LostOffsets == stretches && got.LostBytes == 72*stretches
	if !allCounted || len(got.Damage) != MaxDamage {
		t.Errorf("%d stretches, %d offsets, %d bytes, %d listed", got.Stretches, got.LostOffsets, got.LostBytes, len(got.Damage))
	}
	got, err := Options{AllDamage: true}.CheckAt(t.Context(), bytes.NewReader(segment), int64(len(segment)))
	if err != nil || len(got.Damage) != stretches {
		t.Errorf("with AllDamage: %d listed, %v", len(got.Damage), err)
	}
}

func TestGuessesNeverChangeTheReport(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	rounds := 3000
	if testing.Short() {
		rounds = 40
	}
	for range rounds {
		var segment []byte
		for offset := range int64(30) {
			start := len(segment)
			segment = kafkatest.Append(segment, byte(min(random.IntN(12), 2)), 3*offset, 2, 61+random.IntN(300))
			if batch := segment[start:]; len(batch) > 250 && batch[magicAt] == 2 { // with batches as its payload
				copy(batch[headerSize:], kafkatest.Append(kafkatest.Append(nil, 2, 3*offset, 1, 61), 2, 3*offset+1, 1, 61))
				_ = Stamp(batch)
			}
			if random.IntN(30) == 0 {
				segment[start+7] = byte(random.IntN(90)) // another offset
			}
		}
		for range random.IntN(3) {
			segment[random.IntN(len(segment))] ^= 1 << random.IntN(8)
		}
		checkEveryWay(t, segment, 200+random.Int64N(3000))
	}
}

func TestGuessesFindEveryShareOfAnIntactSegment(t *testing.T) {
	for magic := range byte(3) {
		var p []byte
		for offset := range int64(300) {
			p = kafkatest.Append(p, magic, offset, 1, 1001)
		}
		s := inMemory(t.Context(), p, 2)
		newSource, _ := s.sources()
		shares := s.verifyShares(50_000, newSource)
		var end int64
		for _, share := range shares {
			if share.first.Position != end {
				t.Errorf("magic %d: a share starts at %d, want %d", magic, share.first.Position, end)
			}
			end = share.rest.end
		}
		if end != int64(len(p)) {
			t.Errorf("magic %d: %d shares end at %d of %d", magic, len(shares), end, len(p))
		}
	}
}

func TestAnIntactSegmentIsReadAboutOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("needs 16 MB")
	}
	p := kafkatest.Segment(1000, 16<<10)
	r := &countingReader{ReaderAt: bytes.NewReader(p)}
	s := inMemory(t.Context(), p, 2)
	s.at = r
	got, err := s.checkInShares(8 << 20).result()
	if err != nil || got.Batches != 1000 || r.bytes.Load() > int64(len(p))*11/10 {
		t.Errorf("read %d bytes of %d: %+v, %v", r.bytes.Load(), len(p), got, err)
	}
}

func TestProgressAddsUpToTheSize(t *testing.T) {
	for _, p := range [][]byte{kafkatest.Segment(300, 1000), with(kafkatest.Segment(300, 1000), 5009, 2), append(four(), 0xff)} {
		for workers := range 3 {
			var done atomic.Int64
			s := inMemory(t.Context(), p, workers)
			if workers == 0 {
				s.stream = bytes.NewReader(p)
			}
			s.Progress = func(n int64) { done.Add(n) }
			if _, err := s.checkInShares(50_000).result(); err != nil || done.Load() != int64(len(p)) {
				t.Errorf("%d workers: %d of %d, %v", workers, done.Load(), len(p), err)
			}
		}
	}
}

func TestAnUnknownSizeIsRefused(t *testing.T) {
	if got, err := CheckAt(t.Context(), strings.NewReader("garbage"), -1); err == nil || got.OK() {
		t.Errorf("%+v, %v", got, err)
	}
}

type stalledReader struct{}

func (stalledReader) Read([]byte) (int, error) { return 0, nil }

func TestAFailedReadIsNeverAVerdict(t *testing.T) {
	p := slices.Concat(four(), make([]byte, 100))
	for _, n := range []int{0, 5, 70, 100, 400, 450} {
		for _, cause := range []error{os.ErrClosed, fmt.Errorf("connection lost: %w", io.EOF)} {
			failing := func() io.Reader { return io.MultiReader(bytes.NewReader(p[:n]), iotest.ErrReader(cause)) }
			if got, err := Check(failing()); !errors.Is(err, cause) || got.OK() {
				t.Errorf("failing at %d: %v", n, err)
			}
			s := NewScanner(failing())
			for s.Scan() {
				continue
			}
			if !errors.Is(s.Err(), cause) || s.Tail() != 0 {
				t.Errorf("scanning, and failing at %d: %v", n, s.Err())
			}
		}
		if got, err := CheckAt(t.Context(), bytes.NewReader(p[:n]), int64(len(p))); !errors.Is(err, io.ErrUnexpectedEOF) || got.OK() {
			t.Errorf("ending at %d: %v", n, err)
		}
	}
	if _, err := Check(stalledReader{}); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("stalled: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := inMemory(ctx, p, 2).checkInShares(100).result(); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

func FuzzSegment(f *testing.F) {
	f.Add(four(), uint8(150))
	f.Add(slices.Concat(kafkatest.Append(kafkatest.Append(nil, 0, 1, 1, 26), 1, 2, 1, 34), four(), make([]byte, 20)), uint8(90))
	f.Fuzz(func(t *testing.T, p []byte, share uint8) {
		report := checkEveryWay(t, p, int64(share)+100)
		s := NewScanner(bytes.NewReader(p))
		bad := false
		for s.Scan() {
			b := s.Batch()
			if err := Verify(p[b.Position:][:b.Size]); (err != nil) != errors.Is(b.Err, ErrChecksum) {
				t.Fatalf("Verify says %v of %+v", err, b)
			}
			bad = bad || b.Err != nil
		}
		scannerPasses := s.Err() == nil && !bad
		reachesEnd := report.End == Damaged || report.EndPosition+report.Tail == int64(len(p))
		if report.OK() != scannerPasses || !reachesEnd {
			t.Fatalf("in %d bytes, the Scanner says %v and %v: %+v", len(p), bad, s.Err(), report)
		}

		// All that is not reported lost is good batches, with rising offsets.
		var good []byte
		if report.Batches > report.BadBatches {
			good, _ = salvage(t, checkOne(t, fstest.MapFS{"f": {Data: p}}, "f"))
		}
		free := int64(0)
		if report.End == ZeroTail {
			free = report.Tail
		}
		again, err := Check(bytes.NewReader(good))
		addsUp := again.Batches == report.Batches-report.BadBatches && int64(len(good))+report.LostBytes+free == int64(len(p))
		if err != nil || !again.OK() || !addsUp {
			t.Fatalf("kept %d bytes of %d: %s, %v; from %s", len(good), len(p), brief(again), err, brief(report))
		}
	})
}
