package envelope

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
)

// MaxListed is the most places in a [DamageList].
const MaxListed = 100

// A DamageList says where an envelope is damaged. Neighbouring blocks count as one
// place, unless a single bit explains one of them.
type DamageList struct {
	Places    []*DamageError // the first [MaxListed], in the order of the file
	Count     int64          // of all places; zero only if the envelope is intact
	Unchecked int64          // blocks whose CRCs are missing from a damaged trailer; they are no places

	last *DamageError // listed or not
}

func (l *DamageList) add(e *DamageError) {
	switch {
	case e == nil:
	case l.last != nil && areNeighbours(l.last, e):
		l.last.Length += e.Length
		l.last.Stored, l.last.Computed = 0, 0
		l.last.Reason = fmt.Sprintf("%d bad blocks of section %d at byte %d", countBlocks(l.last.Length), e.Section, l.last.Offset)
	default:
		l.Count++
		l.last = e
		if len(l.Places) < MaxListed {
			l.Places = append(l.Places, e)
		}
	}
}

func areNeighbours(a, b *DamageError) bool {
	sameSection := a.Section >= 0 && a.Section == b.Section
	unexplained := a.Bit == noBit && b.Bit == noBit
	return sameSection && a.Offset+a.Length == b.Offset && unexplained
}

// ListDamage checks all of c, and goes on past damage, whether or not c can be opened.
// A sector that the disk cannot read is damage too. The error is for what stops the
// check, such as [ErrForeign].
func ListDamage(ctx context.Context, c Copy, opts PassOptions) (DamageList, error) {
	s, err := takeSurvey(ctx, c, nil, opts)
	return s.Damage, err
}

// Salvaged says what [Salvage] wrote.
type Salvaged struct {
	Size     int64      // in bytes
	Unsized  bool       // nothing confirms the section's length, so the output may lack its end, or go on past it
	Doubtful []Range    // all ranges of the output that may be wrong
	Damage   DamageList // as from [ListDamage]
}

// Whole reports whether the output is all of the section, and has passed its checks.
func (s Salvaged) Whole() bool { return !s.Unsized && len(s.Doubtful) == 0 }

// A Range is Length bytes from Offset on.
type Range struct{ Offset, Length int64 }

// Salvage writes to w what is left of an envelope of one section: every byte in its
// place, right or not, and zeros for any that the disk cannot read. Try [Repair] first.
//
// A block is doubtful unless its CRC or the identity holds. If only the identity fails,
// all is doubtful. The length is known if the tail ends the file, and its CRCs or the
// identity hold.
func Salvage(ctx context.Context, w io.Writer, c Copy, opts PassOptions) (Salvaged, error) {
	return takeSurvey(ctx, c, w, opts)
}

// A survey goes through a file, and writes its content to out if that is set.
type survey struct {
	*rawFile
	Salvaged
	ctx     context.Context
	options PassOptions
	out     io.Writer
}

func takeSurvey(ctx context.Context, c Copy, out io.Writer, opts PassOptions) (Salvaged, error) {
	opened, err := c.open(ctx)
	if err != nil {
		return Salvaged{}, err
	}
	defer opened.source.Close()
	s := survey{rawFile: opened, ctx: ctx, options: opts, out: out}
	if err := s.run(); err != nil {
		return Salvaged{}, err
	}
	return s.Salvaged, nil
}

func (s *survey) run() error {
	if err := s.checkNotForeign(); err != nil {
		return err
	}
	if err := s.listIfDiffers("header", 0, header[:min(alignment, s.source.Size)]); err != nil {
		return err
	}
	if t := s.trailer; t != nil && len(t.lengths) > 1 && s.out != nil {
		if t.proof == proven && s.endsInFooter() {
			const text = "holds %d sections of kind %q, not one stream of bytes, so it can be repaired but not salvaged"
			return s.source.Error("salvage", fmt.Errorf(text, len(t.lengths), t.kind))
		}
		s.trailer = nil // it may be wrong, so it is no reason to withhold the bytes
	}
	if s.trailer == nil {
		s.listLostTail("; no block can be checked")
		return s.writeUnchecked()
	}
	if err := s.checkSections(); err != nil {
		return err
	}
	if err := s.checkTail(); err != nil || s.extraBytes() == 0 {
		return err
	}
	s.Damage.add(addedTo(s.source.Name, s.source.Size-s.extraBytes(), s.source.Size))
	return s.writeUnchecked()
}

