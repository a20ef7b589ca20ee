package blocks

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/internal/mapping"
)

var errBlamed = errors.New("blamed")

// sectionOf returns a section of source, with the CRCs of data.
func sectionOf(source *mapping.Source, data []byte) *Section {
	var table []byte
	for block := range slices.Chunk(data, Size) {
		table = binary.LittleEndian.AppendUint32(table, crc32c.Checksum(block))
	}
	return New(source, 0, int64(len(data)), table, func(int64, []byte, uint32) error { return errBlamed })
}

func TestOnlyCheckTrustsAnEarlierVerdict(t *testing.T) {
	for name, test := range map[string]struct {
		check func(*Section) error
		want  error
	}{
		"Check":                {func(s *Section) error { return s.Check(Size, 1) }, nil},
		"Recheck":              {func(s *Section) error { return s.Recheck(Size-1, 2) }, errBlamed},
		"Recheck before":       {func(s *Section) error { return s.Recheck(0, Size) }, nil},
		"Check past the end":   {func(s *Section) error { return s.Check(1, math.MaxInt64) }, io.ErrUnexpectedEOF},
		"Recheck past the end": {func(s *Section) error { return s.Recheck(Size, Size) }, io.ErrUnexpectedEOF},
	} {
		data := make([]byte, Size+5)
		s := sectionOf(mapping.FromBytes(data), data)
		if err := s.Check(0, s.Size()); err != nil {
			t.Fatal(err)
		}
		data[Size+4]++
		if err := test.check(s); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestAResidentCopyIsVerifiedForItself(t *testing.T) {
	data := []byte("data")
	s := sectionOf(mapping.FromReader(bytes.NewReader(data), 4), data)
	if err := s.Read(make([]byte, 4), 0, 1); err != nil {
		t.Fatal(err)
	}
	data[0] = 'D'
	loaded, err := s.Resident()
	if err != nil || string(loaded.Bytes()) != "Data" || !errors.Is(loaded.Check(0, 1), errBlamed) {
		t.Errorf("the damaged copy is trusted, or was not made: %v", err)
	}
}

func TestFingerprintsAreEqualForEqualSectionsOnly(t *testing.T) {
	of := func(text string) [32]byte {
		return sectionOf(mapping.FromBytes([]byte(text)), []byte(text)).Fingerprint()
	}
	if first := of("a"); first != of("a") || first == of("b") {
		t.Error("wrong fingerprints")
	}
}

func TestAFileTooLargeToMapIsNotReadIntoMemory(t *testing.T) {
	if strconv.IntSize > 32 {
		t.Skip("needs a 32-bit address space")
	}
	name := filepath.Join(t.TempDir(), "sparse")
	if err := errors.Join(os.WriteFile(name, nil, 0o600), os.Truncate(name, 4<<30)); err != nil {
		t.Skip(err)
	}
	source, err := mapping.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer source.Close()
	if _, err := New(source, 0, 1, nil, nil).Resident(); err == nil || !strings.Contains(err.Error(), "address space") {
		t.Errorf("got %v", err)
	}
}
