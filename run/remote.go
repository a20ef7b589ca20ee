package run

import (
	"bytes"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/column"
)

// remote reports whether the run is behind an [io.ReaderAt], where each request may be slow.
func (r *Run) remote() bool { return r.envelope.RequestSize() > envelope.BlockSize }

// bundleDerived has the derived sections read in bundles, each of as many as fit in one
// request. A lookup needs a little of nearly all of them, and an object store gives a
// megabyte about as fast as a byte. A section that is larger is still read page by page.
func (r *Run) bundleDerived() {
	request := int64(r.envelope.RequestSize())
	var current *bundle
	var room int64
	for i := valueDirectorySection; i < min(r.envelope.NumSections(), numSections); i++ {
		section := &r.sections[i]
		if section.Size > request {
			current = nil // as a bundle is one stretch of the file
			continue
		}
		if current == nil || section.Size > room {
			current = &bundle{envelope: r.envelope, first: i}
			room = request
		}
		room -= section.Size
		current.end = i + 1
		section.Reader = bundledSection{current, i}
	}
}

// A bundle is the sections from first up to end, which are fetched together and then kept.
type bundle struct {
	envelope   *envelope.Reader
	first, end int
	contents   column.Lazy[[][]byte]
}

func (b *bundle) fetch() ([][]byte, error) { return b.envelope.ReadSections(b.first, b.end) }

// A bundledSection reads one section of a bundle.
type bundledSection struct {
	bundle *bundle
	number int
}

func (s bundledSection) ReadAt(p []byte, off int64) (int, error) {
	contents, err := s.bundle.contents.Load(s.bundle.fetch)
	if err != nil {
		return 0, err
	}
	return bytes.NewReader((*contents)[s.number-s.bundle.first]).ReadAt(p, off)
}
