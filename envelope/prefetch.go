package envelope

import "github.com/crc32c/crc32c/internal/prefetch"

// Prefetch says that the n bytes at off are about to be read, so that the processor can
// load them from memory meanwhile. It is for a few kilobytes at a time, and does not wait.
// It reads nothing from a disk or an [io.ReaderAt], and any range may be given.
func (s *Section) Prefetch(off int64, n int) {
	inSection := 0 <= off && off < s.size && n > 0
	if s.data == nil || !inSection {
		return
	}
	if s.fetched != nil && !s.fetched.has(off/BlockSize) { // that block will be read by a system call
		return
	}
	end := off + min(int64(n), s.size)
	from := off & -markSpacing
	to := min((end+markSpacing-1)&-markSpacing, s.size)
	prefetch.Slice(s.data[from:to])
	if m := s.marks.of(off); m != nil {
		prefetch.Slice(m[:])
	}
}
