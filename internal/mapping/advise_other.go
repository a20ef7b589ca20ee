//go:build !linux

package mapping

func readInBulk([]byte) {}
