package crc

import (
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/report"
)

// chunks times AppendChunks beside the loops that it replaces.
func (s suite) chunks() {
	for _, size := range []int{64, 100, 256, 512, 777, kib, 2001, 4 * kib, 9001, 16 * kib} {
		for _, align := range []int{0, 13} {
			s.Group(fmt.Sprintf("crc/chunks/size=%d/align=%d", size, align), func(g *report.Group) error {
				p := smallArena()[align:][:64*kib]
				job := fmt.Sprintf("`AppendChunks` of %s, by %s", placed(len(p), align), bytesInWords(size))
				g.Compare(chunksRow(job, p, size, "a loop of Checksum", ourChunkLoop))
				if size == 512 {
					g.Compare(chunksRow(job, p, size, "a loop of "+Std, stdChunkLoop))
				}
				return nil
			})
		}
	}
}

// A chunker has the signature of AppendChunks.
type chunker func(dst []uint32, p []byte, size int) []uint32

func chunksRow(job string, p []byte, size int, peer string, theirs chunker) report.Row {
	sums := make([]uint32, 0, len(p)/size+1)
	side := func(appendChunks chunker) func(int) error {
		return func(n int) error {
			for range n {
				appendChunks(sums, p, size)
			}
			return nil
		}
	}
	return report.Row{
		Job: job, Peer: peer, Bytes: int64(len(p)), Ours: side(crc32c.AppendChunks), Theirs: side(theirs),
		Check: func() error {
			if !slices.Equal(crc32c.AppendChunks(nil, p, size), theirs(nil, p, size)) {
				return errors.New("the checksums differ")
			}
			return nil
		},
	}
}

func ourChunkLoop(dst []uint32, p []byte, size int) []uint32 {
	for ; len(p) > size; p = p[size:] {
		dst = append(dst, crc32c.Checksum(p[:size]))
	}
	return append(dst, crc32c.Checksum(p))
}

func stdChunkLoop(dst []uint32, p []byte, size int) []uint32 {
	for ; len(p) > size; p = p[size:] {
		dst = append(dst, crc32.Checksum(p[:size], castagnoli))
	}
	return append(dst, crc32.Checksum(p, castagnoli))
}

// copies times Copy beside the built-in copy, which takes no checksum.
func (s suite) copies() {
	for _, size := range []int{16, 100, 256, kib, 4 * kib, 16 * kib, 50_021, 256 * kib, 4 * mib, 16 * mib, 512 * mib} {
		for _, align := range []int{0, 13} {
			if size > 4*mib && align != 0 {
				continue
			}
			s.Group(fmt.Sprintf("crc/copy/size=%d/align=%d", size, align), func(g *report.Group) error {
				arena := smallArena
				if size >= 4*mib {
					arena = s.large
				}
				from := arena()
				to := arena()[len(arena())/2/page*page:]
				row := copyRow(to[3*align:][:size], from[align:][:size])
				row.Job = "`Copy` of " + placed(size, align)
				g.Compare(row)
				return nil
			})
		}
	}
}

func copyRow(dst, src []byte) report.Row {
	return report.Row{
		Peer: "copy", Bytes: int64(len(src)),
		Check: func() error {
			clear(dst)
			crc := crc32c.Copy(0, dst, src)
			return report.Equal([2]uint32{crc, crc32.Checksum(dst, castagnoli)}, [2]uint32{crc32.Checksum(src, castagnoli), crc})
		},
		Ours: func(n int) error {
			for range n {
				sink = crc32c.Copy(0, dst, src)
			}
			return nil
		},
		Theirs: func(n int) error {
			for range n {
				copy(dst, src)
			}
			return nil
		},
	}
}
