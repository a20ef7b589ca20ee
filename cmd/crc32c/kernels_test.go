package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/stopwatch"
	"github.com/crc32c/crc32c/internal/cpu"
)

func TestBenchHasARowForEachKernel(t *testing.T) {
	if testing.Short() || len(emulator) > 0 {
		t.Skip("it takes two seconds, and the command must be able to start itself")
	}
	sh := newShell(t)
	sh.env = append(sh.env, "CRC32C_KERNEL=portable")
	got := sh.ok("kernels", "--bench")
	for _, name := range append(crc32c.Kernels(), "hash/crc32") {
		if !regexp.MustCompile(`(?m)^[ *] ` + name + `(/\w+)?( +\d+\.\d){4} +\d+\.\d\dx$`).MatchString(got) {
			t.Errorf("no row for %s in\n%s", name, got)
		}
	}
	if !strings.Contains(got, "\n* portable ") {
		t.Errorf("the kernel in use is not marked in\n%s", got)
	}
}

func TestBenchNamesAKernelOnlyIfItIsClearlyFaster(t *testing.T) {
	timings := []timing{
		{"hash/crc32", stopwatch.Rates{9, 9, 9, 9}},
		{"slow", stopwatch.Rates{2, 2, 2, 2}},
		{"close", stopwatch.Rates{3.9, 3.9, 3.9, 3.9}},
		{"fast/shape", stopwatch.Rates{1, 4, 4, 16}},
	}
	for inUse, want := range map[string]string{
		"slow":       "fast/shape is 100% faster overall than slow, which is in use.\nTo use it, here or in any program with package crc32c, set CRC32C_KERNEL=fast/shape\n",
		"close":      "No kernel is more than 5% faster overall than close, which is in use.\n",
		"fast/shape": "No kernel is more than 5% faster overall than fast/shape, which is in use.\n",
	} {
		if got := describeTimings(timings, inUse); !strings.HasSuffix(got, want) {
			t.Errorf("with %s in use, got\n%s", inUse, got)
		}
	}
}

func TestEveryShapeCanBePickedWithoutAWarning(t *testing.T) {
	sh := newShell(t)
	host := cpu.Host()
	for _, k := range cpu.Table(host.Arch) {
		if host.Features.Has(k.Needs) {
			sh.env = append(sh.env, "CRC32C_KERNEL="+k.ID())
			if got := sh.ok("kernels"); !strings.HasSuffix(got, "in use:  "+k.Name+"\n") {
				t.Errorf("for %s, got %q", k.ID(), got)
			}
		}
	}
}
