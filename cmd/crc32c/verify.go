package main

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run"
)

func verifyCommand(c *console) *cobra.Command {
	var (
		v        = verifier{console: c}
		identity identityFlag
		lists    bool
	)
	cmd := &cobra.Command{
		Use:   "verify FILE...",
		Short: "Check every byte of envelopes or runs",
		Long: `Check every byte of envelopes or runs, against their CRCs and their identity,
and list all damage. Of a run, also check the order of its keys and its
directory. That finds accidents. To find tampering too, pass the identity that
you expect, or with -c the lines that seal, run build and run merge printed.`,
		Example: `  crc32c verify *.env
  crc32c verify -c receipts.txt
  crc32c verify --identity "$(cut -c-64 receipt.txt)" backup.env`,
		Args: func(cmd *cobra.Command, names []string) error {
			if lists {
				return nil
			}
			return operands(1, -1)(cmd, names)
		},
		RunE: func(_ *cobra.Command, names []string) error {
			if lists {
				return v.verifyLists(names)
			}
			if identity.IsZero() {
				return v.verifyFiles(names, nil)
			}
			return v.verifyFiles(names, &identity.Identity)
		},
	}
	cmd.Flags().BoolVarP(&lists, "check", "c", false, "read receipts from each FILE, or from standard input")
	cmd.Flags().Var(&identity, "identity", "fail unless the identity is HEX")
	cmd.Flags().BoolVar(&v.asJSON, "json", false, "print one JSON object per file")
	cmd.MarkFlagsMutuallyExclusive("check", "identity")
	v.jobs.addFlag(cmd)
	return cmd
}

// A verifier is one call of the verify command.
type verifier struct {
	*console
	jobs   jobCount
	asJSON bool
	alone  bool // there is only one file, which can have all workers however small it is
}

// A claim is a file to verify, and the identity that it must have, if any.
type claim struct {
	name string
	want *envelope.Identity
	size int64
}

// A verdict is the result for one file.
type verdict struct {
	claim
	identity envelope.Identity
	err      error
	damage   envelope.DamageList
}

func (v *verifier) newClaim(name string, want *envelope.Identity) claim {
	size := input.Size(name)
	v.progress.expect(size)
	return claim{name, want, size}
}

func (v *verifier) verifyFiles(names []string, want *envelope.Identity) error {
	claims := make([]claim, len(names))
	for i, name := range names {
		claims[i] = v.newClaim(name, want)
	}
	v.alone = len(names) == 1
	return v.verifyAll(slices.Values(claims))
}

func (v *verifier) verifyAll(claims iter.Seq[claim]) error {
	return input.Each(v.ctx, v.jobs.workers(), claims, v.judge, v.report)
}

func (v *verifier) judge(file claim) verdict {
	workers, done := input.Share(v.jobs.workers(), file.size)
	defer done()
	if v.alone {
		workers = v.jobs.workers()
	}
	opts := envelope.PassOptions{Workers: workers, Progress: v.progress.add}
	result := verdict{claim: file}
	result.identity, result.err = v.verify(file, opts)
	if isDamage(result.err) {
		v.progress.expect(file.size)
		if damaged, err := sealedCopy(file.name); err == nil {
			result.damage, _ = envelope.ListDamage(v.ctx, damaged, opts) // without a list, the first error stands
		}
	}
	return result
}

// verify checks one file, as far as its first fault.
func (v *verifier) verify(file claim, opts envelope.PassOptions) (envelope.Identity, error) {
	r, err := openEnvelope(file.name)
	if errors.Is(err, envelope.ErrForeign) {
		if checker := listChecker(file.name); checker != "" {
			err = fmt.Errorf("%w; '%s' checks such a list", cause(err), checker)
		}
	}
	if err != nil {
		return envelope.Identity{}, err
	}
	defer r.Close()
	switch got := r.Identity(); {
	case file.want != nil && got.IsZero():
		return got, errors.New("was sealed without an identity, so cannot match one")
	case file.want != nil && got != *file.want:
		return got, fmt.Errorf("has the identity %v, not %v", got, file.want)
	}
	if r.Kind() != run.Kind {
		return r.Identity(), r.VerifyWith(v.ctx, opts)
	}
	records, err := run.FromEnvelope(r)
	if err != nil {
		return r.Identity(), err
	}
	return r.Identity(), records.VerifyWith(v.ctx, opts)
}

func (v *verifier) report(result verdict) {
	switch {
	case v.asJSON:
		v.printJSON(result.forJSON())
	case result.err == nil:
		v.printf("%s: OK\n", display(result.name))
	default:
		v.printf("%s: FAILED\n", display(result.name))
	}
	list := result.damage
	switch list.Count {
	case 0:
		v.fail(withRemedy(fileError(result.name, result.err)))
	case 1:
		v.fail(withRemedy(fileError(result.name, list.Places[0])))
	default:
		for _, place := range list.Places {
			v.fail(fileError(result.name, place))
		}
		total := fmt.Errorf("%w: %d places in all", envelope.ErrDamaged, list.Count)
		v.fail(withRemedy(fileError(result.name, total)))
	}
}

// A jsonVerdict is a verdict as --json prints it.
type jsonVerdict struct {
	jsonPath
	OK          bool              `json:"ok"`
	Identity    envelope.Identity `json:"identity,omitzero"`
	Error       string            `json:"error,omitempty"`
	Damage      []jsonPlace       `json:"damage,omitempty"`
	DamageCount int64             `json:"damage_count,omitempty"`
	Unchecked   int64             `json:"unchecked_blocks,omitempty"`
}

// A jsonPlace is one damaged place in an envelope.
type jsonPlace struct {
	Offset  int64  `json:"offset"`
	Length  int64  `json:"length"`
	Section *int   `json:"section,omitempty"`
	Bit     *int64 `json:"bit,omitempty"`
	Reason  string `json:"reason"`
}

func (v verdict) forJSON() jsonVerdict {
	if v.err == nil {
		return jsonVerdict{jsonPath: newJSONPath(v.name), OK: true, Identity: v.identity}
	}
	out := jsonVerdict{
		jsonPath:    newJSONPath(v.name),
		Error:       cause(v.err).Error(),
		DamageCount: v.damage.Count,
		Unchecked:   v.damage.Unchecked,
	}
	for _, e := range v.damage.Places {
		place := jsonPlace{Offset: e.Offset, Length: e.Length, Reason: e.Reason}
		if e.Section >= 0 {
			place.Section = &e.Section
		}
		if e.Bit >= 0 {
			place.Bit = &e.Bit
		}
		out.Damage = append(out.Damage, place)
	}
	return out
}
