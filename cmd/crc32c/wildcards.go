package main

import (
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

// expandOperands makes every command under root expand * and ? in the names of its files.
// It is for Windows, whose shells leave that to the program, and whose names hold neither.
func expandOperands(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if cmd.HasSubCommands() {
			expandOperands(cmd)
			continue
		}
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			var expanded []string
			for i, arg := range args {
				if isKey := cmd.Name() == "get" && i == 1; isKey {
					expanded = append(expanded, arg)
				} else {
					expanded = append(expanded, expandWildcards(arg)...)
				}
			}
			if err := cmd.ValidateArgs(expanded); err != nil { // they may now be too many
				return err
			}
			return run(cmd, expanded)
		}
	}
}

// expandWildcards returns the names that match arg, in order, or arg itself if there are none.
// As in Windows's own commands, letter case is ignored, and a bracket is an ordinary character.
func expandWildcards(arg string) []string {
	volume := filepath.VolumeName(arg) // which may start with \\?\
	path := filepath.ToSlash(arg[len(volume):])
	if !strings.ContainsAny(path, "*?") {
		return []string{arg}
	}
	parts := strings.Split(path, "/")
	for i, part := range parts {
		parts[i] = strings.ReplaceAll(part, "[", "[[]")
		if strings.ContainsAny(part, "*?") {
			parts[i] = inEitherCase(parts[i])
		}
	}
	names, _ := filepath.Glob(volume + filepath.FromSlash(strings.Join(parts, "/"))) // the pattern is well formed
	if len(names) == 0 {
		return []string{arg}
	}
	if !strings.Contains(arg, `\`) { // slashes keep a list fit for other systems
		for i, name := range names {
			names[i] = filepath.ToSlash(name)
		}
	}
	return names
}

// inEitherCase turns "*.gz" into "*.[gG][zZ]".
func inEitherCase(pattern string) string {
	var b strings.Builder
	for _, r := range pattern {
		lower := unicode.ToLower(r)
		upper := unicode.ToUpper(r)
		if lower == upper {
			b.WriteRune(r)
		} else {
			b.WriteString("[" + string(lower) + string(upper) + "]")
		}
	}
	return b.String()
}
