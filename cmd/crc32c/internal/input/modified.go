package input

import "time"

// Modified returns when the file had last been written, as it was opened.
func (f *File) Modified() time.Time { return f.atOpen.written }

// Current returns a regular file's size and the time of its last write, as they are now.
// It saves the system call and the garbage of [File.OS].
func (f *File) Current() (size int64, modified time.Time, err error) {
	now, err := f.handle.status()
	return now.size - f.start, now.written, err
}
