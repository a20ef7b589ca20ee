package envelope

import (
	"fmt"
	"slices"
	"testing"
)

func BenchmarkSeal(b *testing.B) {
	for _, size := range []int{100, 64 << 10, 16 << 20, 256 << 20} {
		for _, write := range []int{4096, 1 << 30} {
			for _, identity := range []bool{false, true} {
				b.Run(fmt.Sprintf("size=%d/write=%d/identity=%t", size, write, identity), func(b *testing.B) {
					data, buf := random(1, size), random(2, 2*size+1024)
					b.SetBytes(int64(size))
					b.ReportAllocs()
					for b.Loop() {
						w := NewWriter(buf, Options{NoIdentity: !identity})
						for p := range slices.Chunk(data, write) {
							_, _ = w.Write(p)
						}
						if _, err := w.Seal(); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}

func BenchmarkVerify(b *testing.B) {
	for _, size := range []int{64 << 10, 16 << 20, 256 << 20} {
		b.Run(fmt.Sprint("size=", size), func(b *testing.B) {
			r := mustOpen(b, content{sections: [][]byte{random(1, size)}}.seal(b))
			b.SetBytes(int64(size))
			for b.Loop() {
				if err := r.Verify(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
