package crc

import (
	"fmt"

	"github.com/crc32c/crc32c"
	"github.com/crc32c/crc32c/bench/report"
)

// forced has child processes time each hardware kernel, as the choice is made at init.
func (s suite) forced() {
	for _, kernel := range crc32c.Kernels()[1:] {
		for _, size := range []int{31, 100, 255, 504, kib, 3583, 4 * kib, 8000, 64 * kib, mib} {
			s.force(kernel, fmt.Sprint("size=", size), func() *workload { return hot(smallArena(), size, 0) })
		}
		s.force(kernel, "size=1..512", func() *workload { return mixed(smallArena(), 1, 512) })
	}
}

func (s suite) force(kernel, name string, build func() *workload) {
	s.GroupWith([]string{"CRC32C_KERNEL=" + kernel}, "kernel/"+kernel+"/"+name, func(g *report.Group) error {
		w := build()
		w.job = fmt.Sprintf("`%s`: %s", kernel, w.job)
		g.Compare(w.row(ourSum, Std, stdSum))
		return nil
	})
}
