// Package crc32 is [hash/crc32] with a faster Castagnoli polynomial. To use it, change
// the import path and nothing else:
//
//	import "github.com/crc32c/crc32c/crc32"
//
// Castagnoli goes to package [crc32c], whoever made the table, and every other polynomial
// goes to hash/crc32. Tables and the marshaled states of digests pass freely between
// the two packages.
package crc32

import (
	"hash"
	"hash/crc32"

	"github.com/crc32c/crc32c"
)

// Size is the size of a checksum in bytes.
const Size = crc32.Size

// The polynomials that hash/crc32 names, least significant bit first.
const (
	IEEE       = crc32.IEEE       // of Ethernet, gzip, zip and PNG
	Castagnoli = crc32.Castagnoli // of iSCSI, Kafka and many storage engines
	Koopman    = crc32.Koopman
)

// A Table stands for a polynomial. It is the very type of hash/crc32.
type Table = crc32.Table

// IEEETable is the table of the [IEEE] polynomial.
var IEEETable = crc32.IEEETable

// MakeTable returns the table of a polynomial. It must not be changed.
func MakeTable(poly uint32) *Table { return crc32.MakeTable(poly) }

// isCastagnoli relies on entry 128 of any table being its polynomial.
func isCastagnoli(tab *Table) bool { return tab[128] == Castagnoli }

// Checksum returns the checksum of data with the polynomial of tab.
func Checksum(data []byte, tab *Table) uint32 { return Update(0, tab, data) }

// Update returns the checksum of some bytes followed by p, where crc is the
// checksum of those bytes.
func Update(crc uint32, tab *Table, p []byte) uint32 {
	if isCastagnoli(tab) {
		return crc32c.Update(crc, p)
	}
	return crc32.Update(crc, tab, p)
}

// New returns a digest for the polynomial of tab. Like that of hash/crc32, it appends
// its sum most significant byte first, and can be marshaled and, from Go 1.25, cloned.
func New(tab *Table) hash.Hash32 {
	if isCastagnoli(tab) {
		return crc32c.New()
	}
	return crc32.New(tab)
}

// ChecksumIEEE returns the checksum of data with the [IEEE] polynomial.
func ChecksumIEEE(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

// NewIEEE returns a digest for the [IEEE] polynomial.
func NewIEEE() hash.Hash32 { return crc32.NewIEEE() }
