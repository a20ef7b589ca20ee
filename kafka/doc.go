// Package kafka stamps and verifies the CRCs of Kafka's record batches, checks a
// broker's files, and salvages what is good in a damaged segment.
//
//   - One batch: [Stamp] and [Verify].
//   - One segment: a [Scanner] goes batch by batch. [Check] and [CheckAt] go on
//     past damage, and report what is lost.
//   - A partition, or a broker's whole folder: [CheckFS] and [Options.CheckEach]
//     hold each segment to its name, its neighbours, its indexes and the recovery
//     point. [Options.Salvage] copies its good batches.
//
// It knows all three formats: magic 2, whose CRC is a CRC32C, and the messages
// of magics 0 and 1, whose CRC is CRC-32 IEEE and which count here as batches of
// one record. A CRC covers the bytes as stored, so nothing is decompressed.
//
// No format's CRC covers a batch's offset or length. Magic 2's leaves out the
// leader epoch and the magic too.
//
// # How a segment is checked
//
// A position counts bytes, and an offset counts records. Most segments are intact,
// which all cores confirm together (intact.go). Any other is read again, in three steps:
//
//  1. The walker follows the lengths from batch to batch (walk.go). After a bad
//     batch it searches for the next one with a right CRC (search.go, rangecrc.go).
//     That cuts the segment into extents: chains of batches, and faults (extent.go).
//     A chain is adjacent batches with right CRCs and consecutive offsets.
//  2. The judge decides which chains are kept (judge.go). rules.go lists the six rules.
//     What bears out an offset is in evidence.go, and what decides between two chains
//     in contradictions.go.
//  3. The ledger writes the report. All the bytes between two kept chains are one
//     lost stretch (ledger.go).
//
// Around that, finder.go lists the files to check, and place.go says which offsets
// each may hold. file.go checks one of them, with its indexes (index.go), while a broker
// may be changing it (live.go). The rules that span a partition's segments are in
// gaps.go and aborts.go.
package kafka
