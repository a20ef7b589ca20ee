// Package envelope holds the report's rows for sealing, verifying and reading envelopes.
package envelope

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/envelope"
)

// A size is an input size of the report.
type size struct {
	name  string
	bytes int
}

var sizes = []size{{"64KiB", 64 << 10}, {"16MiB", 16 << 20}, {"1GiB", 1 << 30}}

// String is the size as the manual spells it.
func (s size) String() string {
	unit := strings.IndexAny(s.name, "BKMG")
	return s.name[:unit] + " " + s.name[unit:]
}

// compare adds a row of parallel work on two cores, and for 16 MiB also on one core.
func (s size) compare(g *report.Group, row report.Row) {
	row.Job = fmt.Sprintf(row.Job, s)
	row.Bytes = int64(s.bytes)
	if s.bytes == 16<<20 {
		g.Compare(row.On(report.OneCore))
	}
	g.Compare(row.On(report.TwoCores))
}

// Rows adds the rows to r.
func Rows(r *report.Report) {
	r.Table("Envelopes in memory")
	for _, s := range sizes {
		r.Group("envelope/memory/"+s.name, func(g *report.Group) error { return memoryRows(g, s) })
	}
	r.Group("envelope/memory/growing", growingRows)
	readRows(r)
	fileRows(r)
	shaRows(r)
}

func randomBytes(n int) []byte {
	p := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(p)
	return p
}

// seal seals data into buf, in writes of the given size.
func seal(buf, data []byte, identity bool, write int) ([]byte, error) {
	w := envelope.NewWriter(buf, envelope.Options{NoIdentity: !identity})
	for p := range slices.Chunk(data, write) {
		if _, err := w.Write(p); err != nil {
			return nil, err
		}
	}
	_, err := w.Seal()
	return w.Bytes(), err
}

// holds returns an error unless sealed is an intact envelope of data.
func holds(sealed, data []byte) error {
	r, err := envelope.FromBytes(sealed)
	if err != nil {
		return err
	}
	got := bytes.NewBuffer(make([]byte, 0, len(data)))
	if err := r.Extract(context.Background(), got); err != nil {
		return err
	}
	return report.Equal(bytes.Equal(got.Bytes(), data), true)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// onePass is what the standard library offers: both sums, a piece at a time, so that
// the data is read from memory once.
func onePass(data []byte) func(int) error {
	return report.Repeat(func() error {
		crc, sha := crc32.New(castagnoli), sha256.New()
		for p := range slices.Chunk(data, 64<<10) {
			sha.Write(p)
			crc.Write(p)
		}
		sha.Sum(crc.Sum(nil))
		return nil
	})
}

const onePassName = "hash/crc32 and crypto/sha256"

// sealing returns a row whose side seals data into *buf, or into new memory if buf is nil.
func sealing(job string, buf *[]byte, data []byte, identity bool, write int) report.Row {
	var sealed []byte
	once := func() (err error) {
		if buf == nil {
			sealed, err = seal(nil, data, identity, write)
		} else {
			sealed, err = seal(*buf, data, identity, write)
			*buf = sealed
		}
		return err
	}
	return report.Row{Job: job, Ours: report.Repeat(once), Check: func() error {
		if err := once(); err != nil {
			return err
		}
		return holds(sealed, data)
	}}
}

func memoryRows(g *report.Group, s size) error {
	data := randomBytes(s.bytes)
	var buf []byte
	row := sealing("Seal %v without an identity", &buf, data, false, s.bytes)
	row.Peer = "copy"
	row.Theirs = report.Repeat(func() error { copy(buf, data); return nil })
	s.compare(g, row)

	for _, row := range []report.Row{
		sealing("Seal %v", &buf, data, true, s.bytes),
		sealing("Seal %v in writes of 4 KiB", &buf, data, true, 4<<10),
	} {
		row.Peer = onePassName
		row.Theirs = onePass(data)
		s.compare(g, row)
	}

	sealed, err := seal(buf, data, true, s.bytes)
	if err != nil {
		return err
	}
	r, err := envelope.FromBytes(sealed)
	if err != nil {
		return err
	}
	row = report.Row{Job: "Verify %v", Peer: onePassName, Theirs: onePass(data), Check: func() error { return holds(sealed, data) }}
	row.Ours = report.Repeat(func() error { return r.Verify(context.Background()) })
	s.compare(g, row)
	if s.bytes == 16<<20 {
		row.Job, row.Bytes = "Read 16 MiB through a Pass, 64 KiB at a time", int64(s.bytes)
		row.Ours = report.Repeat(func() error { return readThroughPass(r) })
		g.Compare(row)
	}
	return nil
}

func readThroughPass(r *envelope.Reader) error {
	pass := r.NewPass(context.Background(), envelope.PassOptions{})
	section := io.NewSectionReader(pass.Section(0), 0, r.Section(0).Size())
	if _, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, section, make([]byte, 64<<10)); err != nil {
		return err
	}
	return pass.Finish()
}

// growingRows seal into memory that starts as nil.
func growingRows(g *report.Group) error {
	for _, s := range []size{{"100KiB", 100 << 10}, {"16MiB", 16 << 20}, {"50MiB", 50 << 20}} {
		for _, write := range []size{{"4KiB", 4 << 10}, s} {
			data := randomBytes(s.bytes)
			row := sealing(fmt.Sprintf("Seal %v into new memory, in writes of %v, without an identity", s, write), nil, data, false, write.bytes)
			row.Peer, row.Bytes = "bytes.Buffer", int64(s.bytes)
			row.Theirs = report.Repeat(func() error {
				var b bytes.Buffer
				for p := range slices.Chunk(data, write.bytes) {
					b.Write(p)
				}
				return report.Equal(b.Len(), len(data))
			})
			g.Compare(row)
		}
	}
	return nil
}
