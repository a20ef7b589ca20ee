package envelope

import (
	"fmt"
	"math"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/durable"
)

// An output is where a Writer's bytes go: to file, or to memory if that is nil.
type output struct {
	file   *durable.File
	memory []byte
}

func (o *output) fits(size int64) bool {
	return o.file != nil || size <= int64(len(o.memory))
}

// grow moves the memory to where it can hold size bytes, and a likely trailer.
func (o *output) grow(size int64) error {
	roomy := max(size+size/4096+1024, 2*int64(len(o.memory)))
	if roomy > math.MaxInt {
		return fmt.Errorf("envelope: %d bytes do not fit in memory", size)
	}
	grown := make([]byte, roomy)
	copy(grown, o.memory)
	o.memory = grown
	return nil
}

// window returns the n bytes at off if the output is memory, and otherwise nil.
func (o *output) window(off, n int64) []byte {
	if o.file != nil {
		return nil
	}
	return o.memory[off : off+n : off+n]
}

func (o *output) write(p []byte, off int64) error {
	if o.file == nil {
		copy(o.memory[off:], p)
		return nil
	}
	_, err := o.file.WriteAt(p, off)
	return err
}

// copyAndSum returns the CRC of p. If the output is memory, it also puts p at off
// in the same pass, unless that is where p is.
func (o *output) copyAndSum(p []byte, off int64) uint32 {
	if o.file != nil || &o.memory[off] == &p[0] {
		return crc32c.Checksum(p)
	}
	return crc32c.Copy(0, o.memory[off:], p)
}

// writeFile does for a file the writing that copyAndSum does for memory.
func (o *output) writeFile(p []byte, off int64) error {
	if o.file == nil {
		return nil
	}
	return o.write(p, off)
}

// keep returns the block p, which has been put at off, in memory that lasts.
func (o *output) keep(p []byte, off int64) kept {
	if o.file == nil {
		return kept{bytes: o.window(off, int64(len(p)))}
	}
	k := borrow(int64(len(p)))
	copy(k.bytes, p)
	return k
}

// readBack returns the block of n bytes that has been put at off with the given CRC.
func (o *output) readBack(off, n int64, crc uint32) (kept, error) {
	if o.file == nil {
		return kept{bytes: o.window(off, n)}, nil
	}
	k := borrow(n)
	if read, err := o.file.ReadAt(k.bytes, off); read < len(k.bytes) {
		return kept{}, err
	}
	if crc32c.Checksum(k.bytes) != crc {
		return kept{}, mismatch("", "block read back from the new file", off, k.bytes, crc)
	}
	return k, nil
}
