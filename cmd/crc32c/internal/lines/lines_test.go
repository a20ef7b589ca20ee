package lines

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"
)

func scanAll(r io.Reader, limit int) (string, error) {
	var got strings.Builder
	s := NewScanner(r, limit)
	for s.Scan() {
		fmt.Fprintf(&got, "%d:%s|", s.Number(), s.Bytes())
	}
	return got.String(), s.Err()
}

func utf16(order unicode.Endianness, text string) string {
	text, _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	return text
}

func TestSavedTextReadsAsCleanText(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"empty":            {"", ""},
		"clean":            {"a\né\n", "1:a|2:é|"},
		"no final newline": {"a\né", "1:a|2:é|"},
		"CRLF":             {"a\r\né\r\r\n", "1:a|2:é|"},
		"UTF-8 marks":      {"\ufeffa\n\ufeffé\n", "1:a|2:é|"},
		"UTF-16LE":         {utf16(unicode.LittleEndian, "a\r\né\r\n"), "1:a|2:é|"},
		"UTF-16BE":         {utf16(unicode.BigEndian, "a\né"), "1:a|2:é|"},
		"skipped lines":    {"\n \t\r\n# no\n  # no\n\ta # yes \n", "5:a # yes |"},
		"not UTF-8":        {"caf\xe9\n", "1:caf\xe9|"},
		"marked not UTF-8": {"\ufeffcaf\xe9\n", "1:caf\xe9|"},
	} {
		got, err := scanAll(iotest.OneByteReader(strings.NewReader(c.text)), 100)
		if got != c.want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, c.want)
		}
	}
}

func TestLineLimitIsExact(t *testing.T) {
	for _, limit := range []int{10, 2 * readSize} {
		for _, end := range []string{"", "\n", "\r\n"} {
			text := "a\n" + strings.Repeat("x", limit)
			if _, err := scanAll(strings.NewReader(text+end), limit); err != nil {
				t.Errorf("at the limit of %d, ending %q: %v", limit, end, err)
			}
			want := fmt.Sprintf("line 2: longer than the limit of %d bytes", limit)
			if got, err := scanAll(strings.NewReader(text+"x"+end), limit); got != "1:a|" || fmt.Sprint(err) != want {
				t.Errorf("past the limit of %d, ending %q: %v", limit, end, err)
			}
		}
	}
}

func TestLineCutByAFailedReadIsWithheld(t *testing.T) {
	broken := errors.New("broken")
	got, err := scanAll(io.MultiReader(strings.NewReader("whole\nhal"), iotest.ErrReader(broken)), 100)
	if got != "1:whole|" || !errors.Is(err, broken) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestAReaderYieldsEveryLine(t *testing.T) {
	const text = "\ufeff a\r\n\n# b\x00c"
	for name, c := range map[string]struct {
		reader *Reader
		want   []string
	}{
		"LF":  {NewReader(strings.NewReader(text), 100), []string{" a", "", "# b\x00c"}},
		"NUL": {NewNULReader(strings.NewReader(text), 100), []string{"\ufeff a\r\n\n# b", "c"}},
	} {
		var got []string
		for c.reader.Scan() {
			got = append(got, string(c.reader.Bytes()))
		}
		if !slices.Equal(got, c.want) || c.reader.Err() != nil {
			t.Errorf("%s: got %q, %v", name, got, c.reader.Err())
		}
	}
}

func TestScanDoesNotAllocate(t *testing.T) {
	s := NewScanner(strings.NewReader(strings.Repeat("a line\r\n", 20000)), 100)
	if n := testing.AllocsPerRun(10000, func() { s.Scan() }); n != 0 {
		t.Errorf("%v allocations per line", n)
	}
}

func FuzzScanner(f *testing.F) {
	f.Add([]byte("\ufeffa\r\n\n# b\n c"))
	f.Add([]byte(utf16(unicode.LittleEndian, "a\r\nb")))
	f.Fuzz(func(t *testing.T, text []byte) {
		for s := NewScanner(bytes.NewReader(text), 64); s.Scan(); {
			line := s.Bytes()
			skippable := len(line) == 0 || line[0] == '#'
			if skippable || len(line) > 64 || bytes.ContainsRune(line, '\n') {
				t.Fatalf("line %d is %q", s.Number(), line)
			}
		}
	})
}

func BenchmarkScan(b *testing.B) {
	text := strings.Repeat(strings.Repeat("0123456789abcdef", 3)+"\n", 100000)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		for s := NewScanner(strings.NewReader(text), 100); s.Scan(); {
			continue
		}
	}
}
