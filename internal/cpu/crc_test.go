package cpu

import (
	"strings"
	"testing"
)

func TestEachCPUGetsItsFastestKernel(t *testing.T) {
	const (
		westmere = SSE42 | PCLMULQDQ
		zen3     = westmere | AVX2 | BMI2 | VPCLMULQDQ
		all86    = zen3 | AVX512 | VBMI2 | GFNI
		allArm   = CRC32 | PMULL | SHA3
	)
	zen5, neoverseV1 := Core{Vendor: AMD, Family: 26}, Core{Vendor: Arm, Model: 0xd40}
	for name, c := range map[string]struct {
		cpu          CPU
		wanted, want string
	}{
		"no assembly":           {CPU{}, "", "portable"},
		"Core 2":                {CPU{"amd64", 0, Core{}}, "", "portable"},
		"Nehalem":               {CPU{"amd64", SSE42, Core{}}, "", "sse42"},
		"Westmere":              {CPU{"amd64", westmere, Core{}}, "", "pclmul"},
		"Haswell":               {CPU{"amd64", westmere | AVX2, Core{}}, "", "pclmul"},
		"Zen 3":                 {CPU{"amd64", zen3, Core{Vendor: AMD, Family: 25}}, "", "avx2"},
		"Ice Lake":              {CPU{"amd64", all86, Core{}}, "", "avx512"},
		"Zen 4":                 {CPU{"amd64", all86, Core{Vendor: AMD, Family: 25}}, "", "avx512"},
		"Zen 5":                 {CPU{"amd64", all86, zen5}, "", "gfni"},
		"a later Zen":           {CPU{"amd64", all86, Core{Vendor: AMD, Family: 27}}, "", "gfni"},
		"Zen 5 less GFNI":       {CPU{"amd64", all86 &^ GFNI, zen5}, "", "avx512"},
		"Zen 5 less AVX-512":    {CPU{"amd64", all86 &^ AVX512, zen5}, "", "avx2"},
		"Zen 5 less PCLMULQDQ":  {CPU{"amd64", all86 &^ PCLMULQDQ, zen5}, "", "sse42"},
		"Zen 5 less SSE4.2":     {CPU{"amd64", all86 &^ SSE42, zen5}, "", "portable"},
		"a slower one wanted":   {CPU{"amd64", all86, zen5}, "sse42", "sse42"},
		"portable wanted":       {CPU{"amd64", all86, zen5}, "portable", "portable"},
		"an unsuited one":       {CPU{"amd64", all86, Core{}}, "gfni", "gfni"},
		"an impossible one":     {CPU{"amd64", westmere, Core{}}, "gfni", "pclmul"},
		"another machine's":     {CPU{"amd64", westmere, Core{}}, "eor3", "pclmul"},
		"Raspberry Pi 4":        {CPU{"arm64", CRC32, Core{Vendor: Arm, Model: 0xd08}}, "", "crc"},
		"Neoverse N1":           {CPU{"arm64", CRC32 | PMULL, Core{Vendor: Arm, Model: 0xd0c}}, "", "pmull"},
		"Neoverse N2":           {CPU{"arm64", allArm, Core{Vendor: Arm, Model: 0xd49}}, "", "pmull"},
		"an unknown core":       {CPU{"arm64", allArm, Core{}}, "", "pmull"},
		"another vendor's part": {CPU{"arm64", allArm, Core{Vendor: OtherVendor, Model: 0xd40}}, "", "pmull"},
		"Neoverse V1":           {CPU{"arm64", allArm, neoverseV1}, "", "eor3"},
		"Neoverse V1 less SHA3": {CPU{"arm64", CRC32 | PMULL, neoverseV1}, "", "pmull"},
		"Apple":                 {CPU{"arm64", allArm, Core{Vendor: Apple}}, "", "eor3"},
		"Apple less CRC32":      {CPU{"arm64", PMULL | SHA3, Core{Vendor: Apple}}, "", "portable"},
		"zEC12":                 {CPU{"s390x", 0, Core{}}, "", "portable"},
		"POWER8":                {CPU{"ppc64le", POWER8, Core{}}, "power9", "power8"},
		"POWER10":               {CPU{"ppc64le", POWER8 | POWER9, Core{}}, "", "power9"},
		"LoongArch":             {CPU{"loong64", CRC32, Core{}}, "", "crcc"},
		"z14":                   {CPU{"s390x", VX, Core{}}, "vxe2", "vx"},
		"z15":                   {CPU{"s390x", VX | VXE2, Core{}}, "", "vxe2"},
		"z15 less vectors":      {CPU{"s390x", VXE2, Core{}}, "", "portable"},
	} {
		if got := Table(c.cpu.Arch)[c.cpu.Choose(c.wanted)].Name; got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestEachFamilyOfCoresGetsItsShape(t *testing.T) {
	const westmere, all = SSE42 | PCLMULQDQ, ^Features(0)
	intel := func(model int) Core { return Core{Intel, 6, model} }
	for name, c := range map[string]struct {
		features     Features
		core         Core
		wanted, want string
	}{
		"Haswell":                {westmere, intel(0x3f), "", "pclmul"},
		"Cascade Lake":           {westmere | AVX2 | AVX512, intel(0x55), "", "pclmul/skylake"},
		"Bulldozer":              {westmere, Core{AMD, 21, 1}, "", "pclmul"},
		"Zen 2":                  {westmere | AVX2, Core{AMD, 23, 0x31}, "", "pclmul/zen"},
		"Ice Lake":               {all, intel(0x6a), "", "avx512/icelake"},
		"Sapphire Rapids":        {all, intel(0x8f), "", "avx512"},
		"another Intel family":   {all, Core{Intel, 19, 0x6a}, "", "avx512"},
		"Zen 3":                  {all &^ AVX512, Core{AMD, 25, 0x01}, "", "avx2/zen3"},
		"Alder Lake":             {all &^ AVX512, intel(0x97), "", "avx2"},
		"Zen 5 less PCLMULQDQ":   {SSE42, Core{AMD, 26, 2}, "", "sse42/zen5"},
		"Zen 3 less PCLMULQDQ":   {SSE42, Core{AMD, 25, 1}, "", "sse42"},
		"Zen 5 less AVX-512":     {all &^ AVX512, Core{AMD, 26, 2}, "", "avx2"},
		"Zen 4":                  {all, Core{AMD, 25, 0x11}, "", "avx512/zen4"},
		"a name wanted":          {all, Core{AMD, 26, 2}, "pclmul", "pclmul/zen"},
		"a family wanted":        {all, Core{AMD, 26, 2}, "avx512/icelake", "avx512/icelake"},
		"the first shape wanted": {all, Core{AMD, 26, 2}, "avx512/", "avx512"},
		"an impossible shape":    {westmere, intel(0x55), "avx512/zen4", "pclmul/skylake"},
	} {
		if got := Table("amd64")[CPU{"amd64", c.features, c.core}.Choose(c.wanted)].ID(); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestRunnableIgnoresTheCore(t *testing.T) {
	if got := strings.Join(CPU{"arm64", CRC32 | PMULL | SHA3, Core{}}.Runnable(), " "); got != "portable crc pmull eor3" {
		t.Errorf("got %s", got)
	}
}

// The entry points run an earlier kernel's instructions on behalf of all later ones.
func TestEachKernelNeedsAllThatEarlierOnesDo(t *testing.T) {
	for _, arch := range []string{"amd64", "arm64", "s390x", "ppc64le", "loong64"} {
		kernels := Table(arch)
		for i, k := range kernels[1:] {
			if !k.Needs.Has(kernels[i].Needs) {
				t.Errorf("%s needs less than %s", k.Name, kernels[i].Name)
			}
		}
	}
}
