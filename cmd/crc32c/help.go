package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// helpColumns is the width of the narrowest usual terminal.
const helpColumns = 80

// addHelp wraps the descriptions of flags, and adds cobra's help command, made to fail
// for a topic that it does not know.
func addHelp(root *cobra.Command) {
	wrapped := fmt.Sprint(".FlagUsagesWrapped ", helpColumns)
	root.SetUsageTemplate(strings.ReplaceAll(root.UsageTemplate(), ".FlagUsages", wrapped))

	root.InitDefaultHelpCmd()
	help, _, err := root.Find([]string{"help"})
	cobra.CheckErr(err)
	help.Example = "  crc32c help run merge"
	help.Args = func(_ *cobra.Command, topic []string) error {
		if cmd, rest, _ := root.Find(topic); len(rest) > 0 {
			return usageError(cmd, fmt.Errorf("no help on %q", rest[0]))
		}
		return nil
	}
}

// addCompletion adds cobra's command, made to fail for a shell that it does not know.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, err := root.Find([]string{"completion"})
	cobra.CheckErr(err)
	group(completion).Example = "  source <(crc32c completion bash)"
	for _, shell := range completion.Commands() { // one line of whose text is too long
		shell.Long = strings.Replace(shell.Long, "already, you can install it via", "already, install it with", 1)
	}
}
