package cpu

import (
	"path"
	"slices"
)

// A Kernel is one way to compute the checksum. Its number is its index in [Table].
type Kernel struct {
	Name  string
	Needs Features

	// Family is set in a kernel's further entries, each of which has a shape for some cores.
	Family string

	// suits, if set, limits the entry to the cores where it beats those before it.
	suits func(Core) bool
}

// ID returns a name that tells a kernel's shapes apart, such as avx512 or avx512/zen4.
func (k Kernel) ID() string { return path.Join(k.Name, k.Family) }

// Table returns the kernels of an architecture, slowest first. Number 0 is the
// portable kernel, so that a call made before init is right.
func Table(goarch string) []Kernel {
	portable := Kernel{Name: "portable"}
	switch goarch {
	case "amd64":
		const avx2 = SSE42 | PCLMULQDQ | AVX2 | BMI2 | VPCLMULQDQ
		return []Kernel{
			portable,
			{Name: "sse42", Needs: SSE42},
			{Name: "sse42", Needs: SSE42, Family: "zen5", suits: isZen5OrLater},
			{Name: "pclmul", Needs: SSE42 | PCLMULQDQ},
			{Name: "pclmul", Needs: SSE42 | PCLMULQDQ, Family: "skylake", suits: isLikeSkylake},
			{Name: "pclmul", Needs: SSE42 | PCLMULQDQ, Family: "zen", suits: isZen},
			{Name: "avx2", Needs: avx2},
			{Name: "avx2", Needs: avx2, Family: "zen3", suits: isZen3},
			{Name: "avx512", Needs: avx2 | AVX512},
			{Name: "avx512", Needs: avx2 | AVX512, Family: "icelake", suits: isLikeIceLake},
			{Name: "avx512", Needs: avx2 | AVX512, Family: "zen4", suits: isZen},
			{Name: "gfni", Needs: avx2 | AVX512 | VBMI2 | GFNI, suits: isZen5OrLater},
		}
	case "arm64":
		return []Kernel{
			portable,
			{Name: "crc", Needs: CRC32},
			{Name: "pmull", Needs: CRC32 | PMULL},
			{Name: "eor3", Needs: CRC32 | PMULL | SHA3, suits: hasWidePMULL},
		}
	case "s390x":
		return []Kernel{portable, {Name: "vx", Needs: VX}, {Name: "vxe2", Needs: VX | VXE2}}
	case "ppc64le":
		return []Kernel{portable, {Name: "power8", Needs: POWER8}, {Name: "power9", Needs: POWER8 | POWER9}}
	case "loong64":
		return []Kernel{portable, {Name: "crcc", Needs: CRC32}}
	}
	return []Kernel{portable}
}

func isZen(c Core) bool { return c.Vendor == AMD && c.Family >= 23 }

// isZen3 is also true of Zen 4, which has the same units and gets here only with AVX-512 switched off.
func isZen3(c Core) bool { return c.Vendor == AMD && c.Family == 25 }

func isIntel(c Core, models ...int) bool {
	return c.Vendor == Intel && c.Family == 6 && slices.Contains(models, c.Model)
}

// isLikeSkylake reports whether a core starts a 128-bit carry-less multiply in each cycle.
func isLikeSkylake(c Core) bool {
	return isIntel(c,
		0x3d, 0x47, 0x4f, 0x56, // Broadwell
		0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6, // Skylake to Comet Lake
		0x55) // Skylake, Cascade Lake and Cooper Lake servers
}

// isLikeIceLake reports whether a core is Intel's and takes two cycles for a 512-bit one.
func isLikeIceLake(c Core) bool {
	return isIntel(c, 0x6a, 0x6c, 0x7d, 0x7e, 0x8c, 0x8d, 0xa7) // Ice Lake, Tiger Lake, Rocket Lake
}

// isZen5OrLater reports whether a core starts two 512-bit GFNI products, or nearly three
// CRC instructions, in each cycle.
func isZen5OrLater(c Core) bool { return c.Vendor == AMD && c.Family >= Zen5 }

// hasWidePMULL reports whether a core starts several PMULLs a cycle.
// Neoverse N2 has EOR3, but not that.
func hasWidePMULL(c Core) bool {
	if c.Vendor == Apple {
		return true
	}
	return c.Vendor == Arm && slices.Contains([]int{
		0xd40, 0xd4f, 0xd83, 0xd84, // Neoverse V1, V2, V3AE, V3
		0xd44, 0xd4c, 0xd48, 0xd4e, 0xd82, 0xd85, // Cortex-X1, X1C, X2, X3, X4, X925
	}, c.Model)
}

// Runnable returns the names of the kernels that c can run.
func (c CPU) Runnable() []string {
	var names []string
	for _, k := range Table(c.Arch) {
		if c.Features.Has(k.Needs) && k.Family == "" {
			names = append(names, k.Name)
		}
	}
	return names
}

// Choose returns the number of the fastest kernel for c, or of the wanted one if c
// can run that. A plain name gets the kernel's best shape for c. With a slash and a
// family after it, which may be empty, it gets that very shape.
func (c CPU) Choose(wanted string) uint8 {
	var best, named int
	hasWanted := false
	for number, k := range Table(c.Arch) {
		if !c.Features.Has(k.Needs) {
			continue
		}
		suits := k.suits == nil || k.suits(c.Core)
		if suits {
			best = number
		}
		servesPlainName := suits || k.Family == ""
		byName := k.Name == wanted && servesPlainName
		byShape := k.Name+"/"+k.Family == wanted
		if byName || byShape {
			named, hasWanted = number, true
		}
	}
	if hasWanted {
		return uint8(named)
	}
	return uint8(best)
}
