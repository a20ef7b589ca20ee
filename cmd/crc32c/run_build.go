package main

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/runtext"
	"github.com/crc32c/crc32c/internal/durable"
	"github.com/crc32c/crc32c/run"
)

func runBuildCommand(c *console) *cobra.Command {
	var (
		out     runOutput
		builder runtext.Builder
	)
	cmd := &cobra.Command{
		Use:   "build -o OUT [FILE]",
		Short: "Make a run from lines of text",
		Long: `Make a run from the lines of a file or of standard input, in any order.
Prints the run's identity and name.

A line is a key, blank space, and a value, or none if it is empty. The value \N
is a tombstone. Keys and values are hex, and a key may be a UUID. As text they
are escaped as in PostgreSQL's COPY, and a key ends at a tab.

A value may be up to 16 MiB long. A build takes at most 256 MiB of memory and
5 bytes a record, and temporary space beside OUT.`,
		Example: `  crc32c run build -o users.run users.txt
  sha256sum * | crc32c run build --values text -o names.run
  printf 'apple\tred\npear\t\\N\n' |
    crc32c run build --keys text --values text -o fruit.run`,
		Args: operands(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			name := input.Stdin
			if len(args) > 0 {
				name = args[0]
			}
			return buildRun(c, name, &out, &builder)
		},
	}
	out.addFlags(cmd)
	addFormatFlags(cmd, &builder.Format)
	cmd.Flags().BoolVar(&builder.KeepLast, "keep-last", false, "let the last line of a repeated key win")
	return cmd
}

func buildRun(c *console, name string, out *runOutput, builder *runtext.Builder) error {
	in, err := c.open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	c.progress.expect(in.Size()) // once to sort, and again to write
	if err := out.begin(c); err != nil {
		return err
	}
	w, err := run.Create(out.path, out.runOptions(out.optionsFor(in)))
	if err != nil {
		return out.explain(err)
	}
	defer w.Close()
	builder.Dir = durable.FolderOf(out.path)
	builder.Workers = out.jobs.workers()
	builder.Progress = c.progress.add
	records, err := builder.Build(c.ctx, w, in)
	if bad := new(runtext.InputError); errors.As(err, bad) {
		return fileError(name, bad.Unwrap())
	}
	if err = cmp.Or(err, c.ctx.Err()); err != nil {
		return out.explain(err)
	}
	if records == 0 {
		if err := out.checkEmptyInput(in); err != nil {
			return err
		}
	}
	receipt, err := w.Seal()
	if err != nil {
		return out.explain(err)
	}
	c.printReceipt(out.path, receipt)
	return nil
}
