// Package run stores sorted records in sealed files, reads many such files as one, and
// merges them on all cores. That is the part of a log-structured store that is on disk.
//
// A [Run] holds unique keys in bytewise order. Each has a value, or is a tombstone, which
// hides the key in older runs. A run lives in an [envelope], so every byte is under a
// checksum, the content has an identity, and a crash leaves the whole file or none of it.
// The same records and options always give the same bytes, however the run was made.
//
// Write a run with [Create], and read it with [Open]. A [Stack] is runs from oldest to
// newest: it reads as one run does, and [Merge] makes it one. [NewCursor] scans a stack in
// either direction.
//
// No input is trusted. Whatever a call returns comes from a copy that was checked against
// its block's checksum. Damage or a malformed run is an error, never a panic or a wrong
// output under a fresh checksum. docs/runs.md describes the format.
package run
