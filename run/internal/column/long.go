package column

import "github.com/crc32c/crc32c/internal/readat"

// longestInWindow is the length of the longest item that [Scanner.Item] reads into its
// window. A window's buffer goes back to a pool, which would keep a larger one alive.
const longestInWindow = 4 << 20

// A LongItem is the memory for one item that is too long for a window. The zero value is
// ready for use.
type LongItem struct{ buffer []byte }

// read returns the n bytes at off, which are valid until the next call.
func (l *LongItem) read(section *Section, off, n int64) ([]byte, error) {
	if err := section.FitsInMemory(n); err != nil {
		return nil, err
	}
	if int64(len(l.buffer)) < n {
		discard(l.buffer)
		l.buffer = nil // so that a collection during make can free it
		l.buffer = make([]byte, n)
	}
	item := l.buffer[:n:n]
	if _, err := readat.Full(section.Reader, item, off); err != nil {
		return nil, err
	}
	return item, nil
}
