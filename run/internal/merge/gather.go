package merge

import (
	"unsafe"

	"github.com/crc32c/crc32c/run/internal/column"
)

// A short item is moved as a whole number of 16-byte units, which costs less than
// finding out its length. The next item overwrites the excess.
type unit = [16]byte

func move(dst, src unsafe.Pointer, off int) {
	*(*unit)(unsafe.Add(dst, off)) = *(*unit)(unsafe.Add(src, off))
}

// gather copies the items in the given slots to dst, and returns their length in all.
// dst can hold every item, and both it and the items are followed by slack. If the width
// is varied, gather also fills in where each item ends, given that dst starts at base.
func gather(dst []byte, items *column.Batch, order []uint16, ends []int64, base int64) int {
	out, in := unsafe.Pointer(unsafe.SliceData(dst)), unsafe.Pointer(unsafe.SliceData(items.Data))
	switch width := items.Width; {
	case width == column.Varied && len(items.Data) <= 10*items.Len:
		return int(gatherShort(out, in, items.Bounds, order, ends, base) - base)
	case width == column.Varied && len(items.Data) > 128*items.Len:
		return gatherLong(dst, items, order, ends, base)
	case width == column.Varied:
		return gatherMedium(out, in, items.Bounds, order, ends, base)
	case width <= 16:
		gather16(out, in, width, order)
	case width <= 32:
		gather32(out, in, width, order)
	default:
		for k, slot := range order {
			copy(dst[k*width:], items.Data[int(slot)*width:][:width])
		}
	}
	return len(order) * items.Width
}

//go:noinline
func gather16(out, in unsafe.Pointer, width int, order []uint16) {
	for ; len(order) > 4; order = order[4:] {
		move(out, unsafe.Add(in, int(order[0])*width), 0)
		move(unsafe.Add(out, width), unsafe.Add(in, int(order[1])*width), 0)
		move(unsafe.Add(out, 2*width), unsafe.Add(in, int(order[2])*width), 0)
		move(unsafe.Add(out, 3*width), unsafe.Add(in, int(order[3])*width), 0)
		out = unsafe.Add(out, 4*width)
	}
	for k, slot := range order {
		move(unsafe.Add(out, k*width), unsafe.Add(in, int(slot)*width), 0)
	}
}

//go:noinline
func gather32(out, in unsafe.Pointer, width int, order []uint16) {
	for _, slot := range order {
		item := unsafe.Add(in, int(slot)*width)
		move(out, item, 0)
		move(out, item, 16)
		out = unsafe.Add(out, width)
	}
}

// gatherShort is for items that are mostly of one unit. It returns where the last one ends.
// It advances out and at, as one more variable would not fit in the registers.
//
//go:noinline
func gatherShort(out, in unsafe.Pointer, bounds []int64, order []uint16, ends []int64, at int64) int64 {
	ends = ends[:len(order)]
	for k, slot := range order {
		end, start := bounds[int(slot)+1], bounds[slot]
		n := end - start
		at += n
		ends[k] = at
		for ; n > 16; n -= 16 {
			move(out, unsafe.Add(in, start), 0)
			out = unsafe.Add(out, 16)
			start += 16
		}
		move(out, unsafe.Add(in, start), 0)
		out = unsafe.Add(out, n)
	}
	return at
}

// gatherMedium moves four units at a time.
//
//go:noinline
func gatherMedium(out, in unsafe.Pointer, bounds []int64, order []uint16, ends []int64, base int64) (at int) {
	ends = ends[:len(order)]
	for k, slot := range order {
		end, start := bounds[int(slot)+1], bounds[slot]
		n := int(end - start)
		dst, src := unsafe.Add(out, at), unsafe.Add(in, start)
		for off := 0; ; {
			move(dst, src, off)
			move(dst, src, off+16)
			move(dst, src, off+32)
			move(dst, src, off+48)
			off += 64
			if off >= n {
				break
			}
		}
		at += n
		ends[k] = base + int64(at)
	}
	return at
}

// gatherLong is for items that repay a call of copy each.
func gatherLong(dst []byte, items *column.Batch, order []uint16, ends []int64, base int64) (at int) {
	for k, slot := range order {
		at += copy(dst[at:], items.Data[items.Bounds[slot]:items.Bounds[int(slot)+1]])
		ends[k] = base + int64(at)
	}
	return at
}
