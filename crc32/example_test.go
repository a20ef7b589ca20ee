package crc32_test

import (
	"fmt"

	"github.com/crc32c/crc32c/crc32" // was "hash/crc32"
)

func Example() {
	table := crc32.MakeTable(crc32.Castagnoli)
	fmt.Printf("%08x\n", crc32.Checksum([]byte("123456789"), table))
	// Output: e3069283
}
