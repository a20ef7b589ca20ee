// Package sumlist reads and writes checksums as text: alone, as stores and
// programs show them (value.go), and in lists (list.go, line.go, json.go, write.go).
//
// Text can be ambiguous: 12345678 is both hex and decimal. So what is read comes
// with every way to read it, and the files decide.
package sumlist

import (
	"encoding/base64"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
)

// A Parser reads values and lists.
type Parser struct {
	// Algorithm is that of a value which neither names one nor has 64 bits.
	Algorithm crc.Algorithm

	// Chosen says that the user asked for Algorithm. Otherwise a line of SFV or of
	// cksum may also be of CRC32, as most are.
	Chosen bool

	// Zero says that lines end in NUL. Without it the start of a list tells.
	Zero bool
}

// A Spelling is a way to write a value.
type Spelling uint8

// The spellings. Only the first two show a value's width, and that none of it was lost.
const (
	Hex Spelling = iota
	Base64
	Decimal
	Short // hex without its leading zeros, or base64 without its padding
)

// Expected is what a text says that a checksum should be.
type Expected struct {
	Text     string
	Values   []crc.Value // each way to read the text, the likeliest first
	Spelling Spelling    // of the first
	Tagged   bool        // the text names its algorithm

	wide bool // the first has 64 bits
}

// InFull reports whether the text is hex or base64 of just its algorithm's length.
func (e Expected) InFull() bool {
	showsWidth := e.Spelling == Hex || e.Spelling == Base64
	wantsWide := e.Values[0].Algorithm.Size() == 8
	return showsWidth && e.wide == wantsWide
}

// Value reads a value as it may be pasted: in any spelling, then "-" and the number
// of parts if it is composite. Blanks and quotes may surround it, and so may a
// header or a line of JSON that names its algorithm.
func (p Parser) Value(text string) (Expected, error) {
	labelled := regexp.MustCompile(`(?i)(crc32c|crc32|crc64nvme)(?:_hash)?["')]*\s*[\s:=]["'\s]*([\w+/=-]+)`)
	bare := strings.Trim(text, " \t\r\n\"',")
	e, ok := parseValue(bare, p.Algorithm)
	if match := labelled.FindStringSubmatch(text); !ok && match != nil {
		p.Algorithm, _ = crc.Named(match[1])
		e, ok = parseTagged(match[2], p.Algorithm)
	}
	if ok {
		return e, nil
	}
	const md5InBase64 = 24 // characters, the shortest spelling of those digests
	digest, _, _ := strings.Cut(bare, "-")
	if len(digest) >= md5InBase64 && !strings.Contains(strings.ToLower(digest), "crc") {
		return e, fmt.Errorf("%q is not a %s: it is too long for any CRC, as an ETag, MD5 or SHA is", text, p.Algorithm.Tag())
	}
	example := crc.Value{Algorithm: p.Algorithm, CRC: p.Algorithm.Update(0, []byte("123456789"))}
	return e, fmt.Errorf("%q is not a %s: want hex (%s), base64 (%s) or decimal", text, p.Algorithm.Tag(), example.Hex(), example.Base64())
}

// parseTagged reads a value that is known to be of the algorithm a.
func parseTagged(text string, a crc.Algorithm) (Expected, bool) {
	e, ok := parseValue(text, a)
	e.Tagged = true
	return e, ok && e.Values[0].Algorithm == a
}

// parseValue reads a bare value. It is of the algorithm a, unless it has 64 bits.
func parseValue(text string, a crc.Algorithm) (Expected, bool) {
	e := Expected{Text: text}
	if dash := strings.LastIndexByte(text, '-'); dash > 0 {
		if parts, err := strconv.ParseUint(text[dash+1:], 10, 63); err == nil && parts > 0 {
			e.addReadings(text[:dash], crc.Value{Algorithm: a, Parts: int64(parts)})
		}
	}
	e.addReadings(text, crc.Value{Algorithm: a})
	return e, len(e.Values) > 0
}

// addReadings adds a copy of v for each number that text can stand for.
func (e *Expected) addReadings(text string, v crc.Value) {
	add := func(spelling Spelling, number uint64, wide bool) {
		if len(e.Values) == 0 {
			e.Spelling, e.wide = spelling, wide
		}
		reading := v
		reading.CRC = number
		if wide {
			reading.Algorithm = crc.CRC64NVME
		}
		e.Values = append(e.Values, reading)
	}
	digits := text
	if strings.HasPrefix(text, "0x") || strings.HasPrefix(text, "0X") {
		digits = text[2:]
	}
	asHex, isHex := parseHex(digits)
	fullLength := len(digits) == 8 || len(digits) == 16
	if isHex && fullLength {
		add(Hex, asHex, len(digits) == 16)
	}
	if number, wide, ok := parseDecimal(text); ok {
		add(Decimal, number, wide)
	}
	// Printing drops leading zeros. But nine or ten digits are likelier a slip than 24 zero bits.
	slip := len(digits) == 9 || len(digits) == 10
	if isHex && !fullLength && !slip {
		add(Short, asHex, len(digits) > 8)
	}
	if number, wide, ok := parseBase64(text); ok {
		spelling := Short
		if strings.HasSuffix(text, "=") {
			spelling = Base64
		}
		add(spelling, number, wide)
	}
}

func parseHex(text string) (uint64, bool) {
	number, err := strconv.ParseUint(text, 16, 64)
	return number, err == nil && len(text) <= 16
}

// isDecimal reports whether text is a number as programs print it: digits, with no leading zero.
func isDecimal(text string) bool {
	if text == "" || text[0] == '0' {
		return text == "0"
	}
	return !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// parseDecimal also takes a negative number, as Java shows one with the top bit set.
func parseDecimal(text string) (number uint64, wide, ok bool) {
	digits, negative := strings.CutPrefix(text, "-")
	if !isDecimal(digits) || text == "-0" {
		return 0, false, false
	}
	if !negative {
		number, err := strconv.ParseUint(text, 10, 64)
		return number, number > math.MaxUint32, err == nil
	}
	signed, err := strconv.ParseInt(text, 10, 64)
	if signed >= math.MinInt32 {
		return uint64(uint32(signed)), false, err == nil
	}
	return uint64(signed), true, err == nil
}

var (
	strictBase64 = base64.RawStdEncoding.Strict()
	fromURLSafe  = strings.NewReplacer("-", "+", "_", "/")
)

// parseBase64 takes 4 or 8 bytes in either alphabet, with all their padding or none.
func parseBase64(text string) (number uint64, wide, ok bool) {
	bare := strings.TrimRight(text, "=")
	size := strictBase64.DecodedLen(len(bare))
	crcLength := len(bare) == 6 || len(bare) == 11
	wellPadded := text == bare || len(text) == base64.StdEncoding.EncodedLen(size)
	if !crcLength || !wellPadded {
		return 0, false, false
	}
	decoded, err := strictBase64.DecodeString(fromURLSafe.Replace(bare))
	for _, b := range decoded {
		number = number<<8 | uint64(b)
	}
	return number, size == 8, err == nil && len(decoded) == size
}
