package run

import (
	"encoding/binary"
	"fmt"

	"github.com/crc32c/crc32c/envelope"
)

// The sections of a run's envelope. docs/runs.md describes the format.
const (
	valuesSection = iota
	keysSection
	directorySection // only if the layout is Variable
)

const (
	version    = 1
	headerSize = 16
)

// A Layout says how a run's values are found. It follows from the records.
type Layout string

// The layouts, each named as its files usually end.
const (
	Fixed    Layout = "ff" // no two values differ in length
	Variable Layout = "fv" // a directory says where each value starts
)

// A header is the metadata of a run's envelope.
type header struct {
	layout Layout
	count  int64
}

func (h header) encode() []byte {
	p := make([]byte, headerSize)
	binary.LittleEndian.PutUint16(p, version)
	copy(p[2:], h.layout)
	binary.LittleEndian.PutUint32(p[4:], KeySize)
	binary.LittleEndian.PutUint64(p[8:], uint64(h.count))
	return p
}

func decodeHeader(p []byte) (header, error) {
	if len(p) >= 2 && binary.LittleEndian.Uint16(p) != version {
		return header{}, fmt.Errorf("%w: run version %d", envelope.ErrVersion, binary.LittleEndian.Uint16(p))
	}
	if len(p) != headerSize {
		return header{}, fmt.Errorf("%w: a header of %d bytes", ErrMalformed, len(p))
	}
	h := header{Layout(p[2:4]), int64(binary.LittleEndian.Uint64(p[8:]))}
	if h.layout != Fixed && h.layout != Variable {
		return header{}, fmt.Errorf("%w: run layout %q", envelope.ErrVersion, h.layout)
	}
	if width := binary.LittleEndian.Uint32(p[4:]); width != KeySize {
		return header{}, fmt.Errorf("%w: keys of %d bytes", envelope.ErrVersion, width)
	}
	return h, nil
}

// seal ends a run whose values and keys have been written. The directory is nil
// if all values have one length.
func seal(w *envelope.Writer, count int64, directory []byte) (envelope.Receipt, error) {
	h := header{Fixed, count}
	if directory != nil {
		h.layout = Variable
		w.BeginSection()
		if _, err := w.Write(directory); err != nil {
			return envelope.Receipt{}, err
		}
	}
	w.SetMetadata(h.encode())
	return w.Seal()
}
