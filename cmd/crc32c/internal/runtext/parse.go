package runtext

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/extsort"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/lines"
)

// An InputError is a fault of the text or of reading it, not of the output.
type InputError struct{ error }

// Unwrap returns the cause.
func (e InputError) Unwrap() error { return e.error }

func lineError(number int64, err error) error {
	return InputError{fmt.Errorf("line %d: %w", number, err)}
}

// readError returns what stopped the reading of text, or nil at its end.
func readError(text *lines.Reader) error {
	if err := text.Err(); err != nil {
		return InputError{err}
	}
	return nil
}

var errCommentOrKey = errors.New(`this may be a comment or a key: start a comment with "# " and give it no tab, or a key with \#`)

// parseLine fills r, whose memory it reuses, from a line without its ending. It returns
// false for a blank line or a comment.
func (f Format) parseLine(r *extsort.Record, line []byte) (found bool, err error) {
	if bytes.IndexByte(line, '\r') >= 0 {
		return false, lines.ErrLoneCR
	}
	indented := skipBlanks(line)
	var key, value []byte
	switch {
	case len(indented) == 0:
		return false, nil
	case f.Keys == Hex && indented[0] == '#':
		return false, nil
	case f.Keys == Hex:
		key, value = f.splitAfterHexKey(indented)
	case isTextComment(line):
		return false, nil
	case line[0] == '#':
		return false, errCommentOrKey
	default:
		key, value, _ = bytes.Cut(line, []byte{'\t'})
	}
	if r.Key, err = f.decodeKey(r.Key, key); err != nil {
		return false, err
	}
	return true, f.parseValue(r, value)
}

func isTextComment(line []byte) bool {
	marked := string(line) == "#" || bytes.HasPrefix(line, []byte("# "))
	return marked && bytes.IndexByte(line, '\t') < 0
}

// splitAfterHexKey returns a line's key, and the text from the start of its value.
func (f Format) splitAfterHexKey(line []byte) (key, value []byte) {
	key, rest := firstWord(line)
	if f.Values == Hex {
		return key, rest
	}
	if len(key) > len(null) { // sha256sum marks a line that has escapes
		key = bytes.TrimPrefix(key, []byte{'\\'})
	}
	// sha256sum puts just two characters before a name, which may itself start with a space.
	const sha256Digits = 64
	marked := bytes.HasPrefix(rest, []byte("  ")) || bytes.HasPrefix(rest, []byte(" *"))
	if len(key) == sha256Digits && marked {
		return key, rest[2:]
	}
	rest = bytes.TrimLeft(rest, " ")
	return key, bytes.TrimPrefix(rest, []byte{'\t'})
}

func (f Format) parseValue(r *extsort.Record, text []byte) (err error) {
	var value, rest []byte
	if f.Values == Hex {
		value, rest = firstWord(text)
		if extra, _ := firstWord(rest); len(extra) > 0 {
			return fmt.Errorf("%s follows the value; a value is hex with no spaces, unless --values is text", excerpt(extra))
		}
	} else {
		value, rest, _ = bytes.Cut(text, []byte{'\t'})
		if len(skipBlanks(rest)) > 0 {
			return fmt.Errorf(`%s follows the value; a tab in a value is written \t`, excerpt(rest))
		}
	}
	r.Tombstone = string(value) == null
	if r.Tombstone {
		value = nil
	}
	r.Value, err = f.Values.decode(r.Value, value, "value", MaxValue)
	return err
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func skipBlanks(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	return text
}

// firstWord returns an empty word if there is none before the end, or before a # comment.
func firstWord(text []byte) (word, rest []byte) {
	if text = skipBlanks(text); len(text) == 0 || text[0] == '#' {
		return nil, nil
	}
	word = text
	for _, blank := range [...]byte{'\t', ' '} {
		if end := bytes.IndexByte(word, blank); end >= 0 {
			word = word[:end]
		}
	}
	return word, text[len(word):]
}
