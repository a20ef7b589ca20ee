// Package lines reads text as people save it, one line at a time.
//
// The text is UTF-16 if it starts with that byte-order mark. Otherwise its
// bytes are passed on as they are, valid UTF-8 or not.
package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	readSize = 64 << 10
	utf8BOM  = "\ufeff"
)

// ErrLoneCR is for text whose lines end in a carriage return alone.
var ErrLoneCR = errors.New("a carriage return in mid-line; lines must end in LF or CRLF")

// A Reader yields every line of a text. It does not allocate per line.
type Reader struct {
	text   *bufio.Reader
	ending byte // LF or NUL
	limit  int

	long   []byte // for a line that the buffer of text cannot hold
	line   []byte
	number int64
	err    error // io.EOF after the last line
}

// NewReader returns a Reader that stops with an error at a line of more than limit bytes.
// Lines come without their LF or CRLF, and without a byte-order mark.
func NewReader(r io.Reader, limit int) *Reader {
	// The decoder asks for 4 KiB at a time, too little for a system call.
	decoded := transform.NewReader(bufio.NewReaderSize(r, readSize), unicode.BOMOverride(transform.Nop))
	return &Reader{text: bufio.NewReaderSize(decoded, readSize), ending: '\n', limit: limit}
}

// NewNULReader is like [NewReader] for lines that end in NUL. All their other bytes are kept.
func NewNULReader(r io.Reader, limit int) *Reader {
	return &Reader{text: bufio.NewReaderSize(r, readSize), ending: 0, limit: limit}
}

// Scan moves to the next line. It returns false at the end or on an error.
func (r *Reader) Scan() bool {
	if r.err != nil {
		return false
	}
	r.number++
	r.line, r.err = r.text.ReadSlice(r.ending)
	if r.err == nil {
		r.line = r.line[:len(r.line)-1]
	} else if !r.finishLine() {
		return false
	}
	if r.ending == '\n' {
		r.line = bytes.TrimPrefix(r.line, []byte(utf8BOM)) // joining files leaves them in mid-text
		r.line = bytes.TrimRight(r.line, "\r")
	}
	if len(r.line) > r.limit {
		r.fail(r.tooLong())
		return false
	}
	return true
}

// finishLine deals with a read that found no ending, as the line is long or the last,
// or as the read failed. It reports whether there is a whole line.
func (r *Reader) finishLine() bool {
	if errors.Is(r.err, bufio.ErrBufferFull) {
		r.readLongLine()
	}
	if errors.Is(r.err, io.EOF) {
		return len(r.line) > 0
	}
	return r.err == nil
}

func (r *Reader) readLongLine() {
	if r.long == nil { // pages cost nothing until they are touched, and growing would leave copies
		r.long = make([]byte, 0, r.limit+len(utf8BOM+"\r\n"))
	}
	line := r.long
	for part := r.line; ; part, r.err = r.text.ReadSlice(r.ending) {
		if len(line)+len(part) > cap(line) {
			r.fail(r.tooLong())
			return
		}
		line = append(line, part...)
		if !errors.Is(r.err, bufio.ErrBufferFull) {
			break
		}
	}
	r.line = bytes.TrimSuffix(line, []byte{r.ending})
}

func (r *Reader) tooLong() error { return fmt.Errorf("longer than the limit of %d bytes", r.limit) }

func (r *Reader) fail(err error) { r.err = fmt.Errorf("line %d: %w", r.number, err) }

// Bytes returns the line, valid until the next Scan.
func (r *Reader) Bytes() []byte { return r.line }

// Number returns the line's number, from 1.
func (r *Reader) Number() int64 { return r.number }

// Err returns what stopped Scan, or nil if that was the end of the text.
func (r *Reader) Err() error {
	if errors.Is(r.err, io.EOF) {
		return nil
	}
	return r.err
}

// A Scanner is a Reader that passes over blank lines and # comments, and drops the
// indent of the others. Trailing blanks stay: a file name may end in one.
type Scanner struct{ *Reader }

// NewScanner is like [NewReader].
func NewScanner(r io.Reader, limit int) Scanner { return Scanner{NewReader(r, limit)} }

// Scan moves to the next line that is neither blank nor a comment.
func (s Scanner) Scan() bool {
	for s.Reader.Scan() {
		s.line = bytes.TrimLeft(s.line, " \t")
		if len(s.line) > 0 && s.line[0] != '#' {
			return true
		}
		if bytes.IndexByte(s.line, '\r') >= 0 { // the comment would swallow the lines after it
			s.fail(ErrLoneCR)
		}
	}
	return false
}
