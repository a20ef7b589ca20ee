package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/durable"
)

func unsealCommand(c *console) *cobra.Command {
	var (
		u       = unsealer{console: c}
		salvage bool
	)
	cmd := &cobra.Command{
		Use:   "unseal [-o OUT] FILE",
		Short: "Get the bytes back out of an envelope",
		Long: `Get the bytes back out of an envelope, into OUT or to standard output.
Nothing is written unless all of them are intact. A terminal gets only text,
unless you pass --force.

With --salvage, every byte that is left is written in its place. The ranges that
may be wrong are listed. The exit status is 1 if there are any, or if the length
is in doubt.`,
		Example: `  crc32c unseal -o backup.tar backup.env
  crc32c unseal shop.env | psql shop
  crc32c unseal --salvage -o rest.tar damaged.env`,
		Args: operands(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			u.name = args[0]
			u.toFile = cmd.Flags().Changed("output")
			if salvage {
				return u.salvage()
			}
			return u.unseal()
		},
	}
	u.out.addFlags(cmd, false)
	u.jobs.addFlag(cmd)
	cmd.Flags().BoolVar(&salvage, "salvage", false, "write what is left of a damaged envelope")
	return cmd
}

// An unsealer is one call of the unseal command.
type unsealer struct {
	*console
	name   string
	out    output
	toFile bool
	jobs   jobCount
}

func (u *unsealer) options() envelope.PassOptions {
	return envelope.PassOptions{Workers: u.jobs.workers(), Progress: u.progress.add}
}

func (u *unsealer) unseal() error {
	r, err := openEnvelope(u.name)
	if err != nil {
		return withRemedy(fileError(u.name, err))
	}
	defer r.Close()
	if r.NumSections() > 1 {
		return fileError(u.name, fmt.Errorf("holds %d sections of kind %q, not one stream of bytes", r.NumSections(), r.Kind()))
	}
	u.progress.expect(r.Size())
	if !u.toFile { // what goes there cannot be taken back, so all is checked first
		u.progress.expect(r.Size())
		if u.guardsTerminal() {
			err = r.ExtractWith(u.ctx, textOnly{}, u.options())
		} else {
			err = r.VerifyWith(u.ctx, u.options())
		}
		if err != nil {
			return withRemedy(fileError(u.name, err))
		}
	}
	return u.write(func(w io.Writer) error {
		defer r.Close() // before OUT is named, as Windows replaces no file that is open
		return r.ExtractWith(u.ctx, w, u.options())
	})
}

func (u *unsealer) salvage() error {
	damaged, err := sealedCopy(u.name)
	if err == nil && !u.toFile && u.guardsTerminal() {
		_, err = envelope.Salvage(u.ctx, textOnly{}, damaged, envelope.PassOptions{NoIdentity: true})
	}
	if err != nil {
		return fileError(u.name, err)
	}
	if u.toFile && sameFile(u.name, u.out.path) {
		return fileError(u.out.path, errors.New("is the damaged envelope, which a salvage does not replace"))
	}
	u.progress.expect(input.Size(u.name))
	var salvaged envelope.Salvaged
	err = u.write(func(w io.Writer) (err error) {
		salvaged, err = envelope.Salvage(u.ctx, w, damaged, u.options())
		return err
	})
	if err == nil {
		u.reportSalvage(salvaged)
	}
	return err
}

// sameFile reports whether the named input, which may be standard input, is the file at path.
func sameFile(name, path string) bool {
	in, errIn := input.Stat(name)
	out, errOut := os.Stat(path)
	return errIn == nil && errOut == nil && os.SameFile(in, out)
}

func (u *unsealer) reportSalvage(s envelope.Salvaged) {
	var doubtful int64
	for _, r := range s.Doubtful {
		u.fail(fileError(u.name, fmt.Errorf("doubtful: %s at byte %d of the output", plural(r.Length, "byte", "bytes"), r.Offset)))
		doubtful += r.Length
	}
	total := plural(s.Size, "byte", "bytes")
	switch {
	case s.Unsized:
		const text = "wrote %s, of which %d are doubtful; it does not end in an intact tail, so the output may lack its end, or go on past it"
		u.fail(fileError(u.name, fmt.Errorf(text, total, doubtful)))
	case !s.Whole():
		u.fail(fileError(u.name, fmt.Errorf("wrote %s, of which %d are doubtful", total, doubtful)))
	case s.Damage.Count > 0:
		u.warn("%v", fileError(u.name, fmt.Errorf("is damaged, but only outside its %s of content", total)))
	}
}

// write passes OUT or standard output to fill. OUT appears only if that returns nil.
func (u *unsealer) write(fill func(io.Writer) error) error {
	if !u.toFile {
		return withRemedy(fileError(u.name, fill(u.console)))
	}
	in, err := input.Open(u.ctx, u.name, nil)
	if err != nil {
		return fileError(u.name, err)
	}
	options := durable.Options{Replace: u.out.force, Access: durable.AccessOf(in.OS())}
	in.Close()
	if err := u.out.begin(u.console); err != nil {
		return err
	}
	f, err := durable.Create(durable.OS, u.out.path, options)
	if err != nil {
		return u.out.explain(err)
	}
	defer f.Close()
	switch err := fill(io.NewOffsetWriter(f, 0)); {
	case isWriteError(err):
		return u.out.explain(err)
	case err != nil:
		return withRemedy(fileError(u.name, err))
	}
	if err := u.ctx.Err(); err != nil {
		return err
	}
	return u.out.explain(f.Publish())
}

func (u *unsealer) guardsTerminal() bool { return u.terminal && !u.out.force }

// textOnly discards what it is given, and fails at a byte that could upset a terminal.
type textOnly struct{}

func (textOnly) Write(p []byte) (int, error) {
	for _, b := range p {
		if b < ' ' && !strings.ContainsRune("\t\n\r\f", rune(b)) {
			return 0, errors.New("holds binary data; use -o or a pipe, or --force to write it to the terminal")
		}
	}
	return len(p), nil
}
