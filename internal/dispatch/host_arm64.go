//go:build !purego

package dispatch

import (
	"runtime"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

// Host describes the CPU that this program runs on.
func Host() CPU {
	a := &cpu.ARM64
	host := CPU{Arch: "arm64", Features: CRC32.If(a.HasCRC32) | PMULL.If(a.HasASIMD && a.HasPMULL) | SHA3.If(a.HasSHA3)}
	switch {
	case runtime.GOOS == "darwin" || runtime.GOOS == "ios":
		host.Core.Vendor = Apple
	case cpuid.CPU.VendorID == cpuid.ARM:
		host.Core = Core{Arm, cpuid.CPU.Model >> 4}
	}
	return host
}
