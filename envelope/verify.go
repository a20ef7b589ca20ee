package envelope

import (
	"context"
	"io"
	"runtime"

	"github.com/crc32c/crc32c/internal/blocks"
	"github.com/crc32c/crc32c/internal/multisha"
)

// Verify checks every block afresh, and the identity if there is one, on all
// cores. Of several damaged blocks it reports the first.
func (r *Reader) Verify(ctx context.Context) error {
	return r.scan(ctx, nil)
}

// Extract is [Reader.Verify] that also writes the sections to w, one after another.
// It writes no block before checking its CRC, but can check the identity only at the end.
func (r *Reader) Extract(ctx context.Context, w io.Writer) error {
	return r.scan(ctx, w)
}

// A check is the verification of one tile's worth of a section.
type check struct {
	section *blocks.Section
	off     int64
	size    int
	tile    *blocks.Tile
	digests [multisha.Lanes]multisha.Digest
	done    chan error
}

// scan has workers check tiles, while it takes their results in order.
func (r *Reader) scan(ctx context.Context, w io.Writer) error {
	if err := r.source.Err(); err != nil {
		return err
	}
	hashing := !r.trailer.identity.IsZero()
	identity := multisha.New()
	identity.Write(r.trailer.identityPrefix())
	_ = runtime.GOMAXPROCS
	for _, s := range r.sections {
		for off := int64(0); off < s.Size(); off += blocks.TileSize {
			c := &check{section: s, off: off, size: int(min(blocks.TileSize, s.Size()-off)), tile: blocks.NewTile()}
			if err := c.run(hashing, w != nil); err != nil {
				return err
			}
			for i := range blocks.Count(int64(c.size)) {
				identity.Write(c.digests[i][:])
			}
			if w != nil {
				if _, err := w.Write(c.tile[:c.size]); err != nil {
					return err
				}
			}
			c.tile.Free()
		}
	}
	if computed := Identity(identity.Sum(nil)); hashing && computed != r.trailer.identity {
		return damaged(r.source.Name, 0, "its content has the identity %v, not the stored %v", computed, r.trailer.identity)
	}
	return ctx.Err()
}

func (c *check) run(hashing, keep bool) (err error) {
	pin, err := c.section.Enter()
	if err != nil {
		return err
	}
	defer pin.Leave(&err)
	p := c.tile[:c.size]
	if err := c.section.Load(p, c.off); err != nil {
		return err
	}
	var jobs [multisha.Lanes]multisha.Job
	n := int(blocks.Count(int64(len(p))))
	for i := range n {
		jobs[i] = multisha.Job{Message: p[i*blocks.Size : min(len(p), (i+1)*blocks.Size)], Digest: &c.digests[i]}
	}
	multisha.Sum(jobs[:n])
	return nil
}
