// Command crc32c computes and checks CRC32C checksums, verifies Kafka logs, and
// seals and merges sorted runs. Run "crc32c --help" to see how.
package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func main() {
	c := newConsole()
	go c.watch()
	warnOfUnknownKernel(c)
	c.fail(rootCommand(c).ExecuteContext(c.ctx))
	c.exit()
}

func rootCommand(c *console) *cobra.Command {
	root := group(&cobra.Command{
		Use:   "crc32c",
		Short: "Compute and check CRC32C checksums, Kafka logs and sealed files",
		Example: `  crc32c sum -r photos > photos.crc32c
  crc32c sum -c photos.crc32c
  crc32c sum --expect 4waSgw== download.bin
  crc32c kafka /var/lib/kafka/data`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	})
	noProgress := root.PersistentFlags().Bool("no-progress", false, "show no progress bar")
	root.PersistentPreRun = func(*cobra.Command, []string) {
		if *noProgress {
			c.progress.hide()
		}
	}
	root.SetOut(c)
	root.SetFlagErrorFunc(usageError)

	root.AddCommand(sumCommand(c), combineCommand(c), kafkaCommand(c), kernelsCommand(c))
	root.AddCommand(sealCommand(c), unsealCommand(c), verifyCommand(c), repairCommand(c), infoCommand(c))
	root.AddCommand(runCommand(c))
	if runtime.GOOS == "windows" {
		expandOperands(root)
	}
	addCompletion(root)
	addHelp(root)
	return root
}

// group makes cmd a parent of subcommands that fails unless one is named.
func group(cmd *cobra.Command) *cobra.Command {
	cmd.Args = cobra.ArbitraryArgs
	cmd.SuggestionsMinimumDistance = 2
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			cmd.PrintErr(cmd.UsageString())
			return errReported
		}
		if _, err := os.Stat(args[0]); err == nil && !cmd.HasParent() {
			return fmt.Errorf("unknown command %q; to checksum a file, use 'crc32c sum %s'", args[0], display(args[0]))
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			slices.Sort(near)
			return fmt.Errorf(`unknown command %q; did you mean "%s"?`, args[0], strings.Join(near, `" or "`))
		}
		return usageError(cmd, fmt.Errorf("unknown command %q", args[0]))
	}
	return cmd
}

// noMost is for [operands], where any number will do.
const noMost = -1

// operands accepts from least to most arguments.
func operands(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("missing argument; usage: %s", cmd.UseLine())
		case most != noMost && len(args) > most:
			return fmt.Errorf("extra argument %q; usage: %s", args[most], cmd.UseLine())
		}
		return nil
	}
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w (see '%s --help')", err, cmd.CommandPath())
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version + " " + info.GoVersion
	}
	return "(unknown)"
}
