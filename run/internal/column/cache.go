package column

import (
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/readat"
	"github.com/crc32c/crc32c/run/internal/eliasfano"
)

// A Cache keeps the pages of a section that have been used. It is safe for concurrent use.
type Cache struct {
	section Section
	pages   LazyList[[]byte]
}

// A page is a block, and so much of the next that no Peek needs two.
const (
	pageSize = envelope.BlockSize
	overlap  = eliasfano.LongestPeek
)

// NewCache returns an empty cache of a section.
func NewCache(section Section) *Cache {
	return &Cache{section, LazyList[[]byte]{Len: (section.Size + pageSize - 1) / pageSize}}
}

// Peek returns the n bytes at off, which must lie within the section. They stay valid.
// It takes n from 1 to [eliasfano.LongestPeek].
func (c *Cache) Peek(off int64, n int) ([]byte, error) {
	number := int64(uint64(off) / pageSize)
	lazy := c.pages.At(number)
	page := lazy.Get()
	if page == nil {
		var err error
		page, err = lazy.Load(func() ([]byte, error) { return c.readPage(number) })
		if err != nil {
			return nil, err
		}
	}
	return (*page)[uint64(off)%pageSize:][:n], nil
}

func (c *Cache) readPage(number int64) ([]byte, error) {
	start := number * pageSize
	page := make([]byte, min(pageSize+overlap, c.section.Size-start))
	_, err := readat.Full(c.section.Reader, page, start)
	return page, err
}
