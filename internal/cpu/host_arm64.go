//go:build !purego

package cpu

import (
	"os"
	"runtime"

	"github.com/klauspost/cpuid/v2"
	"golang.org/x/sys/cpu"
)

func detect() CPU {
	if runtime.GOOS == "darwin" || runtime.GOOS == "ios" {
		return detectApple()
	}
	a := &cpu.ARM64
	host := CPU{Arch: "arm64", Features: CRC32.If(a.HasCRC32) | PMULL.If(a.HasASIMD && a.HasPMULL) | SHA3.If(a.HasSHA3)}
	if cpuid.CPU.VendorID == cpuid.ARM {
		host.Core = Core{Vendor: Arm, Model: cpuid.CPU.Model >> 4}
	}
	return host
}

// detectApple is needed because older versions of x/sys/cpu report no features there.
// Every Mac with an Arm core has all three.
func detectApple() CPU {
	a := &cpu.ARM64
	macHas := func(feature string) bool { return runtime.GOOS == "darwin" && allows(os.Getenv("GODEBUG"), feature) }
	features := CRC32.If(a.HasCRC32 || macHas("crc32")) |
		PMULL.If(a.HasPMULL || macHas("pmull")) |
		SHA3.If(a.HasSHA3 || macHas("sha3"))
	return CPU{"arm64", features, Core{Vendor: Apple}}
}
