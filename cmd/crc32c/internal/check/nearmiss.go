package check

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/filesum"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/sumlist"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/walk"
)

// nearName returns what may be wrong with a line whose names no file has, or "".
func (c *Checker) nearName(claims []sumlist.Claim) string {
	name := claims[0].Name
	switch {
	case slices.ContainsFunc(claims, c.isBesideList):
		return "it is in the list's folder: pass -C " + c.ListFolder
	case c.Tree.IsLink(name):
		return "it is a link that leads nowhere"
	case strings.Contains(name, "\r"):
		return "the name has a carriage return; lines must end in LF or CRLF"
	case strings.TrimRight(name, " \t") != name:
		return "blanks at the end of a line are part of the name"
	case strings.Contains(name, `\`) && !os.IsPathSeparator('\\'):
		return `the name has a \, which separates folders only on Windows`
	}
	for _, other := range []string{norm.NFC.String(name), norm.NFD.String(name)} {
		if other == name {
			continue
		}
		if _, err := os.Stat(c.Tree.Path(other)); err == nil {
			return "a file has this name in another Unicode form, as after a copy to or from macOS"
		}
	}
	return ""
}

func (c *Checker) isBesideList(claim sumlist.Claim) bool {
	if c.ListFolder == "" {
		return false
	}
	_, err := os.Stat(walk.Tree{Dir: c.ListFolder}.Path(claim.Name))
	return err == nil
}

// nearMiss returns the mistake that would make an intact file with these sums fail
// as v did, or "" if it knows of none.
func nearMiss(v *Verdict, sums []filesum.Sum) string {
	if v.Size != nil && *v.Size != v.Got.Size {
		return fmt.Sprintf("has %d bytes to check, but the checksum is of %d", v.Got.Size, *v.Size)
	}
	for _, want := range v.Values {
		for _, got := range sums {
			if mistake := mistakeBetween(got, want, v.Tagged); mistake != "" {
				return mistake
			}
		}
	}
	got := v.Got
	if v.Want.Parts > 0 && got.Parts != v.Want.Parts {
		parts := "parts"
		if got.Parts == 1 {
			parts = "part"
		}
		return fmt.Sprintf("makes %d %s of %d bytes, but the checksum is of %d: the file may be intact; give the upload's --part-size",
			got.Parts, parts, got.PartSize, v.Want.Parts)
	}
	return ""
}

func mistakeBetween(got filesum.Sum, want crc.Value, tagged bool) string {
	if got.Size == 0 { // whose checksum is zero by every algorithm
		return ""
	}
	a := got.Algorithm
	matchesAs := func(number uint64) bool {
		return matches(got, crc.Value{Algorithm: a, CRC: number, Parts: want.Parts})
	}
	flag := ""
	if a != want.Algorithm {
		flag = " and -a " + a.String()
	}
	switch {
	case a != want.Algorithm && matchesAs(want.CRC) && tagged:
		return fmt.Sprintf("the value is labelled %s, but is the file's %s", want.Algorithm.Tag(), a.Tag())
	case a != want.Algorithm && matchesAs(want.CRC):
		return fmt.Sprintf("-a %v matches", a)
	case matchesAs(a.Reverse(want.CRC)) && a.Reverse(want.CRC) != want.CRC:
		return "it matches with the bytes reversed" + flag + ": the value was written little-endian"
	case matchesAs(a.Complement(want.CRC)):
		return "it matches with every bit flipped" + flag + ": the value lacks the CRC's final complement"
	case a == want.Algorithm && got.CRC == want.CRC && got.Parts != want.Parts:
		return fmt.Sprintf("it matches but for the number of parts, -%d", want.Parts)
	}
	return ""
}
