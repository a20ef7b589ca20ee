package crc

import (
	"hash/crc32"
	"hash/crc64"
	"math/rand/v2"
	"testing"
)

// reference is Go's own checksum of p.
func reference(a Algorithm, p []byte) uint64 {
	switch a {
	case CRC32:
		return uint64(crc32.ChecksumIEEE(p))
	case CRC64NVME:
		return crc64.Checksum(p, nvme)
	}
	return uint64(crc32.Checksum(p, crc32.MakeTable(crc32.Castagnoli)))
}

var nvme = crc64.MakeTable(0x9a6c9329ac4bc9b5)

func TestCheckValuesAreThePublishedOnes(t *testing.T) {
	for name, want := range map[string][2]string{
		"crc32c": {"e3069283", "4waSgw=="}, "CRC32": {"cbf43926", "y/Q5Jg=="}, "Crc64Nvme": {"ae8b14860a799888", "rosUhgp5mIg="},
	} {
		a, ok := Named(name)
		v := Value{Algorithm: a, CRC: a.Update(0, []byte("123456789"))}
		if got := [2]string{v.Hex(), v.Base64()}; !ok || got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestUpdateCombineAndZerosMatchTheReference(t *testing.T) {
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	data := make([]byte, 5000)
	zeros := make([]byte, 5000)
	_, _ = source.Read(data)
	for a := range Algorithm(Count) {
		for range 50 {
			p := data[random.IntN(len(data)):]
			cut := random.IntN(len(p) + 1)
			first, second, want := reference(a, p[:cut]), reference(a, p[cut:]), reference(a, p)
			if got := a.Update(first, p[cut:]); got != want {
				t.Fatalf("%v: Update at %d of %d gives %x, want %x", a, cut, len(p), got, want)
			}
			if got := a.Combine(first, second, int64(len(p)-cut)); got != want {
				t.Fatalf("%v: Combine at %d of %d gives %x, want %x", a, cut, len(p), got, want)
			}
			if got := a.Zeros(int64(cut)); got != reference(a, zeros[:cut]) {
				t.Fatalf("%v: %d zeros give %x", a, cut, got)
			}
		}
	}
}

// No reference reaches these lengths, but every way to split them must agree.
func TestZerosOfAnyLengthAreTheirPartsCombined(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for a := range Algorithm(Count) {
		for range 20 {
			m, n := random.Int64N(1<<62), random.Int64N(1<<62)
			want := a.Zeros(m + n)
			if got := a.Combine(a.Zeros(m), a.Zeros(n), n); got != want {
				t.Fatalf("%v: %d and %d zeros give %x, want %x", a, m, n, got, want)
			}
		}
	}
}
