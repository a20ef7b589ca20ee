package run

import (
	"bytes"
	"syscall"
	"testing"
)

// A limit on the size of files fails a write as a full disk does.
func TestAFullDiskLeavesNoFile(t *testing.T) {
	const room = 4 << 20
	inputs := stackOf(t, quick, model{"a": noise, "b": noise, "c": bytes.Repeat(noise, 5)}, model{"d": {1}})
	var old syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &old))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: room, Max: old.Max}))
	defer func() { check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &old)) }()

	eachFileMerge(t, room/3, func(t *testing.T, merge fileMerge) { // so that two runs fit, and the third does not
		merge.failsAndLeavesNothing(t.Context(), t, inputs, MergeOptions{Output: quick}, syscall.EFBIG)
	})
}
