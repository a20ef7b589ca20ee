// Plainscan is the peer of "crc32c kafka": the scanner of a segment of magic 2
// that one would write with bufio and hash/crc32. It prints the number of batches.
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
	"slices"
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
	table := crc32.MakeTable(crc32.Castagnoli)
	head, body := make([]byte, 12), []byte(nil)
	for last := int64(-1); ; batches++ {
		if _, err := io.ReadFull(r, head); errors.Is(err, io.EOF) {
			return batches, nil
		} else if err != nil {
			return 0, err
		}
		offset, length := int64(binary.BigEndian.Uint64(head)), int(binary.BigEndian.Uint32(head[8:]))
		body = slices.Grow(body[:0], length)[:length]
		if _, err := io.ReadFull(r, body); err != nil {
			return 0, err
		}
		if length < 49 || body[4] != 2 || offset <= last || crc32.Checksum(body[9:], table) != binary.BigEndian.Uint32(body[5:]) {
			return 0, fmt.Errorf("batch %d is damaged", batches)
		}
		last = offset + int64(binary.BigEndian.Uint32(body[11:]))
	}
}
