package envelope

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
)

// chooseTail settles which envelope is being repaired. The copies that end in a footer
// must agree on it, and the trailer is the usable one with the best proof.
func (r *repair) chooseTail() error {
	for _, f := range r.copies {
		if !f.endsInFooter() {
			continue
		}
		r.footer = cmp.Or(r.footer, f.footer)
		if f.footer.footer != r.footer.footer {
			return f.otherContent("it ends in another footer than a copy before it; leave one of the two out")
		}
	}
	for _, f := range r.copies {
		t, err := r.usableTrailer(f)
		switch {
		case err != nil:
			return err
		case t == nil:
		case r.trailer == nil || t.proof > r.trailer.proof:
			r.trailer = t
		}
	}
	if r.trailer == nil {
		return r.whyNoTrailer()
	}
	given := r.options.Identity
	if r.trailer.proof == proven && r.trailer.identity != r.identity() {
		return r.trailer.from.otherContent(fmt.Sprintf("it was not sealed with the identity %v; check the receipt, or leave this copy out", given))
	}
	r.versionKnown = !given.IsZero() || r.first.endsAs(r.trailer.trailer)
	return nil
}

// usableTrailer returns f's trailer if that is proven or an identity can confirm it, or else nil.
func (r *repair) usableTrailer(f *rawFile) (*foundTrailer, error) {
	t, err := f.trailerNamedBy(r.footer)
	if !r.options.Identity.IsZero() { // which can confirm any
		return cmp.Or(t, f.trailer), err
	}
	if t == nil && f.extraBytes() == 0 {
		t = f.trailer
	}
	if t != nil && t.proof != proven && t.identity.IsZero() {
		return nil, err
	}
	return t, err
}

// whyNoTrailer returns the refusal for copies of which none has a trailer that can be used.
func (r *repair) whyNoTrailer() error {
	source := r.first.source
	if extra := r.first.extraBytes(); extra > 0 {
		damage := addedTo("", source.Size-extra, source.Size)
		damage.Reason += ": either the rest was added and can be cut off, or it is the start of a larger envelope"
		return r.undecided(damage)
	}
	if slices.ContainsFunc(r.copies, func(f *rawFile) bool { return f.trailer != nil }) {
		return r.undecided(damaged("", 0, 0, "no copy ends in an intact tail, and there is no identity to confirm a guess"))
	}
	if err := r.first.checkNotForeign(); err != nil {
		return err
	}
	return damaged(source.Name, 0, 0, "no copy has its trailer")
}

// endsAs reports whether f shows itself to be the envelope that t describes: it ends in a
// footer at that place, which confirm compares, or else in that trailer or its identity.
func (f *rawFile) endsAs(t *trailer) bool {
	if f.footer != nil {
		return f.endsInFooter() && f.footer.trailerStart == t.tailStart
	}
	if f.trailer == nil || f.source.Size > t.size() {
		return false
	}
	trailer, _ := t.splitTail()
	sameIdentity := !t.identity.IsZero() && f.trailer.identity == t.identity
	return sameIdentity || bytes.HasPrefix(f.trailer.tail, trailer)
}

// checkChange is called before right takes the place of old, which the first copy has at off.
// A file that has lost its tail may be a damaged copy, or another version: nothing in its
// bytes tells which. So unless the version is known, only zeros may be changed or dropped.
func (r *repair) checkChange(old, right []byte, off int64) error {
	if r.versionKnown {
		return nil
	}
	for i, b := range old {
		stays := i < len(right) && b == right[i]
		if b == 0 || stays {
			continue
		}
		text := "%w, or else damaged: it differs at byte %d, and does not end in a tail that tells which"
		if r.identity().IsZero() {
			text += "; if you trust another copy, repair that one instead"
		}
		return r.undecided(fmt.Errorf(text, ErrOtherContent, off+int64(i)))
	}
	return nil
}

// checkEnd calls checkChange for all that the first copy has after the sections.
func (r *repair) checkEnd(sealed *trailer) error {
	size := r.first.source.Size
	start, right := sealed.tailStart, sealed.tail
	if size <= alignment { // a wrong header is no loss, unless it is all that the file holds
		start, right = 0, header
	}
	return r.first.readEach(r.ctx, start, size, func(old []byte, off int64) error {
		done := min(off-start, int64(len(right)))
		return r.checkChange(old, right[done:], off)
	})
}

// undecided returns a refusal, with [ErrNeedsIdentity] unless that could not help.
func (r *repair) undecided(cause error) error {
	sealedWithout := r.footer != nil && r.footer.features&featureIdentity == 0
	if r.options.Identity.IsZero() && !sealedWithout {
		cause = fmt.Errorf("%w; %w", cause, ErrNeedsIdentity)
	}
	return r.first.source.Error("repair", cause)
}

func (f *rawFile) otherContent(reason string) error {
	return f.source.Error("repair", fmt.Errorf("%w: %s", ErrOtherContent, reason))
}
