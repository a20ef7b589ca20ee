package input

import "time"

// Modified returns when the file had last been written, as it was opened.
func (f *File) Modified() time.Time { return f.atOpen.written }
