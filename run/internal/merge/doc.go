// Package merge merges up to 256 sorted inputs, on all cores.
//
// It works in two stages. The plan reads the keys and decides the order of the
// output, and so its size. Emitting then moves bytes in that order, straight to
// their final place, and compares nothing.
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
// Every byte is read into the merge's own memory and checked there. The plan leaves out the
// SHA-256 of its copy of the keys, and a fingerprint shows that it is the same as the copy
// which is hashed and written. No input is trusted to be in order: a tile checks its keys,
// and that they follow those of the tile before.
package merge
