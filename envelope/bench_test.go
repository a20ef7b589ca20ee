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

func BenchmarkRead(b *testing.B) {
	for _, walk := range []int{256 << 10, 256 << 20} {
		r := mustOpenFile(b, content{sections: [][]byte{random(1, walk+64<<10)}, noIdentity: true}.seal(b))
		for _, size := range []int{8, 64, 1000, 4096, 64 << 10} {
			for _, order := range []string{"forward", "random"} {
				b.Run(fmt.Sprintf("walk=%d/size=%d/order=%s", walk, size, order), func(b *testing.B) {
					s := r.Section(0)
					p := make([]byte, size)
					step := size
					if order == "random" {
						step = 0x1e3779b9
					}
					for off := 0; off < walk+size; off += BlockSize / 2 {
						_, _ = s.ReadAt(p[:1], int64(off))
					}
					b.SetBytes(int64(size))
					for off := 0; b.Loop(); off = (off + step) & (walk - 1) {
						if _, err := s.ReadAt(p, int64(off)); err != nil {
							b.Fatal(err)
						}
					}
				})
			}
		}
	}
}
