package check

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/filesum"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/sumlist"
)

func TestAWSPartSizesKeepTo10000Parts(t *testing.T) {
	for size, want := range map[int64][]int64{
		0:                {8 << 20},
		10_000 * 8 << 20: {8 << 20},
		10_000*8<<20 + 1: {16 << 20, 8<<20 + 1},
		5 << 40:          {1 << 30, 528 << 20, 549755814},
		200 << 30:        {32 << 20, 24 << 20, 21474837}, // the second makes 8,534 parts
	} {
		if got := awsPartSizes(size); !slices.Equal(got, want) {
			t.Errorf("%d bytes: got %d, want %d", size, got, want)
		}
	}
}

func TestEverySpellingPassesAnIntactFileAndFailsADamagedOne(t *testing.T) {
	const partSize = 4
	source := rand.NewChaCha8([32]byte{})
	random := rand.New(source)
	name := filepath.Join(t.TempDir(), "file")
	checker := Checker{Options: filesum.Options{Length: filesum.ToEnd}, PartSize: partSize, Explain: true}
	rounds := 150
	if testing.Short() {
		rounds = crc.Count
	}
	for round := range rounds {
		a := crc.Algorithm(round % crc.Count)
		content := make([]byte, 1+random.IntN(20))
		_, _ = source.Read(content)
		composite := crc.Value{Algorithm: a}
		for part := range slices.Chunk(content, partSize) {
			composite.CRC = a.Update(composite.CRC, a.Append(nil, a.Update(0, part)))
			composite.Parts++
		}
		texts := []string{composite.Hex(), composite.Base64()}
		for _, number := range []uint64{a.Update(0, content), composite.CRC} {
			v, signed := crc.Value{Algorithm: a, CRC: number}, int64(number)
			if a.Size() == 4 {
				signed = int64(int32(number))
			}
			texts = append(texts, v.Hex(), v.Base64(), fmt.Sprint(number), fmt.Sprint(signed), fmt.Sprintf("%X", number), a.String()+"="+v.Base64())
		}
		flipped := slices.Clone(content)
		flipped[random.IntN(len(flipped))] ^= 1 << random.IntN(8)
		for _, file := range [][]byte{content, flipped, content[:len(content)-1], append(slices.Clone(content), 0)} {
			if err := os.WriteFile(name, file, 0o666); err != nil {
				t.Fatal(err)
			}
			for _, text := range texts {
				expected, err := sumlist.Parser{Algorithm: a}.Value(text)
				if err != nil {
					t.Fatal(err)
				}
				v := checker.Check(t.Context(), []sumlist.Claim{{Name: name, Expected: expected}})
				if v.OK != slices.Equal(file, content) || v.Err != nil {
					t.Fatalf("%v %s of %x, on %x: %+v", a, text, content, file, v)
				}
			}
		}
	}
}
