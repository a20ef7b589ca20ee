package envelope

import (
	"os"

	"github.com/crc32c/crc32c/internal/durable"
)

// An Access says who may read or write some files, by their modes, their groups and,
// on Linux, their access control lists. As [Options.Access], it keeps a new file from
// everybody else but its owner. The zero Access keeps nobody out.
type Access struct{ limit durable.Access }

// AccessOf returns the Access of f, which is zero unless f is a regular file or a
// device. If the system will not tell, it keeps everybody out.
func AccessOf(f *os.File) Access { return Access{durable.AccessOf(f)} }

// Access returns the Access of the envelope's file, which is zero unless it came from [Open].
func (r *Reader) Access() Access {
	if r.source.File == nil {
		return Access{}
	}
	return AccessOf(r.source.File)
}

// And returns the Access of those who have both a and b, for a file made from two others.
func (a Access) And(b Access) Access { return Access{a.limit.And(b.limit)} }
