package main

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/envelope"
)

func repairCommand(c *console) *cobra.Command {
	r := repairer{console: c}
	cmd := &cobra.Command{
		Use:   "repair -o OUT FILE [COPY...]",
		Short: "Restore a damaged envelope or run exactly",
		Long: `Write FILE to OUT exactly as it was sealed, or write nothing.
Each block, and the trailer, comes from any copy in which it is intact. No copy
need be whole. Failing that, a single flipped bit is put right, if the identity
confirms it. Says what came from where, and prints the identity and OUT.

If the end of FILE is gone, pass the identity that seal printed. Without that,
nothing shows that FILE and a copy are the same version. So repair then only
fills in bytes that are zero or missing, and warns you.`,
		Example: `  crc32c repair -o fixed.env backup.env
  crc32c repair --force -o backup.env backup.env /mnt/mirror/backup.env
  crc32c repair --identity "$(cut -c-64 receipt.txt)" -o fixed.env cut.env`,
		Args: operands(1, -1),
		RunE: func(_ *cobra.Command, names []string) error { return r.repair(names) },
	}
	r.out.addFlags(cmd, true)
	r.jobs.addFlag(cmd)
	cmd.Flags().Var(&r.identity, "identity", "the identity that FILE was sealed with")
	return cmd
}

// A repairer is one call of the repair command.
type repairer struct {
	*console
	out      output
	jobs     jobCount
	identity identityFlag
}

// repair repairs the first of the named files, with the help of the others.
func (r *repairer) repair(names []string) (err error) {
	copies := make([]envelope.Copy, len(names))
	for i, name := range names {
		if copies[i], err = sealedCopy(name); err != nil {
			return fileError(name, err)
		}
	}
	opts := envelope.RepairOptions{
		Identity: r.identity.Identity,
		Replace:  r.out.force,
		Workers:  r.jobs.workers(),
		Progress: r.progress.add,
	}
	if slices.Contains(names, input.Stdin) {
		opts.Access = envelope.AccessOf(os.Stdin)
	}
	if err := r.out.begin(r.console); err != nil {
		return err
	}
	r.progress.expect(input.Size(names[0]))
	repaired, err := envelope.Repair(r.ctx, r.out.path, copies, opts)
	if err != nil {
		return r.explain(err, names[0])
	}
	r.report(repaired, names)
	return nil
}

// explain adds the way forward to an error from repairing the named file.
func (r *repairer) explain(err error, name string) error {
	path, _ := splitError(err)
	switch {
	case errors.Is(err, envelope.ErrNeedsIdentity):
		return fmt.Errorf("%w: pass it with --identity. Without a receipt, repair a copy that you trust instead, or try 'crc32c unseal --salvage'", blame(name, err))
	case errors.Is(err, envelope.ErrDamaged):
		return fmt.Errorf("%w; name another copy too, or else 'crc32c unseal --salvage' gets out what is left", blame(name, err))
	case path == r.out.path:
		return r.out.explain(err)
	}
	return blame(name, err)
}

func (r *repairer) report(repaired envelope.Repaired, names []string) {
	say := func(text string) { r.warn("%v", fileError(names[0], errors.New(text))) }
	for _, m := range repaired.Mends {
		say(fmt.Sprintf("%s, %s at byte %d: %s", m.Part, plural(m.Length, "byte", "bytes"), m.Offset, describeMend(m, names)))
	}
	if repaired.Dropped > 0 {
		say("left out " + plural(repaired.Dropped, "byte", "bytes") + " after its end")
	} else if len(repaired.Mends) == 0 {
		say("was intact")
	}
	if repaired.VersionUnknown {
		say("does not end in an intact tail, so nothing shows that it was the same version as the copy; " + howToMakeSure(repaired.Identity))
	}
	r.printReceipt(r.out.path, repaired.Receipt)
}

// howToMakeSure says how to tell whether a result with this identity is the version that was sealed.
func howToMakeSure(result envelope.Identity) string {
	if result.IsZero() {
		return "the result has no identity, so to make sure, check its content"
	}
	return "to make sure, compare the identity printed here with the one that seal printed"
}

// describeMend says where the bytes of a mend came from.
func describeMend(m envelope.Mend, names []string) string {
	flipped := fmt.Sprintf("bit %d of byte %d flipped back", m.Bit%8, m.Bit/8)
	switch {
	case m.Copy < 0:
		return "rewritten"
	case m.Bit < 0:
		return "taken from " + display(names[m.Copy])
	case m.Copy > 0:
		return "taken from " + display(names[m.Copy]) + ", with " + flipped
	}
	return flipped
}
