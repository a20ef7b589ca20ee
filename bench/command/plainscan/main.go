// Plainscan is the peer of "crc32c kafka": the scanner of a segment of magic 2
// that a careful author would write with bufio and hash/crc32. It sums each batch
// where it lies in the buffer, and prints the number of batches.
package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"log"
	"os"
)

func main() {
	file, err := os.Open(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	batches, err := scan(bufio.NewReaderSize(file, 256<<10))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(batches)
}

func scan(r *bufio.Reader) (batches int, err error) {
	const headerSize, coveredAt = 61, 21
	table := crc32.MakeTable(crc32.Castagnoli)
	for last := int64(-1); ; batches++ {
		p, err := r.Peek(max(headerSize, r.Buffered()))
		if len(p) == 0 && errors.Is(err, io.EOF) {
			return batches, nil
		} else if err != nil {
			return 0, err
		}
		offset := int64(binary.BigEndian.Uint64(p))
		size := 12 + int(binary.BigEndian.Uint32(p[8:]))
		if size < headerSize || p[16] != 2 || offset <= last {
			return 0, fmt.Errorf("batch %d has a damaged header", batches)
		}
		last = offset + int64(binary.BigEndian.Uint32(p[23:]))

		stored := binary.BigEndian.Uint32(p[17:])
		n := min(size, len(p))
		crc := crc32.Update(0, table, p[coveredAt:n])
		_, _ = r.Discard(n)
		for size -= n; size > 0; size -= len(p) { // the rest of a batch that the buffer cuts
			if _, err := r.Peek(1); err != nil {
				return 0, err
			}
			p, _ = r.Peek(min(size, r.Buffered()))
			crc = crc32.Update(crc, table, p)
			_, _ = r.Discard(len(p))
		}
		if crc != stored {
			return 0, fmt.Errorf("batch %d has a wrong CRC", batches)
		}
	}
}
