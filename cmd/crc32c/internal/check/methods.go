package check

import (
	"math"
	"slices"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/filesum"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/sumlist"
)

// methodsFor returns the ways to sum a file that could give one of the values: each of
// their algorithms, composite with each part size and then plain. With otherAlgorithms
// it adds the 32-bit ones that the first value could have been mistaken for.
func methodsFor(values []crc.Value, partSizes []int64, otherAlgorithms bool) []filesum.Method {
	methods := make([]filesum.Method, 0, 2)
	add := func(algorithm crc.Algorithm) {
		plain := filesum.Method{Algorithm: algorithm}
		if slices.Contains(methods, plain) {
			return
		}
		for _, size := range partSizes {
			methods = append(methods, filesum.Method{Algorithm: algorithm, PartSize: size})
		}
		methods = append(methods, plain)
	}
	for _, value := range values {
		add(value.Algorithm)
	}
	if otherAlgorithms && fitsIn32Bits(values[0]) {
		add(crc.CRC32C)
		add(crc.CRC32)
	}
	return methods
}

func fitsIn32Bits(v crc.Value) bool { return v.CRC <= math.MaxUint32 }

// partSizes returns the part sizes that an upload of size bytes may have had.
func (c *Checker) partSizes(claim sumlist.Claim, size int64) []int64 {
	switch {
	case claim.PartSize > 0:
		return []int64{claim.PartSize}
	case c.PartSize > 0:
		return []int64{c.PartSize}
	}
	return awsPartSizes(size)
}

// awsPartSizes returns the part sizes that AWS's clients choose for an upload: 8 MiB,
// unless that makes over 10,000 parts. Then each has its own way to make fewer.
func awsPartSizes(size int64) []int64 {
	const (
		usual     = 8 << 20
		mostParts = 10_000
	)
	least := (size-1)/mostParts + 1 // the CRT client's before version 0.10
	if least <= usual {
		return []int64{usual}
	}
	rounded := (least + usual - 1) / usual * usual // the CRT client's since then
	doubled := int64(usual)                        // the CLI's own client's
	for doubled < least {
		doubled *= 2
	}
	return slices.Compact([]int64{doubled, rounded, least})
}
