package crc32c

import (
	"context"
	"io"
	"math"
	"runtime"
	"sync"

	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/internal/readat"
)

const (
	// readSize keeps a worker's buffer in its L2 cache from the read to the checksum.
	readSize = 256 << 10

	// readsPerWorker is the least work that repays waking another thread.
	readsPerWorker = 4

	// roundSize bounds the bytes that are shared out at once, so that an int can count their reads.
	roundSize = 1 << 40
)

// ChecksumAt returns the checksum of the n bytes of r that start at off. Unless
// n is small, it calls r.ReadAt from up to GOMAXPROCS goroutines at once.
// On Windows, the reads of one [os.File] take turns, and only the summing is parallel.
//
// The error is [io.ErrUnexpectedEOF] if r ends early, and otherwise that of r
// or ctx. No read is under way once it has returned, and a panic in one goes on in
// the caller. It panics if n is negative.
func ChecksumAt(ctx context.Context, r io.ReaderAt, off, n int64) (uint32, error) {
	checkLength("ChecksumAt", n)
	if 0 < n && n <= readSize { // sharing out would cost more than the checksum
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		buf := parallel.Borrow(int(n))
		defer buf.Return()
		if _, err := readat.Full(r, buf.Bytes, off); err != nil {
			return 0, err
		}
		return Checksum(buf.Bytes), nil
	}
	sums, err := ChecksumParts(ctx, r, off, n, math.MaxInt64)
	if len(sums) == 0 {
		return 0, err
	}
	return sums[0], nil
}

// ChecksumParts is like [ChecksumAt], but returns a checksum for every partSize
// bytes, as a multipart upload needs. The last part may be shorter, and there
// are no parts if n is 0. It panics if n is negative or partSize is not positive.
func ChecksumParts(ctx context.Context, r io.ReaderAt, off, n, partSize int64) ([]uint32, error) {
	checkLength("ChecksumParts", n)
	if partSize <= 0 {
		panic("crc32c.ChecksumParts: part size is not positive")
	}
	parts := partSums{n: n, partSize: partSize}
	for done := int64(0); done < n; {
		round := min(n-done, roundSize)
		workers := min(int64(runtime.GOMAXPROCS(0)), round/(readsPerWorker*readSize))
		err := parallel.For(ctx, int(workers), int((round+readSize-1)/readSize), func(_, i int) error {
			pos := done + int64(i)*readSize
			buf := parallel.Borrow(int(min(readSize, n-pos)))
			defer buf.Return()
			if _, err := readat.Full(r, buf.Bytes, off+pos); err != nil {
				return err
			}
			parts.add(buf.Bytes, pos)
			return nil
		})
		if err != nil {
			return nil, err
		}
		done += round
	}
	return parts.sums, nil
}

// partSums gathers the checksums of the parts of n bytes, from reads in any order.
type partSums struct {
	n, partSize int64

	mu   sync.Mutex
	sums []uint32 // grows with the bytes read, as n may overstate the source
}

// add accounts for the bytes at pos. A part's checksum is the XOR of those of its
// reads, each shifted to the part's end.
func (s *partSums) add(p []byte, pos int64) {
	for len(p) > 0 {
		part := pos / s.partSize
		toEnd := min(s.partSize-pos%s.partSize, s.n-pos)
		size := min(toEnd, int64(len(p)))
		share := Combine(Checksum(p[:size]), 0, toEnd-size)
		p, pos = p[size:], pos+size

		s.mu.Lock()
		for int64(len(s.sums)) <= part {
			s.sums = append(s.sums, 0)
		}
		s.sums[part] ^= share
		s.mu.Unlock()
	}
}
