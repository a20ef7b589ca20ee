package envelope

import (
	"errors"
	"fmt"

	"github.com/crc32c/crc32c/envelope/internal/mapping"
	"github.com/crc32c/crc32c/internal/durable"
)

// Test for these with [errors.Is]. Use after Close gives [io/fs.ErrClosed], and a
// name that is taken gives [io/fs.ErrExist].
var (
	// ErrDamaged matches every [DamageError].
	ErrDamaged = errors.New("damaged envelope")

	// ErrForeign is for a file that neither starts nor ends as an envelope does.
	ErrForeign = errors.New("not an envelope")

	// ErrVersion is for an envelope whose version or features this release does not know.
	ErrVersion = errors.New("envelope from a newer release")

	// ErrOtherContent is for a copy, given to [Repair], that is or may be of another envelope.
	ErrOtherContent = errors.New("not a copy of the same envelope")

	// ErrNeedsIdentity comes with ErrDamaged or ErrOtherContent, for a refusal by
	// [Repair] that [RepairOptions.Identity] could settle.
	ErrNeedsIdentity = errors.New("the identity that it was sealed with would settle that")

	// ErrFault is for a file that was cut short, or whose disk failed, while it was open.
	ErrFault = mapping.ErrFault

	// ErrNotDurable is for a Seal that failed after the file got its name: the whole
	// file is in place, but may not survive a crash.
	ErrNotDurable = durable.ErrNotDurable
)

// A DamageError says where an envelope differs from what was sealed.
type DamageError struct {
	Path    string // the file, or empty if the envelope is not one
	Section int    // the section, or -1 if the damage is not known to be in one
	Offset  int64  // where the damaged part starts in the file
	Length  int64  // how many bytes it has, or 0 if the damage has no known place
	Reason  string // what is wrong

	// Stored and Computed are the CRCs that disagree. Both are zero for other damage.
	Stored, Computed uint32

	// Bit is the one flipped bit that would explain the two CRCs, or -1. It is bit
	// Bit%8 (0 is the least significant) of the file's byte Bit/8.
	Bit int64
}

// Error describes the damage in one line.
func (e *DamageError) Error() string {
	text := fmt.Sprintf("%v: %s", ErrDamaged, e.Reason)
	if e.Path != "" {
		text = e.Path + ": " + text
	}
	if e.Stored != e.Computed {
		text += fmt.Sprintf(" at byte %d (stored CRC %08x, computed %08x)", e.Offset, e.Stored, e.Computed)
	}
	if e.Bit != noBit {
		text += fmt.Sprintf("; a flip of bit %d in byte %d would explain it", e.Bit%8, e.Bit/8)
	}
	return text
}

// Unwrap returns [ErrDamaged].
func (e *DamageError) Unwrap() error { return ErrDamaged }

// damaged returns the error for damage to the n bytes at off that no CRC points at.
func damaged(path string, off, n int64, format string, args ...any) *DamageError {
	return &DamageError{Path: path, Section: -1, Offset: off, Length: n, Reason: fmt.Sprintf(format, args...), Bit: noBit}
}

// mismatch returns the error for the n bytes at off, whose CRC is not the stored one.
func mismatch(path, what string, off, n int64, stored, computed uint32) *DamageError {
	e := damaged(path, off, n, "bad %s", what)
	e.Stored, e.Computed = stored, computed
	if bit, ok := flippedBit(stored^computed, n); ok {
		e.Bit = 8*off + bit
	}
	return e
}

func addedTo(path string, sealed, size int64) *DamageError {
	return damaged(path, sealed, size-sealed, "its footer ends at byte %d, but it has %d bytes", sealed, size)
}
