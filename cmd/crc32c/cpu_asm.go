//go:build (amd64 || arm64) && !purego

package main

import (
	"cmp"
	"fmt"

	"github.com/klauspost/cpuid/v2"
)

func cpuName() string {
	cpu := &cpuid.CPU
	if cpu.Family == 0 && cpu.Model == 0 {
		return cpu.BrandName
	}
	return fmt.Sprintf("%s (family %d, model %d)", cmp.Or(cpu.BrandName, cpu.VendorString), cpu.Family, cpu.Model)
}
