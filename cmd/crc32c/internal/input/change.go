package input

import (
	"errors"
	"io"
	"io/fs"
	"time"

	"github.com/crc32c/crc32c"
)

var (
	// ErrShrank is the error for a file that got shorter while it was read.
	ErrShrank = errors.New("file shrank while it was read")

	// ErrChanged is the error for a file that was rewritten while it was read.
	ErrChanged = errors.New("file changed while it was read")
)

// A write leaves a file's times as they were if it falls in the same tick of the
// file system's clock as the one before.
const (
	fineTick   = 20 * time.Millisecond // Linux's is at most 10 ms, and Windows's 16
	coarseTick = 2 * time.Second       // FAT's; assumed wherever a time is in whole seconds
)

// A status is what the system says of an open file.
type status struct {
	id      fileID
	kind    fs.FileMode // its type bits
	size    int64
	written time.Time

	// changed is when its bytes, times or links last changed, which no program can
	// set. Where that is not known it is written.
	changed time.Time
}

// Confirm returns nil if the bytes that the caller has read were all in the file
// at one moment. short says that they ended before the stated size.
//
// The file's size and times settle most cases. They cannot tell a file that only
// grew from one that was also rewritten, nor a rename from a write that put the
// time back. Then Confirm calls same, which must read those bytes again and
// report whether their checksum is still the same.
func (f *File) Confirm(short bool, same func() (bool, error)) error {
	then := f.atOpen
	if !then.kind.IsRegular() {
		return nil // nothing records a change
	}
	now, err := f.handle.status()
	if err == nil && now.size == then.size && !now.written.Equal(then.written) {
		time.Sleep(fineTick) // an append sets the time before the size: let it finish
		now, err = f.handle.status()
	}
	if err != nil {
		return err
	}
	grew := now.size > then.size
	written := !now.written.Equal(then.written)
	touched := grew || written
	generated := short || then.size == 0 // as in /sys and /proc, which make each read anew
	switch {
	case now.size < then.size, short && touched:
		return ErrShrank
	case grew:
		return f.reread(same)
	case written:
		return ErrChanged
	case generated:
		return nil
	case !now.changed.Equal(then.changed), f.wasFresh():
		return f.reread(same)
	}
	return nil
}

func (f *File) reread(same func() (bool, error)) error {
	f.rereading.Store(true)
	defer f.rereading.Store(false)
	unchanged, err := same()
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return ErrShrank
	case err == nil && !unchanged:
		return ErrChanged
	}
	return err
}

// wasFresh reports whether the file was opened so soon after a change that its
// times might not show the next.
func (f *File) wasFresh() bool {
	changed := f.atOpen.changed
	tick := fineTick
	if changed.Nanosecond() == 0 {
		tick = coarseTick
	}
	return f.opened.Sub(changed).Abs() <= tick
}

func (f *File) stillHoldsWhatWasRead() (bool, error) {
	crc, err := crc32c.ChecksumAt(f.ctx, f, 0, f.count)
	return crc == f.crc, err
}
