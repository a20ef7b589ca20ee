package sumlist

import (
	"slices"
	"strconv"
	"strings"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
)

// parseLine returns each way to read a line that is not empty, the likeliest first.
// It may be in any [Style], JSON, SFV or cksum's form, or a name, a tab and a value.
func (p Parser) parseLine(line string) []Claim {
	if strings.Contains(line, "\x00") {
		return nil
	}
	if line[0] == '{' {
		if claims, isJSON := parseJSON(line); isJSON {
			return claims
		}
	}
	if line[0] == '\\' {
		if claims := unescape(p.parseOurs(line[1:])); claims != nil {
			return claims
		}
	}
	return withSlashes(p.parseUnescaped(line))
}

func (p Parser) parseUnescaped(line string) []Claim {
	claims := p.parseOurs(line)
	if len(claims) > 0 && claims[0].Tagged {
		return claims
	}
	if sized, ok := p.parseCksum(line); ok {
		claims = slices.Insert(claims, 0, sized)
	}
	nameFirst, ok := p.parseValueLast(line)
	if !ok {
		return claims
	}
	// A name in SFV may well start with a number and a blank, but hardly with two blanks.
	_, afterWord, _ := strings.Cut(line, " ")
	if strings.HasPrefix(afterWord, " ") || strings.HasPrefix(afterWord, "*") {
		return append(claims, nameFirst)
	}
	return slices.Insert(claims, 0, nameFirst)
}

// withSlashes adds a claim with slashes for each that has a backslash. We escape a
// backslash, so a bare one may be Windows's separator.
func withSlashes(claims []Claim) []Claim {
	for _, claim := range claims {
		if strings.Contains(claim.Name, `\`) {
			claim.Name = strings.ReplaceAll(claim.Name, `\`, "/")
			claims = append(claims, claim)
		}
	}
	return claims
}

// unescape returns no claims if a name has an unknown escape.
func unescape(claims []Claim) []Claim {
	for i, claim := range claims {
		name := unescaper.Replace(claim.Name)
		if escaper.Replace(name) != claim.Name {
			return nil
		}
		claims[i].Name = name
	}
	return claims
}

// parseOurs reads "TAG (name) = value", or a value, a blank, perhaps " " or "*", and a name.
func (p Parser) parseOurs(line string) []Claim {
	if claim, ok := parseTaggedLine(line); ok {
		return []Claim{claim}
	}
	blank := strings.IndexAny(line, blanks)
	if blank < 0 || blank == len(line)-1 {
		return nil
	}
	expected, ok := parseValue(line[:blank], p.Algorithm)
	if !ok {
		return nil
	}
	var claims []Claim
	name := line[blank+1:]
	marked := name[0] == ' ' || name[0] == '*'
	if marked && len(name) > 1 {
		claims = append(claims, Claim{Name: name[1:], Expected: expected})
	}
	if !marked || line[blank] == '\t' { // after a tab, a mark may be the start of the name
		claims = append(claims, Claim{Name: name, Expected: expected})
	}
	return claims
}

func parseTaggedLine(line string) (Claim, bool) {
	tag, rest, _ := strings.Cut(line, "(")
	algorithm, known := crc.Named(strings.TrimRight(tag, blanks))
	end := strings.LastIndexByte(rest, ')')
	if !known || end <= 0 {
		return Claim{}, false
	}
	value, hasEquals := strings.CutPrefix(strings.TrimLeft(rest[end+1:], blanks), "=")
	expected, ok := parseTagged(strings.Trim(value, blanks), algorithm)
	return Claim{Name: rest[:end], Expected: expected}, hasEquals && ok
}

// parseCksum reads "3421780262 9 name": a value and a size in decimal, and a name.
func (p Parser) parseCksum(line string) (Claim, bool) {
	valueText, rest, _ := strings.Cut(line, " ")
	sizeText, name, _ := strings.Cut(rest, " ")
	if !isDecimal(sizeText) || !isDecimal(valueText) || name == "" {
		return Claim{}, false
	}
	number, errValue := strconv.ParseUint(valueText, 10, 32)
	size, errSize := strconv.ParseInt(sizeText, 10, 64)
	values := p.withCRC32(crc.Value{Algorithm: p.Algorithm, CRC: number})
	expected := Expected{Text: valueText, Values: values, Spelling: Decimal}
	return Claim{Name: name, Expected: expected, Size: &size, Cksum: true}, errValue == nil && errSize == nil
}

// parseValueLast reads a name and then a value: in hex after spaces, which is SFV,
// or in any full spelling after a tab.
func (p Parser) parseValueLast(line string) (Claim, bool) {
	line = strings.TrimRight(line, blanks)
	blank := strings.LastIndexAny(line, blanks)
	if blank < 0 || strings.Contains(line[blank:], ".") { // a quick way out for most names
		return Claim{}, false
	}
	expected, ok := parseValue(line[blank+1:], p.Algorithm)
	if line[blank] == '\t' {
		return Claim{Name: line[:blank], Expected: expected}, ok && expected.Spelling != Short
	}
	if !ok || expected.Spelling != Hex {
		return Claim{}, false
	}
	expected.Values = p.withCRC32(expected.Values[0])
	return Claim{Name: strings.TrimRight(line[:blank], " "), Expected: expected}, true
}

// withCRC32 returns v, and also v as a CRC32 unless the user chose the algorithm. It is
// for the forms of programs that mostly compute that.
func (p Parser) withCRC32(v crc.Value) []crc.Value {
	if p.Chosen || v.Algorithm != crc.CRC32C {
		return []crc.Value{v}
	}
	return []crc.Value{v, {Algorithm: crc.CRC32, CRC: v.CRC, Parts: v.Parts}}
}
