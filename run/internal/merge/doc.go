// Package merge merges up to 256 sorted inputs, on all cores.
//
// It works in two stages. The plan reads the keys and decides the order of the
// output, and so its size. Emitting then moves bytes in that order, straight to
// their final place, and compares no keys. A split merge goes through both stages once for
// each run that it writes.
//
// # Terms
//
//   - A partition is a range of keys, which one worker orders.
//   - A tile is the next few thousand records of a partition: a portion of each input, all
//     up to the same key. It fits in a core's cache.
//   - A slot is a record's number within its tile. The portions lie end to end, the
//     newest input's first, so of two equal keys the one in the lower slot wins.
//   - An order is the slots of a tile's output, as they are written.
//   - A head is the 16 bytes of a key that follow the prefix which all keys have.
//   - A word is 64 bits that sort as a key does: the first six bytes of its head in which
//     any keys differ, and then its slot.
//   - A tie is words that differ only in their slots.
//   - A round orders a tile, or a tie from the round before.
//
// # Steps
//
//  1. Cut the inputs into partitions, at sampled keys (partition.go).
//  2. Take a tile from the partition (take.go), and lay its keys end to end (tile.go).
//  3. Order the tile (order.go). Cut the heads (heads.go), make the words, and merge
//     each input's words in pairs. A tie is mostly one key in several inputs. If not,
//     order its keys by later bytes (ties.go, smalltie.go).
//  4. Keep the order, at two bytes a record, and add up the records' lengths (plan.go).
//     When all partitions are done, every tile's place is known.
//  5. Share out the tiles, and load each again (emit.go). Gather its keys and values by
//     slot (writer.go, gather.go) into the output (sink.go).
//
// If no record can hide another, as with a schedule, step 4 needs no keys and comes first.
// Each tile is then ordered and written in one visit (onevisit.go).
//
// The inner loops are in loops.go, with twins in assembly, and in gather.go. Between calls of
// those, prefetcher.go has the next tile loaded from memory. Keys to delete are one more
// input (eraser.go).
//
// # Checks
//
// Every byte is read into the merge's own memory, and its CRC is checked there. To hash a
// copy is to check it against the input's identity too. The caller learns the verdict on
// those after the last Emit, and seals nothing before. Not every copy is hashed:
//
//   - Values, directories and tombstones are, each time that they are read. So are the keys
//     that Emit reads.
//   - The plan's keys are not, to save time. The plan keeps a fingerprint of each tile's keys,
//     and Emit compares it with that of its own copy, even if it writes none of them (plan.go).
//   - The index, and the keys that are sampled and searched, are not. They only propose cuts.
//     A wrong cut between partitions puts keys out of order, which is seen. A cut at an end of
//     the plan is confirmed with the hashed keys on both sides of it (partition.go).
//
// No input is trusted to be in order. A tile checks that its keys rise, and that they follow
// those of the tile before, which may be in another partition or an earlier Emit.
package merge
