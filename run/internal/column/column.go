// Package column reads the keys of a run, or its values, or its index.
//
// A column is byte strings, called items, stored end to end. If all have one width,
// arithmetic finds them. If not, a directory holds their bounds: the offset of each
// item, and then the end of the last, in Elias-Fano form.
//
// A [Scanner] hands out items in a [Batch], from a [Window] on the bytes. A [Cache]
// keeps what lookups need again and again. All of them hold verified copies, so what
// happens to the file afterwards cannot reach their callers.
package column

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/eliasfano"
)

// ErrMalformed is the error for a run whose checksums hold, but which breaks the format.
var ErrMalformed = errors.New("malformed run")

// ErrNeedlessDirectory is a cause of [ErrMalformed].
var ErrNeedlessDirectory = errors.New("a directory for items of one length")

// A Section is one section of a run's envelope.
type Section struct {
	Reader io.ReaderAt // checks all that it hands out
	Size   int64
	Hints  *envelope.Section // takes prefetches; may be nil
	Remote bool              // whether each read is a slow request
	File   string            // for errors; empty unless the run is a file
}

// Named returns err with the name of the file, if there is one.
func (s *Section) Named(err error) error {
	if s.File == "" {
		return err
	}
	return &fs.PathError{Op: "read", Path: s.File, Err: err}
}

// Malformed returns an [ErrMalformed] that names the file and the cause.
func (s *Section) Malformed(cause error) error {
	return s.Named(fmt.Errorf("%w: %w", ErrMalformed, cause))
}

// FitsInMemory returns an error if this process cannot address an item of n bytes.
func (s *Section) FitsInMemory(n int64) error {
	if n > math.MaxInt/4 {
		return s.tooLong(n)
	}
	return nil
}

func (s *Section) tooLong(n int64) error {
	return s.Named(fmt.Errorf("a value of %d bytes does not fit in the address space of this process", n))
}

// Varied is the width of a column whose items differ in length.
const Varied = -1

// A Shape is the measurements of some items. The zero value is that of none.
type Shape struct {
	Count int64
	Size  int64 // of all the items, in bytes
	Width int64 // of each item, or Varied
}

// Fixed returns the shape of count items of one width.
func Fixed(count, width int64) Shape { return Shape{count, count * width, width} }

// Plus returns the shape of the items of both s and t.
func (s Shape) Plus(t Shape) Shape {
	switch {
	case t.Count == 0:
		return s
	case s.Count == 0:
		return t
	case s.Width != t.Width:
		s.Width = Varied
	}
	return Shape{s.Count + t.Count, s.Size + t.Size, s.Width}
}

// Encoding returns the shape of the directory that a Varied column has.
func (s Shape) Encoding() eliasfano.Shape { return eliasfano.NewShape(s.Count+1, s.Size) }

// DirectorySize returns the bytes in the directory of such items, but for any sparse groups.
func (s Shape) DirectorySize() int64 {
	if s.Width != Varied {
		return 0
	}
	encoding := s.Encoding()
	return encoding.LeastSize()
}

// A Column says where a column is stored. It is safe for concurrent use.
type Column struct {
	Shape
	Data, Directory Section

	longest int64            // the most bytes that an item may have
	cache   *Cache           // of the directory; nil in a column from Through
	cached  eliasfano.Reader // of the directory, through the cache
}

// New returns the column of count items in data, of at most longest bytes each.
// The directory is empty if they have one width. New reads nothing.
func New(count, longest int64, data, directory Section) (*Column, error) {
	c := &Column{Shape: Shape{count, data.Size, Varied}, Data: data, Directory: directory, longest: longest}
	if directory.Size == 0 {
		c.Width = c.Size / max(count, 1)
		if c.Width*count != c.Size || c.Width > longest {
			return nil, data.Malformed(fmt.Errorf("%d bytes cannot be %d items of one width", c.Size, count))
		}
		return c, nil
	}
	encoding := c.Encoding()
	if count < 2 || c.Size == 0 {
		return nil, data.Malformed(ErrNeedlessDirectory)
	}
	if !encoding.Fits(directory.Size) {
		return nil, data.Malformed(fmt.Errorf("%d bytes cannot be the directory of %d items", directory.Size, count))
	}
	c.cache = NewCache(directory)
	c.cached = eliasfano.Reader{Shape: encoding, Size: directory.Size}
	c.cached.Use(c.cache)
	return c, nil
}

// CheckVaried returns an error if the column has a directory though its items have one
// length. It reads the directory only if their size allows that, up to the first that differs.
func (c *Column) CheckVaried() error {
	if c.Width != Varied || c.Size%c.Count != 0 {
		return nil
	}
	for i := range c.Count {
		_, length, err := c.Locate(i)
		if err != nil || length != c.Size/c.Count {
			return err
		}
	}
	return c.Data.Malformed(ErrNeedlessDirectory)
}

// Through returns the same column, in sections with other readers and without a cache.
func (c *Column) Through(data, directory Section) *Column {
	other := *c
	other.Data, other.Directory = data, directory
	other.cache = nil
	return &other
}

// Locate returns the offset and the length of item i. It is not for a column from Through.
func (c *Column) Locate(i int64) (off, n int64, err error) {
	if c.Width != Varied {
		return i * c.Width, c.Width, nil
	}
	off, end, err := c.cached.Pair(i)
	if err == nil && end-off > c.longest {
		err = eliasfano.ErrImpossible
	}
	return off, end - off, c.blame(err)
}

// mostPrefetch is about as much as a core can be waiting for at once.
const mostPrefetch = 4 << 10

// Prefetch hints that items from lo up to hi are about to be located and read. If they are
// long, it leaves out their bytes. It is not for a column from Through.
func (c *Column) Prefetch(lo, hi int64) {
	if c.Data.Remote {
		return
	}
	from, to := lo*c.Width, hi*c.Width
	if c.Width == Varied && lo < hi {
		from, to = c.cached.Prefetch(lo, hi)
	}
	if to-from <= mostPrefetch {
		c.Data.Hints.Prefetch(from, int(to-from))
	}
}

// blame turns an impossible directory into an error that names the file.
func (c *Column) blame(err error) error {
	if err != nil && errors.Is(err, eliasfano.ErrImpossible) {
		return c.Directory.Malformed(err)
	}
	return err
}
