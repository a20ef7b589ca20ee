package envelope

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/crc32c/crc32c"
)

// RepairOptions say how to write a repaired envelope. The zero value is a good default.
type RepairOptions struct {
	// Identity, unless it is zero, is the one that the result must have: that of the
	// [Receipt] from sealing. It stands in for a tail that the first copy has lost.
	Identity Identity

	// Replace, Perm and Access are as in [Options]. The copies that are opened by
	// name narrow Access further.
	Replace bool
	Perm    fs.FileMode
	Access  Access

	// Workers and Progress are as in [PassOptions].
	Workers  int
	Progress func(n int64)
}

// Repaired says what [Repair] wrote, and how that differs from the first copy.
type Repaired struct {
	Receipt
	Mends   []Mend // in the order of the file
	Dropped int64  // bytes that the first copy had beyond the end

	// VersionUnknown is set if the first copy had no tail that tells which envelope it
	// was, and no identity was given. None of its content was thrown away, but the result
	// may be another version: compare its Identity with the one from sealing.
	VersionUnknown bool
}

// A Mend is bytes of a repaired envelope that were not simply taken from the first copy.
type Mend struct {
	Part           string // "header", "section 0" and so on, "padding", "trailer" or "footer"
	Offset, Length int64  // in the file

	// Copy is the index of the copy that they came from, or -1 if they follow from
	// the format and the rest of the file.
	Copy int

	// Bit is a bit that was flipped back, numbered as in [DamageError], or -1.
	Bit int64
}

const noCopy = -1 // in [Mend.Copy]

// Repair writes the named file exactly as the first of the copies was sealed, or writes
// nothing. The name may be that of a copy, with opts.Replace.
//
// Each block, and the trailer, comes from any copy in which it is intact. Failing that, a
// single flipped bit is put right or the trailer is rebuilt, if the identity confirms it.
//
// The tail that ends the first copy says which envelope it was. If that is lost,
// opts.Identity says so. With neither, a repair changes only bytes that are zero or missing.
//
// The error matches [ErrDamaged] if too little is left, [ErrOtherContent] if the copies
// may not be of one envelope, and also [ErrNeedsIdentity] if opts.Identity could settle
// the matter. Otherwise it is as for [Create] and [Writer.Seal].
func Repair(ctx context.Context, name string, copies []Copy, opts RepairOptions) (Repaired, error) {
	return repairInto(ctx, copies, opts, func(options Options) (*Writer, error) { return Create(name, options) })
}

func repairInto(ctx context.Context, copies []Copy, opts RepairOptions, create func(Options) (*Writer, error)) (Repaired, error) {
	if len(copies) == 0 {
		return Repaired{}, errors.New("envelope: no copy to repair from")
	}
	var files []*rawFile
	for i, c := range copies {
		f, err := c.open(ctx)
		if err != nil {
			return Repaired{}, err
		}
		defer f.source.Close()
		f.index = i
		files = append(files, f)
		if f.source.File != nil {
			opts.Access = opts.Access.And(AccessOf(f.source.File))
		}
	}

	// A wrong block can have the right CRC, and a damaged CRC can name a bit that is right.
	// Only the identity tells, and not which block it is. So if it fails, each other copy
	// gets a turn to be preferred, and a last turn flips no bits.
	for turn := 0; ; turn++ {
		isLast := turn == len(files)
		preferred := slices.Concat(files[turn:], files[:turn])
		r := repair{ctx: ctx, options: opts, first: files[0], copies: preferred, flipsBits: !isLast}
		repaired, err := r.run(create)
		if isLast || !r.identityFailed {
			return repaired, err
		}
		opts.Progress = nil // it has counted the whole file
	}
}

// A repair is one attempt to put an envelope together.
type repair struct {
	ctx       context.Context
	options   RepairOptions
	first     *rawFile   // the copy that is being repaired
	copies    []*rawFile // all of them, in order of preference
	flipsBits bool

	footer       *foundFooter // that of every copy that ends in one; or nil
	trailer      *foundTrailer
	versionKnown bool // whether the first copy is known to be the envelope of that trailer

	sections       []*Reservation
	mends          []Mend
	identityFailed bool
}

// identity returns what the result must have.
func (r *repair) identity() Identity { return cmp.Or(r.options.Identity, r.trailer.identity) }

func (r *repair) run(create func(Options) (*Writer, error)) (Repaired, error) {
	if err := r.chooseTail(); err != nil {
		return Repaired{}, err
	}
	t, o := r.trailer, r.options
	source := r.first.source
	w, err := create(Options{Kind: t.kind, NoIdentity: r.identity().IsZero(), Replace: o.Replace, Perm: o.Perm, Access: o.Access})
	if err != nil {
		return Repaired{}, err
	}
	defer w.Close()
	w.SetMetadata(t.metadata)
	if r.sections, err = w.ReserveAll(t.lengths...); err != nil {
		return Repaired{}, err
	}
	if err := r.noteMend("header", 0, header, noCopy); err != nil {
		return Repaired{}, err
	}
	if err := inOrder(r.ctx, source, o.Workers, t.size(), t.ranges(source), r.mendRange, r.collect); err != nil {
		return Repaired{}, err
	}
	receipt, err := w.seal(r.confirm)
	if err != nil && !errors.Is(err, ErrNotDurable) {
		return Repaired{}, err
	}
	PassOptions{Progress: o.Progress}.report(receipt.Size - t.tailStart + alignment)
	dropped := max(source.Size-receipt.Size, 0)
	return Repaired{Receipt: receipt, Mends: r.mends, Dropped: dropped, VersionUnknown: !r.versionKnown}, err
}

// confirm decides whether the new file, whose tail is sealed, may be published.
func (r *repair) confirm(sealed *trailer) error {
	if sealed.identity != r.identity() {
		r.identityFailed = true
		const text = "what is left has the identity %v, not the expected %v, so either the content is damaged or the expected identity is wrong"
		damage := damaged("", 0, 0, text, sealed.identity, r.identity())
		if r.trailer.proof == unproven { // the stored identity may be what is damaged
			return r.undecided(damage)
		}
		return r.first.source.Error("repair", damage)
	}
	trailer, footer := sealed.splitTail()
	if r.footer != nil && r.footer.trailerCRC != crc32c.Checksum(trailer) {
		return r.trailer.from.otherContent("its trailer does not fit the footer that ends one of the copies; leave one of the two out")
	}
	trailerFrom := r.trailer.from.index
	if r.trailer.proof == unproven { // so it has been rebuilt
		trailerFrom = noCopy
	}
	err := cmp.Or(
		r.checkEnd(sealed),
		r.noteMend("trailer", sealed.tailStart, trailer, trailerFrom),
		r.noteMend("footer", sealed.size()-footerSize, footer, noCopy),
	)
	if err != nil {
		return err
	}
	for _, f := range r.copies {
		_ = f.source.Close() // it was only read, and Windows replaces no file that is open
	}
	return r.ctx.Err()
}

// noteMend adds a Mend if the first copy does not have the right bytes at off.
func (r *repair) noteMend(part string, off int64, right []byte, from int) error {
	damage, err := r.first.compare(part, off, right)
	if damage == nil {
		return err
	}
	if from != r.first.index { // so no bit was flipped back
		damage.Bit = noBit
	}
	r.mends = append(r.mends, Mend{part, off, damage.Length, from, damage.Bit})
	return nil
}
