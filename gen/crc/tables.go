package crc

import (
	"bytes"
	"fmt"

	"github.com/crc32c/crc32c/gen/asm"
	"github.com/crc32c/crc32c/internal/gf2"
)

// Tables returns the Go source of the root package's constants. They are static
// data, so that nothing is built at init and unused pages are never read.
func Tables() []byte {
	var src bytes.Buffer
	fmt.Fprintf(&src, `%s
package crc32c

// maxCall is the most bytes that one assembly call works on.
const maxCall = %d
`, asm.Header, maxCall)

	table := func(name, doc string, rows int, entry func(row, column int) gf2.Poly) {
		fmt.Fprintf(&src, "\n// %s%s\nvar %[1]s = [%[3]d][256]uint32{", name, doc, rows)
		for row := range rows {
			src.WriteString("{")
			for column := range 256 {
				separator := " "
				if column%8 == 0 {
					separator = "\n\t"
				}
				fmt.Fprintf(&src, "%s%#08x,", separator, entry(row, column))
			}
			src.WriteString("\n}, ")
		}
		src.Truncate(src.Len() - len(", "))
		src.WriteString("}\n")
	}
	table("slicing", "[n][b] is the register after the byte b and then n zero bytes.", 8,
		func(n, b int) gf2.Poly { return gf2.Poly(b).Times(gf2.X(8 * (n + 1))) })
	table("braiding", "[n][b] is slicing[n][b] after 24 more zero bytes, which are those of three other braids.", 8,
		func(n, b int) gf2.Poly { return gf2.Poly(b).Times(gf2.X(8 * (n + 1 + 24))) })
	table("digitFactors", "[place][digit] carries a register digit·256^place bytes on.", 4,
		func(place, digit int) gf2.Poly { return factor(0).Times(gf2.X(8).Pow(uint64(digit) << (8 * place))) })
	return src.Bytes()
}
