package runtext

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/extsort"
	"github.com/crc32c/crc32c/run"
)

const (
	first  = "00000000000000000000000000000000"
	second = "123e4567e89b12d3a456426614174000"
	clean  = first + "\n" + second + "\tc0ffee\n"
)

var (
	allHex     = Format{Hex, Hex}
	textValues = Format{Hex, Text}
	textKeys   = Format{Text, Hex}
	allText    = Format{Text, Text}
	formats    = []Format{allHex, textValues, textKeys, allText}
)

func ignore(int64) {}

func seal(t testing.TB, w *run.Writer) *run.Run {
	t.Helper()
	if _, err := w.Seal(); err != nil {
		t.Fatal(err)
	}
	r, err := run.FromBytes(w.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func build(t testing.TB, b Builder, text io.Reader) (*run.Run, error) {
	w := run.NewWriter(nil, run.Options{NoIdentity: true})
	defer w.Close()
	b.Progress, b.Workers = ignore, 3
	if _, err := b.Build(t.Context(), w, text); err != nil {
		return nil, err
	}
	return seal(t, w), nil
}

func dump(t testing.TB, f Format, r *run.Run) string {
	var text strings.Builder
	printer := Printer{Format: f, Out: &text}
	if err := printer.Dump(t.Context(), r.Cursor(), 3, ignore); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

// normalize builds a run from text, and dumps it.
func normalize(t testing.TB, f Format, text string) (string, error) {
	r, err := build(t, Builder{Format: f}, strings.NewReader(text))
	if err != nil {
		return "", err
	}
	return dump(t, f, r), nil
}

// A model maps keys to values, with gone for a tombstone.
type model map[string]string

const gone = "(a tombstone)"

func modelOf(t testing.TB, r *run.Run) model {
	m := model{}
	for record, err := range r.All() {
		if err != nil {
			t.Fatal(err)
		}
		m[string(record.Key)] = string(record.Value)
		if record.Tombstone {
			m[string(record.Key)] = gone
		}
	}
	return m
}

func (m model) run(t testing.TB) *run.Run {
	w := run.NewWriter(nil, run.Options{NoIdentity: true})
	defer w.Close()
	for _, key := range slices.Sorted(maps.Keys(m)) {
		var err error
		if m[key] == gone {
			err = w.AddTombstone([]byte(key))
		} else {
			err = w.Add([]byte(key), []byte(m[key]))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return seal(t, w)
}

func TestTextReadsTheSameHoweverItWasSaved(t *testing.T) {
	for f, clean := range map[Format]string{allHex: clean, allText: "Zoë\t a b \ncafé au lait\nx\t\\N\n"} {
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, text := range []string{
			clean, utf16, "\ufeff" + clean, "# a note\n#\n" + clean, strings.TrimSuffix(clean, "\n"),
			strings.ReplaceAll(clean, "\n", "\t\t\r\n \t\r\n\r\n\ufeff"),
		} {
			if got, err := normalize(t, f, text); got != clean || err != nil {
				t.Errorf("%q gave %q, %v", text, got, err)
			}
		}
	}
}

func TestLinesMeanWhatTheManualSays(t *testing.T) {
	digest := strings.Repeat("41", 32) // as long as that of sha256sum
	for _, c := range []struct {
		format           Format
		line, key, value string
	}{
		{allHex, "  4A \t 4b4C # late", "J", "KL"},
		{allHex, "41 # empty", "A", ""},
		{allHex, "41414141-4242-4343-4444-4A4A4A4A4A4A", "AAAABBCCDDJJJJJJ", ""},
		{allHex, `41 \N`, "A", gone},
		{allHex, `\N 41`, "", "A"},
		{textValues, "41  a name # 2 ", "A", "a name # 2 "},
		{textValues, "41\t indented", "A", " indented"},
		{textValues, `\41  new\nline\\`, "A", "new\nline\\"},
		{textValues, digest + "   indented", strings.Repeat("A", 32), " indented"},
		{textValues, digest + " *binary", strings.Repeat("A", 32), "binary"},
		{textValues, "41   aligned", "A", "aligned"},
		{textValues, `\N \\N`, "", `\N`},
		{textKeys, " a key \t 41 # late", " a key ", "A"},
		{allText, "\tvalue", "", "value"},
		{allText, `\#tag` + "\t#1", "#tag", "#1"},
		{allText, `\b\f\n\r\t\v\\\.\ ` + "\t" + `\0\101\1011\x4\x4a\x4AB\377`, "\b\f\n\r\t\v\\. ", "\x00AA1\x04JJB\xff"},
	} {
		r, err := build(t, Builder{Format: c.format}, strings.NewReader(c.line))
		if err != nil {
			t.Errorf("%q: %v", c.line, err)
		} else if got := modelOf(t, r); !maps.Equal(got, model{c.key: c.value}) {
			t.Errorf("%q gave %q", c.line, got)
		}
	}
}

func TestBadTextNamesItsLineAndCause(t *testing.T) {
	type bad struct {
		format     Format
		text, want string
	}
	cases := []bad{
		{allHex, "\nabc", `line 2: the key "abc" has an odd number`},
		{allHex, "# users\r" + first, "line 1: a carriage return"},
		{allHex, first + " # empty\r" + second, "line 1: a carriage return"},
		{allHex, "apple 00", `the key "apple" is not hex; --keys text`},
		{allHex, first + " abc", `line 1: the value "abc" has an odd number`},
		{allHex, first + " 0x1b", `the value "0x1b" is not hex; --values text`},
		{allHex, first + " \x1b[2J", `the value "\x1b[2J" is not hex`},
		{allHex, first + " 00 11", `"11" follows the value`},
		{allHex, clean + "# x\n" + first, `line 4: the key "` + first + `" is also on line 1`},
		{allHex, strings.Repeat("00", run.MaxKey+1), "is longer than the limit of 65535 bytes"},
		{allText, strings.Repeat("k", run.MaxKey) + `\n`, "is longer than the limit of 65535 bytes"},
		{allText, "a\tb\tc", `"c" follows the value`},
		{allText, `C:\Users`, `has a bad escape, \U;`},
		{allText, "a\t" + `\400`, `has a bad escape, \4;`},
		{allText, `\xg`, `has a bad escape, \x;`},
		{allText, `a\`, `has a bad escape, \;`},
		{allText, "#tag", "a comment or a key"},
		{allText, "# of rows\t5", "a comment or a key"},
		{allText, "\\e\x1b", `"\\e\x1b" has a bad escape`},
	}
	if !testing.Short() {
		cases = append(cases,
			bad{allHex, "\n41 " + strings.Repeat("00", MaxValue+1), "line 2: the value"},
			bad{allHex, "41 " + strings.Repeat("00", blockSize) + "\n\nzz", "line 3: the key"},
			bad{allHex, strings.Repeat("\n", 3*blockSize) + strings.Repeat("zz\n", blockSize), fmt.Sprintf("line %d: ", 3*blockSize+1)},
			bad{allHex, strings.Repeat("0", maxLine+1), "line 1: longer than the limit"})
	}
	for _, c := range cases {
		if _, err := normalize(t, c.format, c.text); !errors.As(err, new(InputError)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q gave %v, want %q", c.text, err, c.want)
		}
	}
}

func TestAnyRecordsSurviveADumpAndABuild(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	fragments := []string{"a", " ", "#", "\t", "\n", "\r", `\`, "N", "1", "\x00", "\x1b", "\xff\xfe", "\ufeff", "é", "\u009b", "\xc3", "😀"}
	random := func(most int) string {
		var text strings.Builder
		for range rng.IntN(most + 1) {
			text.WriteString(fragments[rng.IntN(len(fragments))])
		}
		return text.String()
	}
	large := model{}
	models := []model{{}, {"": ""}, {"": gone}, {" ": "", "\xff\xfe": " "}, large}
	for range 2000 {
		large[random(5)] = []string{random(4), random(4), gone}[rng.IntN(3)]
	}
	if !testing.Short() {
		large["long"] = random(4 * blockSize)
		large[strings.Repeat("\x00", run.MaxKey)] = "x" + strings.Repeat("😀", longValue)
	}
	for _, f := range formats {
		for i, want := range models {
			text := dump(t, f, want.run(t))
			if strings.ContainsAny(text, "\x00\x1b\u009b\ufffd") || strings.Contains(text, `\xf0`) {
				t.Errorf("%v, model %d: the text has a control character, or one that was cut", f, i)
			}
			r, err := build(t, Builder{Format: f}, strings.NewReader(text))
			if err != nil || !maps.Equal(modelOf(t, r), want) {
				t.Errorf("%v, model %d: the records differ, %v", f, i, err)
			}
		}
	}
}

func TestTheLastLineWinsWhicheverWorkerHasIt(t *testing.T) {
	lines := 400_000
	if testing.Short() {
		lines = 1000
	}
	var text bytes.Buffer
	rng := rand.New(rand.NewPCG(3, 4))
	want := model{}
	for line := range lines {
		key := fmt.Sprint("tenant/", rng.IntN(lines/4))
		want[key] = fmt.Sprint(line)
		fmt.Fprintf(&text, "%s\t%d\n", key, line)
	}
	r, err := build(t, Builder{Format: allText, KeepLast: true}, &text)
	if err != nil || !maps.Equal(modelOf(t, r), want) {
		t.Errorf("the records differ, %v", err)
	}
}

func TestAFailedReadIsNotTheEndOfTheText(t *testing.T) {
	for _, text := range []string{"", first + "\n", first + "\n41", "41 " + strings.Repeat("00", blockSize)} {
		failing := func() io.Reader { return io.MultiReader(strings.NewReader(text), iotest.ErrReader(iotest.ErrTimeout)) }
		if _, err := build(t, Builder{}, failing()); !errors.Is(err, iotest.ErrTimeout) {
			t.Errorf("building %.40q: got %v", text, err)
		}
		var list KeyList
		err := allHex.EachKey(failing(), list.Add)
		tooLongForAKey := len(text) > blockSize // which is found first
		failed := errors.Is(err, iotest.ErrTimeout) || tooLongForAKey
		if !failed || len(list.Keys()) > 1 {
			t.Errorf("listing %.40q: got %x, %v", text, list.Keys(), err)
		}
	}
}

func TestAKeyListKeepsItsKeys(t *testing.T) {
	var list KeyList
	want := [][]byte{{}}
	for i := range 40 {
		want = append(want, bytes.Repeat([]byte{byte(i)}, run.MaxKey-i))
	}
	for _, key := range want {
		_ = list.Add(key)
	}
	if !slices.EqualFunc(list.Keys(), want, bytes.Equal) {
		t.Error("the keys differ")
	}
}

// This needs no run, so it tries far more lines than the next does.
func FuzzAnAcceptedLineReadsBackAsItIsPrinted(f *testing.F) {
	for i, line := range []string{"123E4567-E89B-12D3-A456-426614174000 00 # x\r", `\41  a\nb `, "\\#a b\t\\N", "\t\\x41\\101é"} {
		f.Add(uint8(i), []byte(line))
	}
	f.Fuzz(func(t *testing.T, choice uint8, line []byte) {
		var r, again extsort.Record
		var printed bytes.Buffer
		p := Printer{Format: formats[choice%4], Out: &printed}
		if found, err := p.parseLine(&r, line); !found || err != nil {
			return
		}
		if err := p.Print(&run.Record{Key: r.Key, Value: r.Value, Tombstone: r.Tombstone}); err != nil {
			t.Fatal(err)
		}
		text, rest, _ := bytes.Cut(printed.Bytes(), []byte{'\n'})
		found, err := p.parseLine(&again, text)
		oneRecord := err == nil && found && len(rest) == 0
		same := bytes.Equal(r.Key, again.Key) && bytes.Equal(r.Value, again.Value) && r.Tombstone == again.Tombstone
		if !oneRecord || !same {
			t.Fatalf("%q became %q, which reads as %+v, %v", line, &printed, again, err)
		}
	})
}

func FuzzAcceptedTextSurvivesARoundTrip(f *testing.F) {
	f.Add(uint8(0), clean)
	f.Add(uint8(0), "\xff\xfe#\x00\n\x00")
	f.Add(uint8(0), "123E4567-E89B-12D3-A456-426614174000 00 # x\r\n\\N \\N")
	f.Add(uint8(1), "\\41  a\\nb\n42\t c")
	f.Add(uint8(2), "\\#a b\t41\n\t\\N\n# c")
	f.Add(uint8(3), "\\x41\\101é\t\\\\N \n\\ ")
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		format := formats[choice%4]
		if err := format.EachKey(strings.NewReader(text), func([]byte) error { return nil }); err != nil && !errors.As(err, new(InputError)) {
			t.Fatal(err)
		}
		r, err := build(t, Builder{Format: format}, strings.NewReader(text))
		if err != nil {
			if !errors.As(err, new(InputError)) {
				t.Fatal(err)
			}
			return
		}
		printed := dump(t, format, r)
		again, err := build(t, Builder{Format: format}, strings.NewReader(printed))
		if err != nil || !maps.Equal(modelOf(t, again), modelOf(t, r)) {
			t.Fatalf("%q became %q, which reads otherwise: %v", text, printed, err)
		}
	})
}
