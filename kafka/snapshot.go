package kafka

import (
	"encoding/binary"
	"fmt"

	"github.com/crc32c/crc32c"
)

// A producer snapshot is a version, the CRC32C of all that follows, and a list with
// its length before it.
const (
	producersVersion   = 1
	producersCRCAt     = 2
	producersCoveredAt = 6
	producersListAt    = 10
)

// checkProducers reads a producer snapshot. The error is the source's.
func checkProducers(s *source) (producers int64, fault *Damage, err error) {
	w := newWindow(s, windowSize)
	defer w.release()
	fail := func(position int64, err error) (int64, *Damage, error) {
		d := faultAt(position, err)
		return 0, &d, s.err
	}

	p := w.from(0, producersListAt)
	if len(p) < producersListAt {
		return fail(0, fmt.Errorf("%w: %d bytes are too few for a snapshot", ErrChecksum, len(p)))
	}
	if version := binary.BigEndian.Uint16(p); version != producersVersion {
		return fail(0, fmt.Errorf("%w %d", ErrVersion, version))
	}
	stored := uint32At(p, producersCRCAt)
	producers = int32At(p, producersCoveredAt)
	var crc uint32
	for position := int64(producersCoveredAt); len(p) > 0; position += int64(len(p)) {
		p = w.from(position, 1)
		crc = crc32c.Update(crc, p)
	}
	if crc != stored {
		return fail(producersCRCAt, ErrChecksum)
	}
	return producers, nil, s.err
}
