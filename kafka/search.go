package kafka

import "bytes"

// findBatch returns the position of the first batch with a right CRC that starts at or
// after from, and before to.
func (w *walker) findBatch(from, to int64) (position int64, found bool) {
	var h header
	for w.findHeader(&h, from, to, w.likely) {
		if h.end() <= w.size && w.verifyClaim(&h) == nil {
			return h.Position, true
		}
		from = h.Position + 1
	}
	return 0, false
}

// verifyClaim is verify for a header that is probably false. Its cost does not grow
// with the length that h claims.
func (w *walker) verifyClaim(h *header) error {
	kind, from := h.covered()
	n := h.end() - from
	if p := w.held(from); n <= sumSpacing && n <= int64(len(p)) {
		return h.compare(kind.update(0, p[:n]), true)
	}
	return h.compare(w.ranges.between(kind, from, h.end()))
}

// offsetLimits are the least and the greatest of some offsets.
type offsetLimits struct{ least, greatest int64 }

func (l offsetLimits) contain(offset int64) bool { return l.least <= offset && offset <= l.greatest }

// findHeader sets h to the first plausible header that starts at or after from, and before to.
func (w *window) findHeader(h *header, from, to int64, likely offsetLimits) bool {
	for from < to {
		p := w.from(from, headerSize)
		starts := len(p) - headerSize + 1
		if starts <= 0 { // the end of the source, where only short messages fit
			starts = len(p) - leastSize + 1
		}
		if starts <= 0 {
			break
		}
		starts = int(min(int64(starts), to-from))
		if i := indexHeader(p, starts, likely); i >= 0 {
			return h.parse(p[i:], from+int64(i)) == nil
		}
		from += int64(starts)
	}
	return false
}

// indexHeader returns the first index below starts at which p has a plausible
// header, or -1. It looks only at zero bytes, as no log reaches offset 2⁵⁶.
func indexHeader(p []byte, starts int, likely offsetLimits) int {
	for i := 0; i < starts; i++ {
		if p[i] != 0 {
			skip := bytes.IndexByte(p[i:starts], 0)
			if skip < 0 {
				break
			}
			i += skip
		}
		if uint32At(p, i+lengthAt) == 0 {
			i += countZeros(p[i+lengthEnd:]) // no length is 0
		} else if isPlausible(p[i:], likely) {
			return i
		}
	}
	return -1
}

// isPlausible reports whether p starts with a header that a broker could have written.
//
// The header of magics 0 and 1 is so short that any array of small integers is full of
// them. So it must also have one of the offsets that are likely in this segment.
func isPlausible(p []byte, likely offsetLimits) bool {
	isOld := p[magicAt] < 2
	if isOld && !likely.contain(int64At(p, offsetAt)) {
		return false
	}
	size, err := frame(p)
	if err != nil || int64(len(p)) < min(size, headerSize) {
		return false
	}
	if isOld {
		return true
	}
	delta := int32At(p, deltaAt)
	records := int32At(p, countAt)
	return delta >= 0 && 0 <= records && records <= delta+1 // compaction can leave none
}
