//go:build purego || !(amd64 || arm64 || s390x)

package dispatch

// Host describes the CPU that this program runs on, which has no assembly here.
func Host() CPU { return CPU{} }
