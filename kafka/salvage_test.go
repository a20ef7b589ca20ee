package kafka

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

// inOrder hides ReadAt, as a zip archive would.
type inOrder struct{ fs.FS }

func (o inOrder) Open(name string) (fs.File, error) {
	f, err := o.FS.Open(name)
	if _, ok := f.(io.ReaderAt); ok {
		return struct{ fs.File }{f}, nil
	}
	return f, err
}

// checkOne returns the report on a file that can be checked.
func checkOne(t *testing.T, fsys fs.FS, name string) *FileReport {
	t.Helper()
	reports, err := CheckFS(t.Context(), fsys, name)
	if err != nil || len(reports) != 1 || reports[0].Err != nil {
		t.Fatalf("%s: %+v, %v", name, reports, err)
	}
	return &reports[0]
}

// salvage returns the copy of a segment, and the report on that.
func salvage(t *testing.T, r *FileReport) ([]byte, Report) {
	t.Helper()
	var copied bytes.Buffer
	written, err := Options{}.Salvage(t.Context(), &copied, r)
	if err != nil {
		t.Fatalf("%s: %v", r.Path, err)
	}
	return copied.Bytes(), written
}

// offsetsIn returns the first offset of each batch.
func offsetsIn(segment []byte) (offsets []int64) {
	for s := NewScanner(bytes.NewReader(segment)); s.Scan(); {
		offsets = append(offsets, s.Batch().Offset)
	}
	return offsets
}

// A writerFunc is an io.Writer.
type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(p []byte) (int, error) { return w(p) }

func TestSalvageVouchesOnlyForWhatItWrote(t *testing.T) {
	name := kafkatest.Name(0, ".log")
	for what, c := range map[string]struct {
		before   func(*fstest.MapFile)
		atWrite  func(*fstest.MapFile)
		writeErr error
		want     error
	}{
		"nothing changes":                     {},
		"a record changes after it is judged": {atWrite: func(f *fstest.MapFile) { f.Data[699_900] = 7 }, want: ErrChanged},
		"an offset does":                      {atWrite: func(f *fstest.MapFile) { f.Data[690_000] = 7 }, want: ErrChanged},
		"the file has grown":                  {before: func(f *fstest.MapFile) { f.Data = kafkatest.Append(f.Data, 2, 700, 1, 100) }, want: ErrChanged},
		"a write fails":                       {writeErr: fs.ErrPermission, want: fs.ErrPermission},
	} {
		file := &fstest.MapFile{Data: with(kafkatest.Segment(700, 1000), 5500, 0, 0)}
		r := checkOne(t, fstest.MapFS{name: file}, name)
		if c.before != nil {
			c.before(file)
		}
		write := func(p []byte) (int, error) {
			if c.atWrite != nil {
				c.atWrite(file)
			}
			return len(p), c.writeErr
		}
		written, err := Options{}.Salvage(t.Context(), writerFunc(write), r)
		if !errors.Is(err, c.want) || written.OK() != (err == nil) {
			t.Errorf("%s: %s, with %v", what, brief(written), err)
		}
	}
}

func TestSalvageLeavesOutTheStretchesThatAreNotListedToo(t *testing.T) {
	segment := kafkatest.Segment(3*(MaxDamage+1), 72)
	var want []byte
	for three := range slices.Chunk(segment, 3*72) {
		want = append(want, three[:2*72]...)
		three[3*72-1]++
	}
	if got, _ := salvage(t, checkOne(t, fstest.MapFS{"f": {Data: segment}}, "f")); !bytes.Equal(got, want) {
		t.Errorf("salvaged %d bytes, want %d", len(got), len(want))
	}
}

func TestSalvageRefusesWhatMayNotBeASegment(t *testing.T) {
	junk := &fstest.MapFile{Data: []byte("this is no Kafka batch")}
	segment := kafkatest.Name(0, ".log")
	fsys := fstest.MapFS{"server.log": junk, segment: junk}
	for what, r := range map[string]*FileReport{"never checked": {}, "junk under another name": checkOne(t, fsys, "server.log")} {
		if _, err := (Options{}).Salvage(t.Context(), io.Discard, r); err == nil {
			t.Errorf("salvaged a file that is %s", what)
		}
	}
	if copied, _ := salvage(t, checkOne(t, fsys, segment)); len(copied) > 0 {
		t.Errorf("salvaged %q", copied)
	}
}

