package envelope

import (
	"bytes"
	"cmp"
	"fmt"
)

// chooseTail settles which envelope is being repaired. The copies that end in a footer
// must agree on it, and the trailer is the best one that is proven or can be confirmed.
func (r *repair) chooseTail() error {
	first, given := r.copies[0], r.options.Identity
	for _, c := range r.copies {
		switch {
		case !c.endsInFooter():
		case r.footer == nil:
			r.footer = c.footer
		case r.footer.footer != c.footer.footer:
			return c.source.Error("repair", ErrOtherContent)
		}
	}
	var whyNone error = damaged(first.source.Name, 0, 0, "no copy has its trailer")
	for _, i := range r.order {
		t, err := r.trailerOf(r.copies[i])
		switch {
		case err != nil:
			return err
		case t == nil:
		case t.proof != proven && t.identity.IsZero() && given.IsZero():
			whyNone = r.undecided(damaged("", t.tailStart, int64(len(t.tail)), "no copy has an intact tail, and there is no identity to confirm a guess"))
		case r.trailer == nil || t.proof > r.trailer.proof:
			r.trailer, r.trailerFrom = t, i
			r.identity = cmp.Or(given, t.identity)
		}
	}
	switch {
	case r.trailer == nil && first.extraBytes() > 0:
		damage := addedTo("", first.source.Size-first.extraBytes(), first.source.Size)
		damage.Reason += ": either they were added and can be cut off, or it is the start of a larger envelope"
		return r.undecided(damage)
	case r.trailer == nil:
		return cmp.Or(first.checkNotForeign(), whyNone)
	case r.trailer.proof == proven && r.trailer.identity != r.identity:
		return r.copies[r.trailerFrom].source.Error("repair", fmt.Errorf("%w: it was not sealed with the identity %v", ErrOtherContent, given))
	}
	r.versionKnown = !given.IsZero() || first.endsAs(r.trailer.trailer)
	return nil
}

// trailerOf returns the trailer that c has to offer, or nil.
func (r *repair) trailerOf(c *openCopy) (*foundTrailer, error) {
	if t, err := c.trailerUnder(r.footer); t != nil || err != nil {
		return t, err
	}
	if c.extraBytes() > 0 && r.options.Identity.IsZero() {
		return nil, nil
	}
	return c.trailer, nil
}

// endsAs reports whether c shows itself to be the envelope that t describes: it ends in a
// footer at that place, which the caller compares, or else in that trailer or its identity.
func (c *openCopy) endsAs(t *trailer) bool {
	if c.footer != nil {
		return c.endsInFooter() && c.footer.trailerStart == t.tailStart
	}
	if c.trailer == nil || c.source.Size > t.size() {
		return false
	}
	trailer, _ := t.splitTail()
	sameIdentity := !t.identity.IsZero() && c.trailer.identity == t.identity
	return sameIdentity || bytes.HasPrefix(c.trailer.tail, trailer)
}

// checkChange is called before right takes the place of old, which the first copy has at off.
// A file that has lost its tail may be a damaged copy, or another version: nothing in its
// bytes tells which. So unless the version is known, only zeros may be changed or dropped.
func (r *repair) checkChange(old, right []byte, off int64) error {
	if r.versionKnown {
		return nil
	}
	for i, b := range old {
		if stays := i < len(right) && b == right[i]; b == 0 || stays {
			continue
		}
		text := "%w, or else damaged: it differs at byte %d, and does not end in a tail that tells which"
		if r.identity.IsZero() {
			text += "; to repair another copy instead, name that first"
		}
		return r.undecided(fmt.Errorf(text, ErrOtherContent, off+int64(i)))
	}
	return nil
}

// undecided returns a refusal, with [ErrNeedsIdentity] unless that could not help.
func (r *repair) undecided(cause error) error {
	if r.options.Identity.IsZero() && !r.footer.deniesIdentity() {
		cause = fmt.Errorf("%w; %w", cause, ErrNeedsIdentity)
	}
	return r.copies[0].source.Error("repair", cause)
}
