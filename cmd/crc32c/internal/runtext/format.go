// Package runtext reads and writes runs as text, with a line for each record.
//
// A [Format] says how keys and values are spelled (format.go, escape.go). A [Builder]
// turns lines into a run (build.go, source.go, parse.go), and a [Printer] turns records into
// lines (print.go, dump.go, batch.go). docs/run-commands.md has the rules.
package runtext

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/crc32c/crc32c/run"
)

// MaxValue is the length of the longest value that a line may hold.
const MaxValue = 16 << 20

// CollectSooner is for when much memory is in use. The collector would let the heap
// double, for which the stated limits have no room. With little in use, collecting this
// often would take a third of the time.
func CollectSooner() { debug.SetGCPercent(10) }

// null is a tombstone in place of a value, and the empty key in place of a key.
const null = `\N`

// An Encoding is a way to spell bytes. It can be the value of a flag.
type Encoding int

// The encodings.
const (
	Hex  Encoding = iota
	Text          // with the escapes of PostgreSQL's COPY
)

func (e Encoding) String() string { return [...]string{"hex", "text"}[e] }

// Type names the choices in a flag's help.
func (e Encoding) Type() string { return "hex|text" }

// Set parses the name of an encoding.
func (e *Encoding) Set(name string) error {
	for _, named := range []Encoding{Hex, Text} {
		if strings.EqualFold(name, named.String()) {
			*e = named
			return nil
		}
	}
	return errors.New("want hex or text")
}

func (e Encoding) append(dst, p []byte) []byte {
	if e == Hex {
		return appendHex(dst, p)
	}
	return appendEscaped(dst, p)
}

// appendHex is [hex.AppendEncode], four bytes at a time.
func appendHex(dst, p []byte) []byte {
	const ones = 0x0101010101010101
	dst = slices.Grow(dst, 2*len(p))
	for ; len(p) >= 4; p = p[4:] {
		x := uint64(binary.BigEndian.Uint32(p))
		x = (x | x<<16) & 0x0000ffff0000ffff
		x = (x | x<<8) & 0x00ff00ff00ff00ff
		x = (x | x<<4) & (0x0f * ones) // a digit in each byte
		isLetter := (x + 6*ones) >> 4 & ones
		dst = binary.BigEndian.AppendUint64(dst, x+'0'*ones+isLetter*('a'-'0'-10))
	}
	return hex.AppendEncode(dst, p)
}

// decode overwrites dst with the bytes that word spells. What names the word in an
// error, and is the stem of the flag that chooses its encoding.
func (e Encoding) decode(dst, word []byte, what string, limit int) (_ []byte, err error) {
	if e == Text {
		dst, err = appendUnescaped(dst[:0], word, limit+1)
	} else {
		dst, err = hex.AppendDecode(dst[:0], word[:min(len(word), 2*(limit+1))])
	}
	switch {
	case err == nil && len(dst) <= limit:
		return dst, nil
	case err == nil:
		err = fmt.Errorf("is longer than the limit of %d bytes", limit)
	case errors.Is(err, hex.ErrLength):
		err = errors.New("has an odd number of hex digits")
	case e == Hex:
		err = fmt.Errorf("is not hex; --%ss text reads it as it stands", what)
	}
	return dst, fmt.Errorf("the %s %s %w", what, excerpt(word), err)
}

// excerpt quotes the start of a word that may be very long.
func excerpt(word []byte) string {
	const most = 40
	if len(word) > most {
		return fmt.Sprintf("%q...", word[:most])
	}
	return fmt.Sprintf("%q", word)
}

// A Format is how the keys and the values of a text are spelled.
type Format struct{ Keys, Values Encoding }

// ParseKey reads a key that stands alone, as in an argument. The result is never nil.
func (f Format) ParseKey(word string) ([]byte, error) { return f.decodeKey([]byte{}, []byte(word)) }

func (f Format) decodeKey(dst, word []byte) ([]byte, error) {
	if string(word) == null {
		return dst[:0], nil
	}
	if f.Keys == Hex {
		if uuid, ok := decodeUUID(dst, word); ok {
			return uuid, nil
		}
	}
	return f.Keys.decode(dst, word, "key", run.MaxKey)
}

// decodeUUID overwrites dst with the 16 bytes of a word such as 123e4567-e89b-12d3-a456-426614174000.
func decodeUUID(dst, word []byte) (_ []byte, ok bool) {
	if len(word) != 36 {
		return dst, false
	}
	hyphens := [...]byte{word[8], word[13], word[18], word[23]}
	if string(hyphens[:]) != "----" {
		return dst, false
	}
	var digits [32]byte
	n := 0
	for _, group := range [...][]byte{word[:8], word[9:13], word[14:18], word[19:23], word[24:]} {
		n += copy(digits[n:], group)
	}
	uuid, err := hex.AppendDecode(dst[:0], digits[:])
	return uuid, err == nil
}

// appendKey spells a key so that it reads back even on a line of its own.
func (f Format) appendKey(dst, key []byte) []byte {
	if len(key) == 0 {
		return append(dst, null...)
	}
	commentOrBlank := key[0] == '#' || key[0] == ' ' // as the line could be taken
	if f.Keys == Text && commentOrBlank {
		dst = append(dst, '\\')
	}
	return f.Keys.append(dst, key)
}

// QuoteKey spells a key for a message, in quotes so that a blank at its end shows.
// It cuts a long one short.
func (f Format) QuoteKey(key []byte) string {
	const most = 200
	text := string(f.Keys.append(nil, key[:min(len(key), most)]))
	quoted := `"` + strings.ReplaceAll(text, `"`, `\"`) + `"`
	if len(key) > most {
		return quoted + "..."
	}
	return quoted
}
