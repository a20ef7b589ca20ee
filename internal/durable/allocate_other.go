//go:build !linux

package durable

// Allocate does nothing on this system.
func (*File) Allocate(_, _ int64) {}
