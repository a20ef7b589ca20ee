package envelope

import (
	"context"
	"crypto/sha256"

	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/envelope"
)

// shaRows times the SHA-256 of blocks, as part of a whole Verify or Seal in cache.
// So our side also pays for the CRCs and the trailer, and the peer for nothing else.
func shaRows(r *report.Report) {
	const tile, small = 256 << 10, 64 << 10
	r.Table("SHA-256 of an envelope's blocks")
	r.Group("envelope/sha256/lanes", func(g *report.Group) error {
		return shaVerifyRow(g, "Verify 256 KiB", tile)
	})
	r.GroupWith([]string{"GODEBUG=cpu.avx512f=off"}, "envelope/sha256/no-avx512", func(g *report.Group) error {
		return shaVerifyRow(g, "Verify 256 KiB, with AVX-512 off", tile)
	})
	r.Group("envelope/sha256/64KiB", func(g *report.Group) error {
		shaSealRow(g, "Seal 64 KiB", small)
		return shaVerifyRow(g, "Verify 64 KiB", small)
	})
}

// shaRow returns a row with all but our side.
func shaRow(job string, data []byte) report.Row {
	return report.Row{
		Job: job, Peer: "crypto/sha256", Bytes: int64(len(data)),
		Theirs: report.Repeat(func() error { sha256.Sum256(data); return nil }),
	}
}

func shaSealRow(g *report.Group, job string, size int) {
	data := randomBytes(size)
	var buf []byte
	row := shaRow(job, data)
	row.Ours = report.Repeat(func() (err error) {
		buf, err = seal(buf, data, true, size)
		return err
	})
	row.Check = func() error {
		if err := row.Ours(1); err != nil {
			return err
		}
		return holds(buf, data)
	}
	g.Compare(row)
}

func shaVerifyRow(g *report.Group, job string, size int) error {
	data := randomBytes(size)
	sealed, err := seal(nil, data, true, size)
	if err != nil {
		return err
	}
	r, err := envelope.FromBytes(sealed)
	if err != nil {
		return err
	}
	row := shaRow(job, data)
	row.Ours = report.Repeat(func() error { return r.Verify(context.Background()) })
	row.Check = func() error { return holds(sealed, data) }
	g.Compare(row)
	return nil
}
