package kafka

import (
	"encoding/binary"
	"fmt"
)

// A KRaft checkpoint is batches with the offsets from 0 on. The first and the last
// are control batches, whose one record has its type in its key.
const (
	checkpointHeader = 3
	checkpointFooter = 4

	controlSize = headerSize + 32 // reaches past the key
)

// isControl reports whether p starts with a control batch of the given type.
func isControl(p []byte, recordType uint16) bool {
	if len(p) < headerSize || p[magicAt] != 2 || p[flagsAt]&controlFlag == 0 {
		return false
	}
	// Before the key: the record's length, its attributes (a zero byte, so a varint
	// too), its timestamp and offset, and the key's length.
	p = p[headerSize:]
	for range 5 {
		_, n := binary.Varint(p)
		if n <= 0 {
			return false
		}
		p = p[n:]
	}
	return len(p) >= 4 && binary.BigEndian.Uint16(p[2:]) == recordType // after the key's version
}

// checkpointEnds is what the walker has seen of a checkpoint's control batches.
type checkpointEnds struct{ startsWithHeader, endsWithFooter bool }

// visit takes the first bytes of the next batch.
func (e *checkpointEnds) visit(p []byte, position int64) {
	if position == 0 {
		e.startsWithHeader = isControl(p, checkpointHeader)
	}
	e.endsWithFooter = isControl(p, checkpointFooter)
}

// whyIncomplete returns nil unless a checkpoint without damage lacks some batches.
func (e *checkpointEnds) whyIncomplete(r *Report, bootstrap bool) error {
	early := bootstrap && !e.startsWithHeader // early versions wrote it with neither header nor footer
	switch {
	case r.Batches == 0:
		return fmt.Errorf("%w: it is empty", ErrIncomplete)
	case !e.endsWithFooter && !early:
		return fmt.Errorf("%w: its footer batch is missing", ErrIncomplete)
	case r.Records != r.LastOffset+1:
		return fmt.Errorf("%w: it has %d records, but its last offset is %d", ErrIncomplete, r.Records, r.LastOffset)
	}
	return nil
}
