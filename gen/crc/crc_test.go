package crc

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/crc32c/crc32c/internal/cpu"
)

// The values come from an independent derivation.
func TestAffineMatricesForLags4To7(t *testing.T) {
	want := []uint64{0x120a04377cfae608, 0xe9ecd98f1e113375, 0x3d82ff17d4424396, 0xc499c98000d77809}
	if got := affineMatrices([4]int{4 * 64, 5 * 64, 6 * 64, 7 * 64}); !slices.Equal(got, want) {
		t.Errorf("got %x", got)
	}
}

func TestMistakesAreRefused(t *testing.T) {
	const sse, avx2 = cpu.SSE42 | cpu.PCLMULQDQ, cpu.AVX2 | cpu.VPCLMULQDQ
	shaped := func(a Arch, features cpu.Features, shape Shape) func() {
		return func() {
			f := a.NewFile()
			f.Func("·trial<>", "", 0, 0)
			t := a.newTarget(f, features)
			p := plan{t.state(), t, shape, functions[0]}
			p.kernel(p.paths(), 0)
		}
	}
	kernel := func(a Arch, features cpu.Features, long Loop) func() { return shaped(a, features, Shape{Long: long}) }
	straight := func(a Arch, features cpu.Features, from, upTo int) func() {
		return shaped(a, features, Shape{Straight: Straight{From: from, UpTo: upTo, Unit: 32, Rows: 1}})
	}
	for name, c := range map[string]struct {
		mistake func()
		want    string
	}{
		"GFNI assumed":             {kernel(AMD64, sse|avx2|cpu.AVX512, Loop{From: 999, Rows: 2, Ring: 6, Affine: true}), "needs a feature"},
		"an LDP out of range":      {kernel(ARM64, cpu.CRC32, Loop{From: 999, Words: 32, Ring: 3}), "out of its range"},
		"a step that is lacking":   {straight(S390X, cpu.VX, 32, 99), "needs a crc.masker"},
		"a head that overreads":    {straight(AMD64, sse, 31, 99), "needs a whole unit"},
		"a table that is overread": {straight(AMD64, sse, 32, maxDistance+1), "table of distances"},
		"too many registers":       {kernel(AMD64, sse, Loop{From: 999, Rows: 16, Ring: 16}), "out of registers"},
		"a loop that overreads":    {kernel(AMD64, sse, Loop{From: 128, Rows: 4, Ring: 4, Align: true}), "needs the bytes"},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, c.want) {
					t.Errorf("%s: got the panic %q, want %q", name, got, c.want)
				}
			}()
			c.mistake()
		}()
	}
}

// Dirty upper halves would slow the SSE code that runs next, such as SHA-256.
func TestUpperHalvesAreZeroedBeforeEachReturn(t *testing.T) {
	wide := regexp.MustCompile(` [YZ](\d|1[0-5])\b`)
	dirty := false
	for i, line := range strings.Split(string(AMD64.Assembly()), "\n") {
		if wide.MatchString(line) {
			dirty = true
		}
		if line == "\tVZEROUPPER" {
			dirty = false
		}
		if dirty && line == "\tRET" {
			t.Fatalf("line %d returns without VZEROUPPER", i+1)
		}
	}
}
