// Package envelope seals bytes: it protects them against damage, names them by
// their content, and publishes them so that a crash leaves all or none.
//
// An envelope is a few sections of opaque bytes, with a kind and a little metadata
// of the caller's. Every 16 KiB block has a CRC32C, and a [Reader] hands out only
// bytes whose block it has verified. The same content always gives the same file.
//
// A CRC detects accidents, not attackers: whoever can change a file can correct
// its CRCs. The [Identity] is a SHA-256 of the content, so it does stop an attacker,
// provided that you run [Reader.Verify] and compare [Reader.Identity] with a value
// that you kept somewhere safe.
//
// The format is described in docs/envelope.md.
package envelope

import (
	"encoding/hex"
	"fmt"
)

// The limits of the format.
const (
	MaxSections = 255       // sections in an envelope
	MaxKind     = 255       // bytes in the kind
	MaxMetadata = 1<<16 - 1 // bytes of metadata
	MaxSize     = 1 << 48   // bytes up to the end of the last section
)

// An Identity names an envelope by its kind, its metadata and its sections. It is
// a SHA-256 over the SHA-256 digests of the blocks, so it differs from that of the
// plain bytes. The zero Identity stands for none.
type Identity [32]byte

// IsZero reports whether id stands for no identity.
func (id Identity) IsZero() bool { return id == Identity{} }

// String returns id as 64 hexadecimal digits.
func (id Identity) String() string { return hex.EncodeToString(id[:]) }

// MarshalText returns the digits of [Identity.String].
func (id Identity) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText parses 64 hexadecimal digits, in either case.
func (id *Identity) UnmarshalText(text []byte) error {
	decoded, err := hex.AppendDecode(nil, text)
	if err != nil || len(decoded) != len(id) {
		return fmt.Errorf("%q is not an identity, which is 64 hexadecimal digits", text)
	}
	*id = Identity(decoded)
	return nil
}

// A Receipt describes a sealed envelope.
type Receipt struct {
	Size     int64    // of the whole file, in bytes
	Identity Identity // zero if it was left out
	CRC32C   uint32   // of the whole file, as S3 and GCS ask for it at upload
}
