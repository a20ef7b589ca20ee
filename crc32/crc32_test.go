package crc32

import (
	"bytes"
	"encoding"
	"go/importer"
	"go/token"
	"go/types"
	"hash"
	std "hash/crc32"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/crc32c/crc32c"
)

func TestEveryNameOfTheStandardLibraryIsHereWithItsType(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs Go's source and the go command, and no -short")
	}
	sources := importer.ForCompiler(token.NewFileSet(), "source", nil)
	scopeOf := func(path string) *types.Scope {
		pkg, err := sources.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		return pkg.Scope()
	}
	theirs, ours := scopeOf("hash/crc32"), scopeOf("github.com/crc32c/crc32c/crc32")
	if theirs.Lookup("Checksum") == nil {
		t.Fatal("hash/crc32 was not read")
	}
	for _, name := range theirs.Names() {
		if !token.IsExported(name) {
			continue
		}
		got, want := ours.Lookup(name), theirs.Lookup(name)
		if got == nil || !types.Identical(got.Type(), want.Type()) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func someTables() map[string]*Table {
	copied := *std.MakeTable(std.Castagnoli)
	return map[string]*Table{
		"Castagnoli":        MakeTable(Castagnoli),
		"copied Castagnoli": &copied,
		"IEEE":              IEEETable,
		"Koopman":           MakeTable(Koopman),
		"nearly Castagnoli": MakeTable(Castagnoli ^ 1),
	}
}

func TestChecksumsAreThoseOfTheStandardLibrary(t *testing.T) {
	data := make([]byte, 10_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data) // never fails
	for _, n := range []int{0, 1, 15, 100, 4096, len(data)} {
		p := data[:n]
		for name, table := range someTables() {
			if got, want := Checksum(p, table), std.Checksum(p, table); got != want {
				t.Errorf("%s: Checksum of %d bytes is %08x, want %08x", name, n, got, want)
			}
			if got, want := Update(77, table, p), std.Update(77, table, p); got != want {
				t.Errorf("%s: Update with %d bytes is %08x, want %08x", name, n, got, want)
			}
		}
		digest := NewIEEE()
		digest.Write(p)
		want := std.ChecksumIEEE(p)
		if ChecksumIEEE(p) != want || digest.Sum32() != want {
			t.Errorf("%d bytes: ChecksumIEEE is %08x and NewIEEE gives %08x, want %08x", n, ChecksumIEEE(p), digest.Sum32(), want)
		}
	}
}

func TestCastagnoliGoesToOurKernelsWhoeverMadeTheTable(t *testing.T) {
	// With all but its polynomial wiped, only a kernel that does not read it can be right.
	wiped := Table{128: Castagnoli}
	if got := Checksum([]byte("123456789"), &wiped); got != 0xe3069283 {
		t.Errorf("got %08x", got)
	}
	if _, ok := New(&wiped).(*crc32c.Digest); !ok {
		t.Errorf("the digest is a %T", New(&wiped))
	}
}

func TestADigestHasTheStandardMethods(t *testing.T) {
	theirs, ours := reflect.TypeOf(std.NewIEEE()), reflect.TypeOf(New(MakeTable(Castagnoli)))
	for i := range theirs.NumMethod() {
		name := theirs.Method(i).Name
		if _, ok := ours.MethodByName(name); !ok {
			t.Errorf("%s is missing", name)
		}
	}
}

func TestAMarshaledStatePassesBothWays(t *testing.T) {
	for name, table := range someTables() {
		digests := []hash.Hash32{New(table), std.New(table), New(table)}
		var state []byte
		for i, digest := range digests {
			if i > 0 {
				if err := digest.(encoding.BinaryUnmarshaler).UnmarshalBinary(state); err != nil {
					t.Fatalf("%s: %v", name, err)
				}
			}
			digest.Write([]byte("abc"))
			state, _ = digest.(encoding.BinaryMarshaler).MarshalBinary() // never fails
		}
		whole := std.New(table)
		whole.Write([]byte("abcabcabc"))
		if got, want := digests[2].Sum(nil), whole.Sum(nil); !bytes.Equal(got, want) {
			t.Errorf("%s: got %x, want %x", name, got, want)
		}
	}
}
