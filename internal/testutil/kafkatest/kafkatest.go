// Package kafkatest builds Kafka's batches and files for tests and benchmarks,
// without the help of the code under test.
package kafkatest

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/rand/v2"
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Append appends a batch of size bytes in all, with a right CRC. Past its header
// and an old message's lengths are random bytes, which depend on offset alone.
// Only magic 2 counts records.
func Append(segment []byte, magic byte, offset int64, records, size int) []byte {
	segment = append(segment, make([]byte, size)...)
	b := segment[len(segment)-size:]
	var seed [32]byte
	binary.BigEndian.PutUint64(seed[:], uint64(offset))
	_, _ = rand.NewChaCha8(seed).Read(b)

	put32 := binary.BigEndian.PutUint32
	put64 := binary.BigEndian.PutUint64
	put64(b, uint64(offset))
	put32(b[8:], uint32(size-12))
	b[16] = magic
	switch magic {
	case 0:
		putOnlyValue(b[18:], size-26)
	case 1:
		put64(b[18:], uint64(Timestamp(offset)))
		putOnlyValue(b[26:], size-34)
	case 2:
		clear(b[21:23]) // attributes
		put32(b[23:], uint32(max(records, 1)-1))
		put64(b[35:], uint64(Timestamp(offset)))
		put32(b[57:], uint32(records))
	}
	stamp(b)
	return segment
}

// putOnlyValue writes the lengths of a message of magic 0 or 1: no key, and a value of n bytes.
func putOnlyValue(p []byte, n int) {
	binary.BigEndian.PutUint32(p, math.MaxUint32)
	binary.BigEndian.PutUint32(p[4:], uint32(n))
}

// Timestamp returns that of the batch with this first offset. It mostly rises.
func Timestamp(offset int64) int64 { return 1_700_000_000_000 + offset%1e9*10 - offset%7*100 }

func stamp(b []byte) {
	if b[16] < 2 {
		binary.BigEndian.PutUint32(b[12:], crc32.ChecksumIEEE(b[16:]))
	} else {
		binary.BigEndian.PutUint32(b[17:], crc32.Checksum(b[21:], castagnoli))
	}
}

// AppendRecord appends a batch of magic 2 with one real record. Attributes 0x20
// makes it a control batch.
func AppendRecord(segment []byte, offset int64, attributes byte, key, value []byte) []byte {
	record := []byte{0, 0, 0} // attributes, timestamp, offset
	record = append(binary.AppendVarint(record, int64(len(key))), key...)
	record = append(binary.AppendVarint(record, int64(len(value))), value...)
	record = append(record, 0) // headers
	record = append(binary.AppendVarint(nil, int64(len(record))), record...)

	segment = Append(segment, 2, offset, 1, 61+len(record))
	b := segment[len(segment)-61-len(record):]
	b[22] = attributes
	copy(b[61:], record)
	stamp(b)
	return segment
}

// AppendTransactional appends a batch of 100 bytes and one record, in a producer's transaction.
func AppendTransactional(segment []byte, offset, producer int64) []byte {
	return inTransaction(Append(segment, 2, offset, 1, 100), len(segment), producer)
}

// AppendMarker appends the control batch that commits or aborts a producer's transaction.
func AppendMarker(segment []byte, offset, producer int64, commit bool) []byte {
	key := []byte{0, 0, 0, 0} // version, type
	if commit {
		key[3] = 1
	}
	return inTransaction(AppendRecord(segment, offset, 0x20, key, make([]byte, 6)), len(segment), producer)
}

// inTransaction gives the segment's last batch, which starts at the given byte, to a producer.
func inTransaction(segment []byte, start int, producer int64) []byte {
	b := segment[start:]
	b[22] |= 0x10
	binary.BigEndian.PutUint64(b[43:], uint64(producer))
	stamp(b)
	return segment
}

// AppendAbort appends an entry to a .txnindex.
func AppendAbort(index []byte, producer, first, last, lastStable int64) []byte {
	index = append(index, 0, 0) // version
	for _, n := range []int64{producer, first, last, lastStable} {
		index = binary.BigEndian.AppendUint64(index, uint64(n))
	}
	return index
}

// Segment returns count batches of magic 2, each of size bytes and one record, from offset 0.
func Segment(count, size int) []byte {
	segment := make([]byte, 0, count*size)
	for offset := range int64(count) {
		segment = Append(segment, 2, offset, 1, size)
	}
	return segment
}

// Checkpoint returns a KRaft checkpoint: a header, count batches of 100 bytes, and a footer.
func Checkpoint(count int) []byte {
	file := AppendRecord(nil, 0, 0x20, []byte{0, 0, 0, 3}, make([]byte, 11))
	for i := range int64(count) {
		file = Append(file, 2, 1+i, 1, 100)
	}
	return AppendRecord(file, int64(count)+1, 0x20, []byte{0, 0, 0, 4}, make([]byte, 3))
}

// ProducerSnapshot returns a .snapshot file.
func ProducerSnapshot(producers int) []byte {
	file := binary.BigEndian.AppendUint32([]byte{0, 1, 0, 0, 0, 0}, uint32(producers))
	file = append(file, make([]byte, 46*producers)...)
	binary.BigEndian.PutUint32(file[2:], crc32.Checksum(file[6:], castagnoli))
	return file
}
