package crc32c

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func unhex(s string) string {
	p, err := hex.DecodeString(s)
	if err != nil {
		panic(err)
	}
	return string(p)
}

func TestPublishedChecksums(t *testing.T) {
	vectors := []struct {
		input string
		want  uint32
	}{
		// RFC 3720, appendix B.4.
		{strings.Repeat("\x00", 32), 0x8a9136aa},
		{strings.Repeat("\xff", 32), 0x62a8ab43},
		{unhex("000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f"), 0x46dd794e},
		{unhex("1f1e1d1c1b1a191817161514131211100f0e0d0c0b0a09080706050403020100"), 0x113fdb5c},
		{unhex("01c000000000000000000000000000001400000000000400000000140000001828000000000000000200000000000000"), 0xd9963a56},
		// The CRC catalogue's check value, and its residue.
		{"123456789", 0xe3069283},
		{"123456789\x83\x92\x06\xe3", ^uint32(0xb798b438)},
		// LevelDB's and Abseil's tests.
		{"TestCRCBuffer", 0xdcbc59fa},
		{"", 0},
		{"hello world", 0xc99465aa},
		{"hello worldExtension String", 0xd2f65090},
		// Amazon S3, by aws-c-s3's and LocalStack's tests.
		{"abc", 0x364b3fb7},
		{"abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq", 0x071325f5},
		{"abcdefghbcdefghicdefghijdefghijkefghijklfghijklmghijklmnhijklmno" +
			"ijklmnopjklmnopqklmnopqrlmnopqrsmnopqrstnopqrstu", 0x3f60a4b9},
		{strings.Repeat("a", 10), 0xe7266430},
		{strings.Repeat("a", 1_000_000), 0x436fe240},
		{strings.Repeat("a", 5_242_881), 0xdbf0a48b},
		// Google Cloud Storage, by its client libraries' tests.
		{"data", 0xaed87dd1},
		{"some text\n", 0x0e48cab8},
		{strings.Repeat("a", 65536), 0x4e95ed3f},
		{"The quick brown fox jumps over the lazy dog", 0x22620404},
	}
	eachKernel(t, func(t *testing.T) {
		for _, v := range vectors {
			a := Checksum([]byte(v.input))
			b := ChecksumString(v.input)
			if a != v.want || b != v.want {
				t.Errorf("%.20q: got %08x and %08x, want %08x", v.input, a, b, v.want)
			}
		}
	})
}

func TestPublishedChecksumOfAGibibyte(t *testing.T) {
	if testing.Short() {
		t.Skip("too slow under emulation")
	}
	chunk := bytes.Repeat([]byte("abcdefghbcdefghicdefghijdefghijkefghijklfghijklmghijklmnhijklmno"), 4096)
	eachKernel(t, func(t *testing.T) {
		var crc uint32
		for range 4096 {
			crc = Update(crc, chunk)
		}
		if crc != 0x0dcd03c6 {
			t.Errorf("got %08x", crc)
		}
	})
}

func TestMasksAreThoseStoredInRealFiles(t *testing.T) {
	for input, want := range map[string]uint32{
		"":                        0xa282ead8,
		unhex("3e00000000000000"): 0xe740d2d9, // TFRecord
		unhex("4900000000000000"): 0xa30e2536,
		unhex("010100000000000000010000000103666f6f036f6e65"): 0xa25b7f68, // LevelDB
		"1234": 0x8c60d74d, // Snappy
	} {
		if crc := ChecksumString(input); Mask(crc) != want || Unmask(want) != crc {
			t.Errorf("%q: %08x masks to %08x, and %08x unmasks to %08x", input, crc, Mask(crc), want, Unmask(want))
		}
	}
}

func TestMisusePanicsWithTheNameOfTheCall(t *testing.T) {
	for _, c := range []struct {
		name string
		call func()
	}{
		{"Combine", func() { Combine(0, 0, -1) }},
		{"AppendZeros", func() { AppendZeros(0, -1) }},
		{"TrimPrefix", func() { TrimPrefix(0, 0, -1) }},
		{"TrimSuffix", func() { TrimSuffix(0, 0, -1) }},
		{"Copy", func() { Copy(0, make([]byte, 1, 2), make([]byte, 2)) }},
		{"Copy", func() { Copy(0, make([]byte, 999, 1000), make([]byte, 1000)) }},
		{"Patch", func() { Patch(0, nil, nil, -1) }},
		{"Patch", func() { Patch(0, nil, []byte{1}, 0) }},
		{"AppendChunks", func() { AppendChunks(nil, nil, 0) }},
		{"ChecksumAt", func() { _, _ = ChecksumAt(t.Context(), nil, 0, -1) }},
		{"ChecksumParts", func() { _, _ = ChecksumParts(t.Context(), nil, 0, -1, 1) }},
		{"ChecksumParts", func() { _, _ = ChecksumParts(t.Context(), nil, 0, 1, 0) }},
	} {
		func() {
			defer func() {
				if message := fmt.Sprint(recover()); !strings.HasPrefix(message, "crc32c."+c.name+": ") {
					t.Errorf("%s: got the panic %q", c.name, message)
				}
			}()
			c.call()
		}()
	}
}

func TestWrappersAreInlined(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the compiler")
	}
	report, err := exec.Command("go", "build", "-gcflags=-m", ".").CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, report)
	}
	for _, name := range []string{"Checksum", "ChecksumString", "Update", "Copy", "(*Digest).Write", "(*Digest).WriteByte", "firstFour", "lastFour", "stepFour", "loadWord", "inflow"} {
		if !bytes.Contains(report, []byte("can inline "+name+"\n")) {
			t.Errorf("%s is not inlined", name)
		}
	}
}

func BenchmarkChecksum(b *testing.B) {
	for _, size := range []int{16, 100, 512, 4 << 10, 256 << 10} {
		p := randomBytes(size)
		b.Run(fmt.Sprint("size=", size), func(b *testing.B) {
			b.SetBytes(int64(size))
			for b.Loop() {
				Checksum(p)
			}
		})
	}
}
