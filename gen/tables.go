package main

import (
	"bytes"
	"fmt"

	"github.com/crc32c/crc32c/internal/gf2"
)

// tables returns the Go source of the lookup tables that every build has.
func tables() []byte {
	var src bytes.Buffer
	src.WriteString(header + "\npackage crc32c\n")
	table := func(name, doc string, rows int, entry func(row, i int) gf2.Poly) {
		fmt.Fprintf(&src, "\n// %s%s\nvar %[1]s = [%[3]d][256]uint32{\n", name, doc, rows)
		for row := range rows {
			src.WriteString("\t{")
			for i := range 256 {
				separator := " "
				if i%8 == 0 {
					separator = "\n\t\t"
				}
				fmt.Fprintf(&src, "%s%#08x,", separator, entry(row, i))
			}
			src.WriteString("\n\t},\n")
		}
		src.WriteString("}\n")
	}
	table("slicing", "[n][b] is the register after the byte b and then n zero bytes.", 8,
		func(n, b int) gf2.Poly { return gf2.Poly(b).Times(gf2.X(8 * (n + 1))) })
	table("powers", "[place][digit] is x^(8n), for n = digit·256^place.", 4,
		func(place, digit int) gf2.Poly { return gf2.X(8).Pow(uint64(digit) << (8 * place)) })
	return src.Bytes()
}
