package sumlist

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
)

func TestLinesOfEveryFormAreRead(t *testing.T) {
	for line, want := range map[string]string{ // the likeliest name; none if it is malformed
		"e3069283  a b ":                     "a b ",
		"e3069283 *a":                        "a",
		"e3069283  *a":                       "*a",
		"e3069283   a":                       " a",
		"E3069283 a":                         "a",
		"4waSgw==\ta":                        "a",
		"3808858755\ta":                      "a",
		"3808858755 9 a b":                   "a b",
		"3808858755 09 a":                    "09 a",
		"a b\t4waSgw==":                      "a b",
		"a b   E3069283 ":                    "a b",
		"20240101 party.jpg E3069283":        "20240101 party.jpg",
		"crc32c.go E3069283":                 "crc32c.go",
		"{a} E3069283":                       "{a}",
		"e3069283  build deadbeef":           "build deadbeef",
		`e3069283  dir\new`:                  `dir\new`,
		`\e3069283  a\\n\n\r`:                "a\\n\n\r",
		"CRC32C (a) = (b) = e3069283 ":       "a) = (b",
		"crc32c(caf\xe9)= 4waSgw==":          "caf\xe9",
		`\CRC32C (a\nb) = e3069283`:          "a\nb",
		`{"path":"a\n","crc32c":"4waSgw=="}`: "a\n",
		`{"path":"?","path_base64":"Y2Fm6Q==","crc32":null,"crc32c":3808858755}`: "caf\xe9",

		"e3069283":                      "",
		"e3069283  ":                    "",
		`\e3069283  a\t`:                "",
		`\e3069283  a\`:                 "",
		"CRC32C () = 4waSgw==":          "",
		"CRC32C (a) 4waSgw==":           "",
		"CRC32C (a) = rosUhgp5mIg=":     "",
		"e3069283e3069283e3069283  sha": "",
		`{"path":"a","crc32c":"xyz"}`:   "",
		`{"crc32c":"e3069283"}`:         "",
		`{"path":"a","ok":false,"expected":"00000000","crc32c":"e3069283"}`: "",
	} {
		got := Parser{}.parseLine(line)
		right := len(got) == 0
		if want != "" {
			right = likeliestIs(got, want, crc.Value{CRC: 0xe3069283})
		}
		if !right {
			t.Errorf("%q: got %+v, want %q", line, got, want)
		}
	}
}

func likeliestIs(claims []Claim, name string, value crc.Value) bool {
	return len(claims) > 0 && claims[0].Name == name && claims[0].Values[0] == value
}

// names returns the likeliest name of each line, or "" if it is malformed.
func names(p Parser, list io.Reader) (names []string, _ error) {
	for entry, err := range p.Entries(list) {
		if err != nil {
			return names, err
		}
		name := ""
		if len(entry.Claims) > 0 {
			name = entry.Claims[0].Name
		}
		names = append(names, name)
	}
	return names, nil
}

func TestTheStartOfAListTellsHowItsLinesEnd(t *testing.T) {
	for list, want := range map[string][]string{
		"e3069283  a\nb\x00e3069283  c\\n\x00":       {"a\nb", `c\n`},
		"e3069283  a\x00e3069283  b":                 {"a", "b"},
		"e3069283  a\x00\n":                          {"a"},
		"e3069283  a\n\x00\x00\x00\ne3069283  b\n":   {"a", "", "b"},
		"; made by a program\r\n;\r\na E3069283\r\n": {"a"},
	} {
		if got, err := names(Parser{}, strings.NewReader(list)); !slices.Equal(got, want) || err != nil {
			t.Errorf("%q: got %q, %v", list, got, err)
		}
	}
}

func TestALineThatAFailedReadCutShortIsNotYielded(t *testing.T) {
	failure := errors.New("failure")
	for _, end := range []string{"\n", "\x00"} {
		list := io.MultiReader(strings.NewReader("e3069283  a"+end+"e3069283  b"), iotest.ErrReader(failure))
		if got, err := names(Parser{}, list); slices.Contains(got, "b") || !errors.Is(err, failure) {
			t.Errorf("%q: got %q, %v", end, got, err)
		}
	}
}

// FuzzList takes its text both as a list and as a file's name. Whatever is read
// must come back the same from every style of line.
func FuzzList(f *testing.F) {
	f.Add("e3069283  a\r\n\\CRC32 (a\\nb) = XF5+4A==-3\n# c\n4waSgw== *d\n; e\nf 12345678\ng\trosUhgp5mIg=")
	f.Add(`{"path":"a","crc64nvme":1,"size":2}`)
	f.Add("e3069283  a\n\x00")
	f.Add("3421780262 9 a\n#b CBF43926\n{\"path\":\"c\"}")
	f.Add(" *#a) = \\\r")
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > MaxLine/4 {
			return
		}
		var claims []Claim
		if text != "" && !strings.Contains(text, "\x00") {
			claims = append(claims, Claim{Name: text, Expected: Expected{Values: []crc.Value{{CRC: 0x0badf00d}}}})
		}
		for entry := range (Parser{}).Entries(strings.NewReader(text)) {
			claims = append(claims, entry.Claims...)
		}
		for _, want := range claims {
			if len(want.Values) == 0 {
				continue
			}
			value := want.Values[0]
			for _, style := range []Style{{}, {Base64: true}, {Tag: true}, {Binary: true}, {Zero: true}} {
				line := style.Line(want.Name, value)
				count := 0
				for got, err := range (Parser{Algorithm: value.Algorithm}).Entries(strings.NewReader(line)) {
					count++
					if err != nil || !likeliestIs(got.Claims, want.Name, value) {
						t.Fatalf("%q: got %+v, %v; want %+v", line, got, err, want)
					}
				}
				if count != 1 {
					t.Fatalf("%q has %d entries", line, count)
				}
			}
		}
	})
}