// listIfDiffers lists the bytes at off as damage, unless they are want.
func (s *survey) listIfDiffers(what string, off int64, want []byte) error {
	damage, err := s.compare(what, off, want)
	s.Damage.add(damage)
	return err
}

// writeUnchecked writes the rest of the file, as any of it may be content.
func (s *survey) writeUnchecked() error {
	s.Unsized = true
	if s.out == nil {
		return nil
	}
	end := s.source.Size
	if s.endsInFooter() {
		end = s.footer.trailerStart
	}
	return s.readEach(s.ctx, alignment+s.Size, end, func(p []byte, _ int64) error {
		s.doubt(Range{s.Size, int64(len(p))})
		s.Size += int64(len(p))
		s.options.report(int64(len(p)))
		return writeAll(s.out, p)
	})
}

func (s *survey) checkSections() error {
	t := s.trailer
	s.Size = t.lengths[0]
	onDamage := func(e *DamageError) {
		if e.Section >= 0 {
			s.doubt(Range{e.Offset - alignment, e.Length})
		}
		if e.Stored != e.Computed && t.lostCRCOf(t.partAt(e.Offset)) {
			s.Damage.Unchecked++
		} else {
			s.Damage.add(e)
		}
	}
	pass := (&Reader{source: s.source, trailer: t.trailer}).NewPass(s.ctx, s.options)
	blocks := scan{Pass: pass, out: s.out, damagedFile: s.rawFile, onDamage: onDamage}
	computed, err := blocks.run()
	if err != nil {
		return err
	}
	s.Unsized = t.proof != proven
	switch {
	case computed.IsZero(): // there is none, or it was not to be checked
	case computed == t.identity && t.proof != proven: // so the blocks are right, whatever the table says
		others := slices.DeleteFunc(s.Damage.Places, func(e *DamageError) bool { return e.Section >= 0 })
		s.Salvaged = Salvaged{Size: s.Size, Damage: DamageList{Places: others, Count: int64(len(others))}}
	case computed != t.identity && len(s.Doubtful) == 0:
		s.Damage.add(wrongIdentity(s.source.Name, computed, t.identity))
		s.doubt(Range{0, s.Size})
	}
	pass.advance(max(s.source.Size-pass.checked.Load(), 0))
	return nil
}

func (s *survey) doubt(r Range) {
	if last := len(s.Doubtful) - 1; last >= 0 && s.Doubtful[last].Offset+s.Doubtful[last].Length == r.Offset {
		s.Doubtful[last].Length += r.Length
	} else {
		s.Doubtful = append(s.Doubtful, r)
	}
}

// checkTail lists the damage to the trailer and the footer.
func (s *survey) checkTail() error {
	t := s.trailer
	if t.proof == unproven {
		var remark string
		if s.Damage.Count > 0 {
			remark = "; a block may seem bad only because its stored CRC is"
		}
		if s.Damage.Unchecked > 0 {
			remark += fmt.Sprintf("; %d of its %d blocks are unchecked, as their CRCs are lost", s.Damage.Unchecked, t.blocks)
		}
		s.listLostTail(remark)
		return nil
	}
	trailer, footer := t.splitTail()
	return cmp.Or(s.listIfDiffers("trailer", t.tailStart, trailer), s.listIfDiffers("footer", t.size()-footerSize, footer))
}

// listLostTail lists the damage that keeps the trailer from being checked.
func (s *survey) listLostTail(remark string) {
	damage := noFooter(s.source)
	if s.endsInFooter() {
		damage = damaged(s.source.Name, s.footer.trailerStart, s.footer.trailerSize, "bad trailer at byte %d", s.footer.trailerStart)
	}
	damage.Reason += remark
	s.Damage.add(damage)
}
