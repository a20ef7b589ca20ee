// Package envelope seals bytes: it protects them against damage, names them by
// their content, and publishes them so that a crash leaves all or none.
//
// An envelope is a few sections of opaque bytes, with a kind and a little metadata
// of the caller's. Each block of 16 KiB has a CRC32C, and every read checks the very
// bytes that it hands out. The same content always gives the same file.
//
// A CRC detects accidents, not attackers: whoever can change a file can correct
// its CRCs. The [Identity] is a SHA-256 of the content, so it does stop an attacker,
// provided that you read through [Reader.Extract] or a [Pass], and compare
// [Reader.Identity] with a value that you kept somewhere safe.
//
// The format is described in docs/envelope.md.
package envelope

// The steps, and the file for each:
//
//	format.go       the layout, and the parser of the trailer
//	part.go         walks the blocks and the padding, and judges each
//	writer.go       begins sections and seals; stream.go and reservation.go fill them
//	draft.go        sums, hashes and writes whole blocks; fragment.go joins parts of them
//	output.go       puts a Writer's bytes in a file or in memory
//	hash.go         gathers blocks into batches for SHA-256
//	reader.go       opens an envelope
//	read.go         reads any range; marks.go makes that cheap for part of a block
//	pass.go         reads in any order, and checks the identity over what it handed out
//	verify.go       checks all that is left, with the parallel loop of scan.go
//	bit.go          finds the flipped bit that would explain a wrong CRC
//	rawfile.go      reads a file that may not open; tail.go finds its trailer and footer
//	salvage.go      lists all damage, and writes out what is left
//	repair.go       puts an envelope together from its copies
//	evidence.go     settles which envelope a repair is to give, and what it may change
//	mend.go         chooses each block of a repair
//
// The terms:
//
//	block     16 KiB of a section, or less at its end: the bytes under one stored CRC
//	tile      16 blocks: the unit of work, which fills the lanes of SHA-256 and fits in cache
//	part      a block, or the padding after a section
//	fragment  some bytes of one block, as a Writer gets them
//	tail      the trailer and the footer
//	mark      the running CRC at a multiple of 512 bytes within a block
//	copy      in recovery, one file that holds an envelope, however damaged
//	first     the copy that is being repaired; the others only lend it bytes
