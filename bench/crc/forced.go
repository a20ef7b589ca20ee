package crc

import (
	"fmt"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/report"
)

// otherKernels has child processes time the kernels that were not chosen, as both
// packages choose at init.
func (s suite) otherKernels() {
	for _, kernel := range crc32c.Kernels() {
		if kernel != crc32c.Kernel() || report.IsChild() {
			s.force(kernel)
		}
	}
}

func (s suite) force(kernel string) {
	env, peer, portable := []string{"CRC32C_KERNEL=" + kernel}, Std, kernel == "portable"
	if portable {
		env, peer = append(env, "GODEBUG=cpu.all=off"), Std+" slice-by-8"
	}
	add := func(name string, build func() *workload) {
		s.GroupWith(env, fmt.Sprintf("kernel/%s/%s", kernel, name), func(g *report.Group) error {
			w := build()
			w.job = fmt.Sprintf("`%s`: %s", kernel, w.job)
			g.Compare(w.row(ourSum, peer, stdSum))
			return nil
		})
	}
	for _, size := range []int{1, 8, 31, 64, 65, 100, 127, 128, 255, 383, 504, kib, 1536, 3583, 3584, 8 * kib, 64 * kib, mib} {
		add(fmt.Sprint("size=", size), func() *workload { return hot(smallArena(), size, 0) })
	}
	add("size=1..512", func() *workload { return mixed(smallArena(), 1, 512) })
}
