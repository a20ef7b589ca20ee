package blocks

import "github.com/crc32c/crc32c/internal/byteswap"

// Read fills dst with the verified bytes at off, reversing each group of width
// bytes. It takes its own pin.
func (s *Section) Read(dst []byte, off int64, width int) (err error) {
	pin, err := s.source.Enter()
	if err != nil {
		return err
	}
	defer pin.Leave(&err)

	n := int64(len(dst))
	switch {
	case !s.contains(off, n):
		return s.outside(off, n)
	case s.resident && s.allVerified(off, n):
		byteswap.Copy(dst, s.data[off:off+n], width)
		return s.Uncut(nil)
	}
	return s.Uncut(s.readAndVerify(dst, off, width))
}

// readAndVerify goes a step at a time, so that a block is still in cache from its
// check when it is copied. A step is a multiple of every width, and the blocks
// that hold it fit in a tile.
func (s *Section) readAndVerify(dst []byte, off int64, width int) error {
	const step = TileSize - Size
	var tile *Tile // not dst, which would escape to the heap through io.ReaderAt
	if !s.resident {
		tile = NewTile()
		defer tile.Free()
	}
	for len(dst) > 0 {
		n := int64(min(len(dst), step))
		p, err := s.view(tile, off, n)
		if err != nil {
			return err
		}
		byteswap.Copy(dst, p, width)
		dst, off = dst[n:], off+n
	}
	return nil
}

// view returns the n verified bytes at off, in tile unless the section is resident.
func (s *Section) view(tile *Tile, off, n int64) ([]byte, error) {
	switch {
	case s.resident:
		return s.data[off : off+n], s.Check(off, n)
	case s.allVerified(off, n):
		return s.Fetch(tile[:n], off)
	}
	from, to := s.cover(off, n)
	p, err := s.Fetch(tile[:to-from], from)
	if err != nil {
		return nil, err
	}
	return p[off-from:][:n], s.Match(p, from)
}

func (s *Section) allVerified(off, n int64) bool {
	for at := off &^ (Size - 1); at < off+n; at += Size {
		if !s.isVerified(at) {
			return false
		}
	}
	return true
}
