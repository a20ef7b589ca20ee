// Plainscan is the peer of "crc32c kafka": the scanner of a segment of magic 2
// that a careful author would write with bufio and hash/crc32. It sums each batch
// where it lies in the buffer, and prints the number of batches. In a folder it reads
// each .log file, and no other.
package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"
)

func main() {
	root := os.Args[1]
	r := bufio.NewReaderSize(nil, 256<<10)
	total := 0
	err := filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if name != root && !strings.HasSuffix(name, ".log") {
			return nil
		}
		file, err := os.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		r.Reset(file)
		batches, err := scan(r)
		total += batches
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(total)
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
