package crc32c

import (
	"bytes"
	"encoding"
	"errors"
	"hash"
	"hash/crc32"
	"io"
	"testing"
)

// standard is all that the standard library's digest does.
type standard interface {
	hash.Hash32
	encoding.BinaryAppender
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

var (
	_ io.StringWriter = (*Digest)(nil)
	_ io.ByteWriter   = (*Digest)(nil)
)

func newStandard() standard { return crc32.New(crc32.MakeTable(crc32.Castagnoli)).(standard) }

func TestDigestIsADropIn(t *testing.T) {
	ours := New().(*Digest)
	theirs := newStandard()
	p := randomBytes(300)
	same := func(when string) {
		t.Helper()
		a, _ := ours.AppendBinary(ours.Sum([]byte("x")))
		b, _ := theirs.AppendBinary(theirs.Sum([]byte("x")))
		sameSizes := ours.Size() == theirs.Size() && ours.BlockSize() == theirs.BlockSize()
		if !bytes.Equal(a, b) || ours.Sum32() != theirs.Sum32() || !sameSizes {
			t.Fatalf("%s: got %x, want %x", when, a, b)
		}
	}
	same("new")
	for size := range len(p) {
		n, errBytes := ours.Write(p[:size])
		m, errString := ours.WriteString(string(p[:size]))
		errByte := ours.WriteByte(p[size])
		if n != size || m != size || errors.Join(errBytes, errString, errByte) != nil {
			t.Fatalf("writes of %d bytes: %d, %v; %d, %v; %v", size, n, errBytes, m, errString, errByte)
		}
		_, _ = theirs.Write(p[:size])
		_, _ = theirs.Write(p[:size+1])
		same("written")
	}
	ours.Reset()
	theirs.Reset()
	same("reset")
}

func TestStateMovesBothWays(t *testing.T) {
	for _, pair := range [][2]standard{{new(Digest), newStandard()}, {newStandard(), new(Digest)}} {
		_, _ = io.WriteString(pair[0], "123456789")
		state, _ := pair[0].MarshalBinary()
		err := pair[1].UnmarshalBinary(state)
		if string(state) != unhex("6372630177428481e3069283") || err != nil || pair[1].Sum32() != 0xe3069283 {
			t.Errorf("the state %x of %T gives %08x, %v", state, pair[0], pair[1].Sum32(), err)
		}
	}
}

func FuzzStatesAreRefusedAsTheStandardLibraryDoes(f *testing.F) {
	for _, state := range []string{"", "6372630177428481e3069283", "6372630177428481e30692", "6372630177428481e306928300",
		"6372630277428481e3069283", "63726301ca87914de3069283"} {
		f.Add([]byte(unhex(state)))
	}
	f.Fuzz(func(t *testing.T, state []byte) {
		ours := Resume(7)
		theirs := newStandard()
		want := uint32(7)
		errOurs, errTheirs := ours.UnmarshalBinary(state), theirs.UnmarshalBinary(state)
		if errTheirs == nil {
			want = theirs.Sum32()
		}
		if (errOurs == nil) != (errTheirs == nil) || ours.Sum32() != want {
			t.Errorf("got %08x, %v; want %08x, %v", ours.Sum32(), errOurs, want, errTheirs)
		}
	})
}
