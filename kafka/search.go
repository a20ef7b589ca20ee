package kafka

import "bytes"

// findBatch returns the position of the first batch with a right CRC that starts at or
// after from, and before to.
func (w *walker) findBatch(from, to int64) (position int64, found bool) {
	var h header
	for w.findHeader(&h, from, to) {
		if h.end() <= w.size && w.verifyClaim(&h) == nil {
			return h.Position, true
		}
		from = h.Position + 1
	}
	return 0, false
}

// verifyClaim checks the CRC of a header that is probably false. Unlike that of verify,
// its cost does not grow with the length that h claims.
func (w *walker) verifyClaim(h *header) error {
	kind, from := h.covered()
	n := h.end() - from
	if p := w.held(from); n <= sumSpacing && n <= int64(len(p)) {
		return h.compare(kind.update(0, p[:n]), true)
	}
	return h.compare(w.ranges.between(kind, from, h.end()))
}

// findHeader sets h to the first plausible header that starts at or after from, and before to.
func (w *window) findHeader(h *header, from, to int64) bool {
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
		if i := indexHeader(p, starts); i >= 0 {
			return h.parse(p[i:], from+int64(i)) == nil
		}
		from += int64(starts)
	}
	return false
}

// indexHeader returns the first index below starts at which p has a plausible
// header, or -1. It looks only at zero bytes, as no log reaches offset 2⁵⁶.
func indexHeader(p []byte, starts int) int {
	for i := 0; i < starts; i++ {
		if p[i] != 0 && p[i+1] == 0 { // as in small integers, where a search costs more than it skips
			continue
		}
		if p[i] != 0 {
			skip := bytes.IndexByte(p[i:starts], 0)
			if skip < 0 {
				break
			}
			i += skip
		}
		if uint32At(p, i+lengthAt) == 0 {
			i += countZeros(p[i+lengthEnd:]) // no length is 0
		} else if isPlausible(p[i:]) {
			return i
		}
	}
	return -1
}

// isPlausible reports whether p starts with a header that a broker could have written.
func isPlausible(p []byte) bool {
	if p[magicAt] < 2 {
		return p[1] == 0 && isPlausibleOld(p) // no log of these formats reached offset 2⁴⁸
	}
	if _, err := frame(p); err != nil || len(p) < headerSize {
		return false
	}
	delta := int32At(p, deltaAt)
	records := int32At(p, countAt)
	return delta >= 0 && 0 <= records && records <= delta+1 // compaction can leave none
}

// isPlausibleOld is isPlausible for magics 0 and 1. Their header is so short that any array
// of small integers is full of them. So the key and the value must also fill the message,
// as far as p shows. Each has its length before it, which is -1 for none.
func isPlausibleOld(p []byte) bool {
	size := lengthEnd + int32At(p, lengthAt)
	keyAt := oldKeyAt[p[magicAt]]
	room := size - keyAt - 8
	if room < 0 || int64(len(p)) < min(size, headerSize) {
		return false
	}
	key := int32At(p, int(keyAt))
	if key < -1 || key > room {
		return false
	}
	key = max(key, 0)
	valueAt := keyAt + 4 + key
	if valueAt+4 > int64(len(p)) {
		return true
	}
	value := int32At(p, int(valueAt))
	return value >= -1 && key+max(value, 0) == room
}
