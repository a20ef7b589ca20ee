package main

import (
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/envelope"
)

func sealCommand(c *console) *cobra.Command {
	var out sealedOutput
	cmd := &cobra.Command{
		Use:   "seal -o OUT [FILE]",
		Short: "Wrap a file or standard input in an envelope",
		Long: `Wrap a file or standard input in an envelope, with a CRC for each block and a
SHA-256 identity. OUT appears only once it is complete and on disk.
Prints the envelope's identity and name, for verify -c.

A pipe that holds nothing replaces nothing. But a pipe does not tell whether its
writer failed half way, so seal under a new name, and rename that on success.`,
		Example: `  crc32c seal -o backup.env backup.tar >> receipts.txt
  set -o pipefail
  pg_dump shop | crc32c seal --force -o shop.new && mv shop.new shop.env`,
		Args: operands(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return seal(c, input.Stdin, out)
			}
			return seal(c, args[0], out)
		},
	}
	out.addFlags(cmd)
	return cmd
}

func seal(c *console, name string, out sealedOutput) error {
	in, err := c.open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := out.begin(c); err != nil {
		return err
	}
	w, err := envelope.Create(out.path, out.optionsFor(in))
	if err != nil {
		return out.explain(err)
	}
	defer w.Close()
	size, err := w.ReadFrom(in)
	switch {
	case isWriteError(err):
		return out.explain(err)
	case err != nil:
		return fileError(name, err)
	case size == 0:
		if err := out.checkEmptyInput(in); err != nil {
			return err
		}
	}
	if err := c.ctx.Err(); err != nil {
		return err
	}
	receipt, err := w.Seal()
	if err != nil {
		return out.explain(err)
	}
	c.printReceipt(out.path, receipt)
	return nil
}

// A sealedOutput is the flags of a command that writes an envelope or a run.
type sealedOutput struct {
	output
	noIdentity bool
}

func (o *sealedOutput) addFlags(cmd *cobra.Command) {
	o.output.addFlags(cmd, true)
	cmd.Flags().BoolVar(&o.noIdentity, "no-identity", false, "leave out the identity, and keep only the CRCs")
}

func (o *sealedOutput) options() envelope.Options {
	return envelope.Options{Replace: o.force, NoIdentity: o.noIdentity}
}

// optionsFor is options for a file that is made from in.
func (o *sealedOutput) optionsFor(in *input.File) envelope.Options {
	options := o.options()
	options.Access = envelope.AccessOf(in.OS())
	return options
}

// checkEmptyInput is to be called before sealing, if in turned out to hold nothing.
// Only a regular file is known to be empty on purpose. A pipe looks the same when its
// writer has failed, and so does a closed standard input, so those replace nothing.
func (o *sealedOutput) checkEmptyInput(in *input.File) error {
	if in.Type().IsRegular() {
		return nil
	}
	if _, err := os.Lstat(o.path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return fileError(o.path, errors.New("not replaced, as the input held nothing and its writer may have failed; if it is meant to be empty, pass an empty file"))
}

// isWriteError reports whether an error from copying is that of the output.
func isWriteError(err error) bool {
	var named *fs.PathError
	return errors.As(err, &named) && named.Op == "write"
}
