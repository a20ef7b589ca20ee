package kafka

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/crc32c/crc32c/internal/testutil/kafkatest"
)

func TestStampGivesARealProducersCRC(t *testing.T) {
	for _, codec := range []string{"none", "gzip", "snappy", "lz4", "zstd"} {
		segment, err := os.ReadFile("testdata/kcat-" + codec + ".log")
		if err != nil {
			t.Fatal(err)
		}
		var records int64
		for s := NewScanner(bytes.NewReader(segment)); s.Scan(); records += s.Batch().Records {
			want := segment[s.Batch().Position:s.Position()]
			got := bytes.Clone(want)
			clear(got[17:21])
			if err := errors.Join(s.Batch().Err, Verify(want), Stamp(got)); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s, byte %d: stamped %x, want %x; %v", codec, s.Batch().Position, got[17:21], want[17:21], err)
			}
		}
		if records != 25 {
			t.Errorf("%s: %d records, want 25", codec, records)
		}
	}
}

func TestVerifyNoticesEveryCoveredByteAndStampMendsIt(t *testing.T) {
	for magic, size := range []int{26, 34, 61} { // the least of each
		for at := range size {
			batch := kafkatest.Append(nil, byte(magic), 7, 1, size)
			batch[at] ^= 0x40
			want := ErrChecksum
			switch {
			case at < 8, magic == 2 && at >= 12 && at < 16: // offset, leader epoch
				want = nil
			case at < 12:
				want = ErrPartial
			case at == 16:
				want = ErrMagic
			}
			if err := Verify(batch); !errors.Is(err, want) {
				t.Errorf("magic %d, byte %d: got %v, want %v", magic, at, err, want)
			}
			if errors.Is(want, ErrChecksum) && errors.Join(Stamp(batch), Verify(batch)) != nil {
				t.Errorf("magic %d, byte %d: still bad after Stamp", magic, at)
			}
		}
	}
}

func TestAnythingButOneWholeBatchIsRefusedUntouched(t *testing.T) {
	for magic, size := range []int{26, 34, 61} {
		whole := kafkatest.Append(nil, byte(magic), 7, 1, size)
		tooShort := bytes.Clone(whole[:size-1])
		tooShort[11]--
		negative := bytes.Clone(whole)
		negative[8] = 0x80
		refused := func(p []byte, want error) {
			before := bytes.Clone(p)
			verified := Verify(p)
			stamped := Stamp(p)
			if !errors.Is(verified, want) || !errors.Is(stamped, want) || !bytes.Equal(p, before) {
				t.Errorf("magic %d, %x: got %v and %v, want %v", magic, before, verified, stamped, want)
			}
		}
		for n := range size {
			refused(whole[:n], ErrPartial)
		}
		refused(append(whole, 0), ErrLength)
		refused(tooShort, ErrLength)
		refused(negative, ErrLength)
	}
}

func TestNothingIsAllocatedPerBatch(t *testing.T) {
	var segment []byte
	for i := range 300 {
		segment = kafkatest.Append(segment, byte(i%3), int64(i), 1, 2000)
		segment[len(segment)-1] += byte(i % 2)
	}
	s := NewScanner(bytes.NewReader(segment))
	allocations := testing.AllocsPerRun(49, func() { // so many that one of the runtime's own is rounded away
		for range 6 {
			if !s.Scan() {
				t.Fatal(s.Err())
			}
			batch := segment[s.Batch().Position:s.Position()]
			if !errors.Is(Verify(batch), s.Batch().Err) || Stamp(batch) != nil {
				t.Fatal("Verify or Stamp disagrees with the Scanner")
			}
		}
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
