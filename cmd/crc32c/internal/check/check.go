// Package check holds files to what a list says of them.
//
// [Checker.Check] judges one line. It finds the file, computes in one reading every
// checksum that the line's value could stand for (methods.go), and passes the file if
// one matches. If none does, it looks for a near miss to explain (nearmiss.go).
// [Listed] finds the files that no line names (listed.go).
package check

import (
	"context"
	"errors"
	"slices"
	"syscall"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/filesum"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/sumlist"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/walk"
)

// ErrNoCRC is for a file that a list names without a checksum.
var ErrNoCRC = errors.New("the list has no CRC for this name")

// A Checker judges lines. It is safe for concurrent use.
type Checker struct {
	Tree     walk.Tree
	Options  filesum.Options
	PartSize int64 // of composite values; 0 for those that AWS's clients choose
	Progress func(n int64)

	// RegularOnly fails a pipe or a device at once, where reading it might never end.
	RegularOnly bool

	// Explain asks for near misses, which can take a second reading of a file that failed.
	Explain bool

	// ListFolder, if set, is where the list lies. A file that is found only there is a near miss.
	ListFolder string
}

// A Verdict is the outcome of one line.
type Verdict struct {
	sumlist.Claim       // the way of reading the line that was checked
	Err           error // why the file could not be checked

	OK       bool
	Want     crc.Value   // the way of reading the value that matched, or else the likeliest
	Got      filesum.Sum // the file's checksum of that kind
	NearMiss string      // why the file may be there and intact although it failed
}

// Missing reports whether there is no such file.
func (v *Verdict) Missing() bool { return input.IsMissing(v.Err) }

// NotFound is like Missing, but also true of a name that the system cannot look up.
// Either suggests that the line was meant in another way.
func (v *Verdict) NotFound() bool {
	return v.Missing() || errors.Is(v.Err, syscall.ENAMETOOLONG) || errors.Is(v.Err, syscall.ENOTDIR)
}

// Check judges the first of a line's claims whose file exists. There must be a claim.
func (c *Checker) Check(ctx context.Context, claims []sumlist.Claim) *Verdict {
	first := c.check(ctx, claims[0])
	if first.Err == nil || !first.NotFound() {
		return first
	}
	for _, claim := range claims[1:] {
		if v := c.check(ctx, claim); !v.NotFound() {
			return v
		}
	}
	first.NearMiss = c.nearName(claims)
	return first
}

func (c *Checker) check(ctx context.Context, claim sumlist.Claim) *Verdict {
	v := &Verdict{Claim: claim}
	if len(claim.Values) == 0 {
		if _, v.Err = input.Stat(c.Tree.Path(claim.Name)); v.Err == nil {
			v.Err = ErrNoCRC
		}
		return v
	}
	v.Want = claim.Values[0]
	if v.Offset == 0 {
		v.Offset = c.Options.Offset
	}
	file, err := c.open(ctx, v.Name, c.Progress)
	if err != nil {
		v.Err = err
		return v
	}
	// A near miss needs the other algorithms too. They take a second reading, unless there can be none.
	readOnce := v.Name == input.Stdin || file.Size() == 0
	sums, err := c.read(ctx, file, v, c.Explain && readOnce)
	if err != nil {
		v.Err = err
		return v
	}
	v.compare(sums)
	if v.OK || !c.Explain {
		return v
	}
	v.NearMiss = nearMiss(v, sums)
	if v.NearMiss == "" && !readOnce && fitsIn32Bits(v.Want) {
		v.NearMiss = c.nearMissOfOtherAlgorithms(ctx, v)
	}
	if v.NearMiss == "" && v.Cksum {
		v.NearMiss = "a line from cksum can match only if it was made with 'cksum -a crc32b'"
	}
	return v
}

// nearMissOfOtherAlgorithms reads the file again. The verdict stands, whatever that finds.
func (c *Checker) nearMissOfOtherAlgorithms(ctx context.Context, v *Verdict) string {
	file, err := c.open(ctx, v.Name, nil)
	if err != nil {
		return ""
	}
	sums, _ := c.read(ctx, file, v, true)
	return nearMiss(v, sums)
}

func (c *Checker) open(ctx context.Context, name string, progress func(n int64)) (*input.File, error) {
	if c.RegularOnly && name != input.Stdin {
		return input.OpenRegular(ctx, c.Tree.Path(name), progress)
	}
	return input.Open(ctx, c.Tree.Path(name), progress)
}

// read returns each checksum of the file that v's claim could stand for, and closes the file.
func (c *Checker) read(ctx context.Context, file *input.File, v *Verdict, otherAlgorithms bool) ([]filesum.Sum, error) {
	defer file.Close()
	options := c.Options
	options.Offset = v.Offset
	size := max(options.Within(file.Size()), options.Length)
	methods := methodsFor(v.Values, c.partSizes(v.Claim, size), otherAlgorithms)
	return filesum.Read(ctx, file, options, methods...)
}

// compare sets OK, Want and Got from the file's checksums.
func (v *Verdict) compare(sums []filesum.Sum) {
	for _, want := range v.Values {
		i := slices.IndexFunc(sums, func(got filesum.Sum) bool { return matches(got, want) })
		if i >= 0 {
			v.Want = want
			v.Got = sums[i]
			v.OK = v.Size == nil || *v.Size == v.Got.Size
			return
		}
	}
	sameParts := slices.IndexFunc(sums, func(got filesum.Sum) bool { return got.Parts == v.Want.Parts })
	v.Got = sums[max(sameParts, 0)]
}

// matches reports whether got is the value want.
//
// S3's GetObjectAttributes leaves the number of parts off a composite value, so one
// without it may be composite. An empty file's may not: it is also the checksum of
// a few zero bytes, which would then pass when they have been lost.
func matches(got filesum.Sum, want crc.Value) bool {
	if got.Algorithm != want.Algorithm || got.CRC != want.CRC {
		return false
	}
	partsLeftOff := want.Parts == 0 && got.Size > 0
	return got.Parts == want.Parts || partsLeftOff
}
