package crc

// straight writes the path for short input, which has one branch that depends on
// the length: where to leave.
//
// It counts units back from the end of the input. What is left over at the front,
// the head, is loaded under a mask. Each further unit is either words for the CRC
// instruction or rows, which take in the CRC of the words before them. The head and
// all rows are multiplied straight to the end.
func (p plan) straight(limit int) (left int) {
	t, s := as[masker](p.target), p.shape.Straight
	need(s.From >= s.Unit && s.Unit%p.width == 0, "a straight path needs a whole unit, of whole rows")
	need(limit-1 <= maxDistance, "a straight path cannot be longer than the table of distances")
	if t, ok := t.(vectorCleaner); ok {
		defer t.avoidCleaning()()
	}

	p.Comment("Pad the input at its front to whole units, and fetch the head's masks and factors.")
	pad := p.Scalars.Take()
	register := t.widen(p.crc)
	t.padding(pad, s.Unit)
	prepare := p.prepareHead
	if s.Packed {
		prepare = p.preparePackedHead
	}
	masks, factors, fetch := prepare(pad)

	p.eachInput(func(done func()) {
		sum := p.multiplyHead(register, masks, factors)
		crc := p.Scalars.Take()
		t.rewind(pad)
		p.prefetchUnit(0)

		// By whether the last unit was words, whose CRC no row has taken in.
		exits := map[bool]operand{false: p.NewLabel("after_rows"), true: p.NewLabel("after_words")}
		pending := false
		for offset := s.Unit; offset < limit-1; offset += s.Unit {
			if offset >= s.From {
				t.jumpIf(p.length, below, offset+1, exits[pending])
			}
			p.prefetchUnit(offset)
			isWords := s.isWords(offset/s.Unit - 1)
			if isWords {
				p.unitOfWords(crc, offset, !pending)
			} else {
				p.unitOfRows(sum, offset, when(pending, crc), fetch)
			}
			pending = isWords
		}
		for _, afterWords := range []bool{pending, !pending} {
			if afterWords && s.Words == 0 {
				continue
			}
			p.Place(exits[afterWords])
			p.checksum(sum)
			if afterWords {
				t.addCRC(crc)
			}
			done()
		}
	})
	return 0
}

// A fetcher returns the factors for n rows at an offset.
type fetcher func(offset, n int) []operand

// prepareHead returns the masks and factors of the head's rows, in registers. It sets
// table so that fetch gives the factors of later rows, by their offset in the padded input.
func (p plan) prepareHead(pad operand) (masks, factors []operand, fetch fetcher) {
	t, rows := as[masker](p.target), p.shape.Straight.Unit/p.width
	masks = p.headMasks(pad, rows)
	defer p.Scalars.Scope()()
	padded := p.Scalars.Take()
	t.lengthen(padded, pad)
	p.pointAtDistance(0)
	t.moveTable(back, padded)
	return masks, t.headFactors(pad, rows), t.factors
}

// preparePackedHead does the same from packedTables.
func (p plan) preparePackedHead(pad operand) (masks, factors []operand, fetch fetcher) {
	need(p.hasMaskRegisters && p.shape.Straight.Unit == p.width, "packed factors need mask registers, and units of one row")
	t := as[packer](p.target)
	p.target.point("packedDistances", packedTables(), packedEnd)
	mask, headFactors := t.lookUpHead(pad)
	return []operand{mask}, []operand{headFactors}, func(offset, _ int) []operand { return []operand{t.unpack(offset / 2)} }
}

// multiplyHead returns a new register with the head multiplied to the end. The head
// takes in the CRC register, even if it is shorter than that.
func (p plan) multiplyHead(register operand, masks, factors []operand) operand {
	t := as[masker](p.target)
	sum := p.Vectors.Take()
	for first, n := range batches(0, len(masks), p.rowsPerLoad, len(masks)) {
		release := p.Scope()
		for i, row := range t.rows(first*p.width, n) {
			i += first
			if i == 0 {
				t.mask(sum, row, masks[i])
				t.add(sum, register)
				t.multiplyAdd(sum, sum, factors[i], "")
			} else {
				masked := p.Vectors.Take()
				t.mask(masked, row, masks[i])
				t.multiplyAdd(sum, masked, factors[i], sum)
			}
		}
		release()
	}
	return sum
}

// prefetchUnit prefetches once for each cache line, if the shape says so.
func (p plan) prefetchUnit(offset int) {
	if near := p.shape.Straight.Near; near > 0 && offset%cacheLine == 0 {
		as[prefetcher](p.target).prefetch(near + offset)
	}
}

// unitOfWords feeds the unit at an offset to crc, which starts at zero if fresh.
func (p plan) unitOfWords(crc operand, offset int, fresh bool) {
	words := p.shape.Straight.Unit / 8
	for word, n := range batches(0, words, p.wordsPerLoad, words) {
		as[scalarTarget](p.target).words(crc, offset+8*word, n, fresh && word == 0)
	}
}

// unitOfRows multiplies the unit at an offset to the end, and adds it to sum. It
// takes in crc, unless that is empty.
func (p plan) unitOfRows(sum operand, offset int, crc operand, fetch fetcher) {
	t, count := as[masker](p.target), p.shape.Straight.Unit/p.width
	for first, n := range batches(0, count, p.rowsPerLoad, count) {
		release := p.Scope()
		at := offset + first*p.width
		rows := t.rows(at, n)
		if first == 0 && crc != "" {
			wide := t.widen(crc)
			t.add(wide, rows[0])
			rows[0] = wide
		}
		for i, factors := range fetch(at, n) {
			t.multiplyAdd(sum, rows[i], factors, sum)
		}
		release()
	}
}

// when returns v if wanted is true, and otherwise the empty operand.
func when(wanted bool, v operand) operand {
	if wanted {
		return v
	}
	return ""
}
