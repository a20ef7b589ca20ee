package envelope

import (
	"bytes"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func pattern(n int) []byte {
	p := make([]byte, n)
	for i := range p {
		p[i] = byte(i % 251)
	}
	return p
}

// The golden files are version 1 for ever: never write them again.
var golden = map[string]content{
	"v1-empty.env":       {sections: [][]byte{nil}},
	"v1-no-identity.env": {sections: [][]byte{[]byte("123456789")}, noIdentity: true},
	"v1-sections.env":    {kind: "golden", metadata: []byte{1, 2, 3}, sections: [][]byte{pattern(5*BlockSize + 1), nil, pattern(64), pattern(100)}},
}

// checkContent requires that the reference reader and the package both find want in file.
func checkContent(t *testing.T, file []byte, want content) {
	t.Helper()
	got, identity, err := referenceRead(file)
	must(t, err)
	sameLabels := got.kind == want.kind && bytes.Equal(got.metadata, want.metadata)
	if !sameLabels || got.noIdentity != want.noIdentity || !slices.EqualFunc(got.sections, want.sections, bytes.Equal) {
		t.Fatal("the reference reader finds other content")
	}

	r := mustOpen(t, file)
	var all bytes.Buffer
	must(t, r.Extract(t.Context(), &all))
	sameLabels = r.Kind() == want.kind && bytes.Equal(r.Metadata(), want.metadata)
	if !sameLabels || r.NumSections() != len(want.sections) || !bytes.Equal(all.Bytes(), slices.Concat(want.sections...)) {
		t.Fatal("the package finds other content")
	}
	for i, section := range want.sections {
		read, err := io.ReadAll(io.NewSectionReader(r.Section(i), 0, math.MaxInt64))
		if err != nil || !bytes.Equal(read, section) {
			t.Fatalf("section %d reads wrongly, with the error %v", i, err)
		}
	}
	if want := (Receipt{int64(len(file)), identity, plainCRC(file)}); r.Receipt() != want {
		t.Fatalf("the receipt is %v, want %v", r.Receipt(), want)
	}
}

func TestGoldenFilesOpenAndAreStillWhatIsWritten(t *testing.T) {
	for name, want := range golden {
		file, err := os.ReadFile(filepath.Join("testdata", name))
		must(t, err)
		checkContent(t, file, want)
		if !bytes.Equal(want.seal(t), file) {
			t.Errorf("%s is now written differently", name)
		}
	}
}

func TestIdentityAndFileCRCDependOnAllOfTheContent(t *testing.T) {
	a := []byte("a")
	b := []byte("b")
	ab := []byte("ab")
	identities, crcs := map[Identity]bool{}, map[uint32]bool{}
	for i, c := range []content{
		{sections: [][]byte{ab}},
		{sections: [][]byte{a, b}},
		{sections: [][]byte{b, a}},
		{sections: [][]byte{ab, nil}},
		{sections: [][]byte{nil, ab}},
		{sections: [][]byte{ab}, kind: "a"},
		{sections: [][]byte{ab}, metadata: a},
		{sections: [][]byte{ab}, metadata: b},
	} {
		identity := mustOpen(t, c.seal(t)).Identity()
		c.noIdentity = true
		crc := plainCRC(c.seal(t))
		if identities[identity] || crcs[crc] {
			t.Errorf("content %d has the identity or the CRC of an earlier one", i)
		}
		identities[identity], crcs[crc] = true, true
	}
}

func TestIdentityTextRoundTripsInEitherCase(t *testing.T) {
	want := Identity(random(1, 32))
	text, err := want.MarshalText()
	must(t, err)
	var got Identity
	must(t, got.UnmarshalText(bytes.ToUpper(text)))
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	for _, bad := range []string{"", string(text[2:]), string(text) + "00", "g" + string(text[1:])} {
		if got.UnmarshalText([]byte(bad)) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

// resum makes the CRCs in the footer right, as far as the file allows.
func resum(file []byte) []byte {
	if end := len(file) - footerSize; end >= 0 {
		footer := file[end:]
		if length := le.Uint64(footer); length <= uint64(end) {
			le.PutUint32(footer[8:], maskedCRC(file[end-int(length):end]))
		}
		le.PutUint32(footer[20:], maskedCRC(footer[:20]))
	}
	return file
}

func TestForeignFilesAndNewerVersionsAreNotDamage(t *testing.T) {
	withField := func(at int, value uint32) []byte {
		file := golden["v1-empty.env"].seal(t)
		le.PutUint32(file[len(file)-footerSize+at:], value)
		return resum(file)
	}
	for _, test := range []struct {
		file []byte
		want error
		text string
	}{
		{nil, ErrForeign, "not an envelope"},
		{[]byte("short"), ErrForeign, "not an envelope"},
		{random(1, 1000), ErrForeign, "not an envelope"},
		{withField(16, 2), ErrVersion, "version 2"},
		{withField(12, 1|1<<7), ErrVersion, "feature bit 7"},
	} {
		_, err := FromBytes(test.file)
		if !errors.Is(err, test.want) || errors.Is(err, ErrDamaged) || !strings.Contains(err.Error(), test.text) {
			t.Errorf("got %v, want %v with %q", err, test.want, test.text)
		}
	}
}

func allocatedBy(job func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	job()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestAbsurdLengthsUnderGoodCRCsAreRefusedInLittleMemory(t *testing.T) {
	good := content{sections: [][]byte{make([]byte, 1<<20), pattern(10)}, noIdentity: true}.seal(t)
	footer := len(good) - footerSize
	trailer := footer - int(le.Uint64(good[footer:]))
	file := bytes.Clone(good)
	for field, at := range map[string]int{"trailer length": footer, "counts": trailer, "first length": trailer + 4, "last length": trailer + 12} {
		for _, value := range []uint64{0, 3, 1<<20 - 64, 1 << 31, 1<<32 + 1<<20, 1 << 48, 1<<63 - 1, 1 << 63, 1<<64 - 1} {
			if field == "last length" && value == 3 {
				continue // only the block's CRC can tell
			}
			copy(file[trailer:], good[trailer:])
			le.PutUint64(file[at:], value)
			var err error
			if used := allocatedBy(func() { _, err = FromBytes(resum(file)) }); !errors.Is(err, ErrDamaged) || used > 100<<10 {
				t.Errorf("%s of %d: the error %v, after allocating %d bytes", field, value, err, used)
			}
		}
	}
}

func TestATrailerMustBeExactlyAsLongAsItSays(t *testing.T) {
	good := small.seal(t)
	end := len(good) - footerSize
	start := end - int(le.Uint64(good[end:]))
	for n := range end - start + 8 {
		for _, features := range []uint32{0, featureIdentity} {
			file := slices.Concat(good[:start], appendFooter(bytes.Clone(good[start:][:n]), features))
			if whole := n == end-start-32*int(1-features); !whole {
				wantError(t, openAndVerify(t, file), ErrDamaged)
			}
		}
	}
}

// FuzzOpen corrects the CRCs of what it is given, so that they do not shield the parser.
func FuzzOpen(f *testing.F) {
	f.Add(golden["v1-empty.env"].seal(f))
	f.Add(golden["v1-no-identity.env"].seal(f))
	f.Add(content{kind: "k", metadata: []byte("m"), sections: [][]byte{nil, pattern(70), {0}}, noIdentity: true}.seal(f))
	f.Fuzz(func(t *testing.T, file []byte) {
		file = resum(bytes.Clone(file))
		want, _, errReference := referenceRead(file)
		err := openAndVerify(t, file)
		switch {
		case (err == nil) != (errReference == nil):
			t.Fatalf("the package says %v, and the reference reader %v", err, errReference)
		case err == nil && !bytes.Equal(want.seal(t), file):
			t.Fatal("a second encoding of the same content was accepted")
		case !isOneOf(err, nil, ErrDamaged, ErrForeign, ErrVersion):
			t.Fatalf("an error of no known kind: %v", err)
		}
	})
}
