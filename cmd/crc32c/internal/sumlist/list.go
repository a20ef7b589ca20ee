package sumlist

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/lines"
)

// MaxLine is the longest line of a list in bytes. It has room for the longest
// path of any system, escaped.
const MaxLine = 128 << 10

const blanks = " \t"

// An Entry is a line of a list.
type Entry struct {
	Line int64

	// Claims has each way to read the line, the likeliest first. A line that is
	// malformed has none.
	Claims []Claim

	// MayBeComment says that the line starts as a comment does, as in "#1.mp3 CBF43926".
	// It is one, unless a file has the name.
	MayBeComment bool
}

// A Claim says that a file has a checksum.
type Claim struct {
	Name string

	// Expected has no Values for a line of JSON that names the file but gives no CRC.
	Expected

	Offset, PartSize int64  // 0 if not given
	Size             *int64 // nil if not given
	Cksum            bool   // the line has the form that cksum prints
}

// Entries yields the lines of a list, however it was saved. An error comes last.
func (p Parser) Entries(r io.Reader) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		if err := p.scan(r, yield); err != nil {
			yield(Entry{}, err)
		}
	}
}

func (p Parser) scan(r io.Reader, yield func(Entry, error) bool) error {
	text := bufio.NewReaderSize(r, MaxLine)
	_, err := text.Peek(1)
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	start, _ := text.Peek(text.Buffered())
	if p.Zero || endsLinesInNUL(start) {
		return p.scanNUL(lines.NewNULReader(text, MaxLine), yield)
	}
	return p.scanLF(lines.NewReader(text, MaxLine), yield)
}

// endsLinesInNUL tells such a list from the two other kinds of text with NULs:
// UTF-16, which starts with its mark, and a file that a crash has left zeros in.
func endsLinesInNUL(start []byte) bool {
	utf16 := start[0] == 0xfe || start[0] == 0xff
	zeroed := bytes.Contains(start, []byte{0, 0})
	return bytes.IndexByte(start, 0) >= 0 && !utf16 && !zeroed
}

func (p Parser) scanLF(text *lines.Reader, yield func(Entry, error) bool) error {
	for text.Scan() {
		line := strings.TrimLeft(string(text.Bytes()), blanks)
		if line == "" {
			continue
		}
		entry := Entry{Line: text.Number(), MayBeComment: line[0] == '#' || line[0] == ';'}
		// A comment would swallow the lines after a lone CR. In most other lines it may be part of a name.
		allowsCR := !entry.MayBeComment && !strings.HasPrefix(line, `{"`)
		if !allowsCR && strings.Contains(line, "\r") {
			return fmt.Errorf("line %d: %w", entry.Line, lines.ErrLoneCR)
		}
		entry.Claims = p.parseLine(line)
		if entry.MayBeComment && entry.Claims == nil {
			continue
		}
		if !yield(entry, nil) {
			return nil
		}
	}
	return text.Err()
}

func (p Parser) scanNUL(text *lines.Reader, yield func(Entry, error) bool) error {
	for text.Scan() {
		line := string(text.Bytes())
		blank := line != "" && strings.TrimSpace(line) == "" // such as the LF that an editor adds at the end
		if blank {
			continue
		}
		if !yield(Entry{Line: text.Number(), Claims: p.parseOurs(line)}, nil) {
			return nil
		}
	}
	return text.Err()
}
