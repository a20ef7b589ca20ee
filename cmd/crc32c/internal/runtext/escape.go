package runtext

import (
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// After a backslash, each of letters stands for the byte at the same place in lettered.
const (
	letters  = `bfnrtv\`
	lettered = "\b\f\n\r\t\v\\"
)

const (
	byteOrderMark = '\ufeff'
	hexDigits     = "0123456789abcdef"
)

// appendEscaped leaves only UTF-8 that can neither drive a terminal nor pass for a
// byte-order mark.
func appendEscaped(dst, p []byte) []byte {
	for {
		plain := 0
		for plain < len(p) && isPlain(p[plain]) {
			plain++
		}
		dst = append(dst, p[:plain]...)
		if p = p[plain:]; len(p) == 0 {
			return dst
		}
		r, size := utf8.DecodeRune(p)
		if size > 1 && !unicode.IsControl(r) && r != byteOrderMark {
			dst = append(dst, p[:size]...)
			p = p[size:]
		} else {
			dst = appendEscape(dst, p[0])
			p = p[1:]
		}
	}
}

func isPlain(c byte) bool { return ' ' <= c && c <= '~' && c != '\\' }

func appendEscape(dst []byte, c byte) []byte {
	if i := strings.IndexByte(lettered, c); i >= 0 {
		return append(dst, '\\', letters[i])
	}
	return append(dst, '\\', 'x', hexDigits[c>>4], hexDigits[c&0xf])
}

// appendUnescaped stops once dst has most bytes.
func appendUnescaped(dst, text []byte, most int) ([]byte, error) {
	for len(text) > 0 && len(dst) < most {
		plain, rest, escaped := bytes.Cut(text, []byte{'\\'})
		room := most - len(dst)
		dst = append(dst, plain[:min(len(plain), room)]...)
		if !escaped || len(dst) == most {
			break
		}
		b, size, ok := unescape(rest)
		if !ok {
			next := rest[:min(len(rest), 1)]
			return dst, fmt.Errorf(`has a bad escape, \%s; a backslash is written \\`, appendEscaped(nil, next))
		}
		dst = append(dst, b)
		text = rest[size:]
	}
	return dst, nil
}

// unescape reads what follows a backslash, and reports whether that is an escape.
// COPY would drop the backslash before any other letter, and so misread C:\Users.
func unescape(text []byte) (b byte, size int, ok bool) {
	if len(text) == 0 {
		return 0, 0, false
	}
	c := text[0]
	if i := strings.IndexByte(letters, c); i >= 0 {
		return lettered[i], 1, true
	}
	switch {
	case c == 'x':
		b, size, ok = leadingNumber(text[1:], 16, 2)
		return b, 1 + size, ok
	case unicode.IsDigit(rune(c)):
		return leadingNumber(text, 8, 3)
	case c >= utf8.RuneSelf || unicode.IsLetter(rune(c)):
		return 0, 0, false
	}
	return c, 1, true
}

// leadingNumber reads up to most digits. There must be one, and they must fit in a byte.
func leadingNumber(text []byte, base, most int) (b byte, size int, ok bool) {
	n := 0
	for ; size < min(most, len(text)); size++ {
		digit := strings.IndexRune(hexDigits[:base], unicode.ToLower(rune(text[size])))
		if digit < 0 {
			break
		}
		n = n*base + digit
	}
	return byte(n), size, size > 0 && n <= 0xff
}
