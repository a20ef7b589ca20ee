package runtext

import (
	"io"
	"unicode/utf8"

	"github.com/crc32c/crc32c/run"
)

// A value of more than longValue bytes is turned into text a part at a time.
const longValue = 256 << 10

// appendHead appends a record's line, up to the text of its value.
func (f Format) appendHead(dst []byte, r *run.Record) []byte {
	hasValue := r.Tombstone || len(r.Value) > 0
	startsWithTab := len(r.Key) == 0 && f.Keys == Text && hasValue // as in COPY
	if !startsWithTab {
		dst = f.appendKey(dst, r.Key)
	}
	if hasValue {
		dst = append(dst, '\t')
	}
	if r.Tombstone {
		dst = append(dst, null...)
	}
	return dst
}

// A Printer writes lines to Out. Each is written whole, unless its value is long.
type Printer struct {
	Format
	Out io.Writer

	text []byte
}

// Print writes a record's line.
func (p *Printer) Print(r *run.Record) error {
	return p.finishLine(p.appendHead(p.text[:0], r), r.Value)
}

// PrintValue writes a value as a line of its own.
func (p *Printer) PrintValue(value []byte) error { return p.finishLine(p.text[:0], value) }

// finishLine writes a long value in parts, so that its text takes no memory.
func (p *Printer) finishLine(text, value []byte) error {
	if len(value) > 16*longValue {
		CollectSooner()
	}
	for len(value) > longValue {
		n := longValue
		for n < min(len(value), longValue+utf8.UTFMax) && !utf8.RuneStart(value[n]) { // a character must not be cut
			n++
		}
		text = p.Values.append(text, value[:n])
		if _, err := p.Out.Write(text); err != nil {
			return err
		}
		text, value = text[:0], value[n:]
	}
	p.text = append(p.Values.append(text, value), '\n')
	_, err := p.Out.Write(p.text)
	return err
}