// transactions returns the segments 0, 4 and 8 of batches of one record. Producer 7 commits
// offset 0 at 1, aborts 2, 5 and 8 at 9, and commits 10 at 11. The others are producer 8's.
func transactions() *kafkatest.Log {
	l := &kafkatest.Log{MapFS: fstest.MapFS{}}
	var segment []byte
	for offset := range int64(13) {
		switch offset {
		case 0, 2, 5, 8, 10:
			segment = kafkatest.AppendTransactional(segment, offset, 7)
		case 1, 9, 11:
			segment = kafkatest.AppendMarker(segment, offset, 7, offset != 9)
		default:
			segment = kafkatest.AppendTransactional(segment, offset, 8)
		}
		l.Set(kafkatest.Name(min(offset/4*4, 8), ".log"), segment)
		if offset == 3 || offset == 7 {
			segment = nil
		}
	}
	l.Set(kafkatest.Name(8, ".txnindex"), kafkatest.AppendAbort(nil, 7, 2, 9, 3))
	l.Set(kafkatest.Name(13, ".log"), nil)
	l.Set(cleanerOffsetsName, nil)
	return l
}

func TestNothingCanCommitATransactionWhoseAbortIsLost(t *testing.T) {
	segment := func(base int64) string { return kafkatest.Name(base, ".log") }
	for what, c := range map[string]struct {
		do      func(*kafkatest.Log)
		damaged int64
		earlier []string
		want    []int64
	}{
		"the marker is damaged": {
			func(l *kafkatest.Log) { l.MapFS[segment(8)].Data[170]++ },
			8, []string{segment(0), segment(4)}, []int64{0, 1, 3, 4, 6, 7, 10, 11, 12},
		},
		"the segment is cut before it": {
			func(l *kafkatest.Log) { l.Set(segment(8), l.MapFS[segment(8)].Data[:100]) },
			8, []string{segment(0), segment(4)}, []int64{0, 1, 3, 4, 6, 7},
		},
		"the segment is missing": {
			func(l *kafkatest.Log) { delete(l.MapFS, segment(8)) },
			4, []string{segment(0)}, []int64{0, 1, 3, 4, 6, 7},
		},
	} {
		l := transactions()
		c.do(l)
		r := checkOne(t, l, segment(c.damaged))
		if r.OK() || !slices.Equal(r.LostAborts, []AbortedTransaction{{7, 2, 9}}) || !slices.Equal(r.AlsoSalvage, c.earlier) {
			t.Errorf("%s: %+v", what, r)
		}
		var got []int64
		for _, name := range append(c.earlier, segment(c.damaged)) {
			copied, _ := salvage(t, checkOne(t, l, name))
			got = append(got, offsetsIn(copied)...)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: salvaged the offsets %v, want %v", what, got, c.want)
		}
	}
}

func TestATransactionWhoseAbortSurvivesIsKept(t *testing.T) {
	l := transactions()
	last := kafkatest.Name(8, ".log")
	l.MapFS[last].Data[70]++
	r := checkOne(t, l, last)
	earlier, _ := salvage(t, checkOne(t, l, kafkatest.Name(4, ".log")))
	if len(r.LostAborts) > 0 || len(r.AlsoSalvage) > 0 || !slices.Equal(offsetsIn(earlier), []int64{4, 5, 6, 7}) {
		t.Errorf("%+v, and before it the offsets %v", r, offsetsIn(earlier))
	}
}

func TestADamagedSegmentIsNotSalvagedIfItsAbortsAreUnknown(t *testing.T) {
	l := transactions()
	l.MapFS[kafkatest.Name(8, ".log")].Data[170]++
	clear(l.MapFS[kafkatest.Name(8, ".txnindex")].Data)
	if got := findings(t, l, "."); !strings.Contains(got, "8.txnindex: byte 0: bad entry") {
		t.Errorf("got %s", got)
	}
	_, err := Options{}.Salvage(t.Context(), io.Discard, checkOne(t, l, kafkatest.Name(8, ".log")))
	if err == nil || !strings.Contains(err.Error(), ".txnindex") {
		t.Errorf("got %v", err)
	}
}
