package main

import (
	"errors"
	"fmt"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/filesum"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/sumlist"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/walk"
)

// A summer is one call of "crc32c sum", with its flags.
type summer struct {
	*console
	tree      walk.Tree
	options   filesum.Options
	method    filesum.Method
	style     sumlist.Style
	verbosity verbosity
	jobFlag   jobCount
	recursive bool
	json      bool

	// These are for checking.
	check         bool
	expect        string
	parser        sumlist.Parser
	strict        bool
	ignoreMissing bool
}

// A verbosity says how much is printed.
type verbosity int

const (
	everyResult  verbosity = iota
	everyWarning           // -w
	failuresOnly           // --quiet
	statusOnly             // --status
)

func sumCommand(c *console) *cobra.Command {
	s := &summer{console: c, options: filesum.Options{Length: filesum.ToEnd}}
	cmd := &cobra.Command{
		Use:   "sum [FILE...]",
		Short: "Print or check the checksums of files",
		Long: `Print or check the checksums of files, as sha256sum does. With no FILE, or
for -, read standard input. A SIZE is bytes, KiB, MiB, GiB or TiB.`,
		Example: `  crc32c sum disk.img
  crc32c sum -r -C photos > photos.crc32c
  crc32c sum -c -r --quiet -C copy photos.crc32c  # changed, missing or unlisted
  crc32c sum --base64 upload.tar                  # as GCS shows it
  crc32c sum --base64 -a crc64nvme upload.tar     # as S3 does, by the AWS CLI
  crc32c sum --part-size 8MiB upload.tar          # S3's composite checksum
  crc32c sum --expect XF5+4A==-3 download.tar`,
		RunE: s.run,
	}
	s.addFlags(cmd)
	return cmd
}

func (s *summer) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	addAlgorithmFlag(cmd, &s.method.Algorithm)
	flags.BoolVarP(&s.check, "check", "c", false, "check the files named in the lists FILE...")
	flags.StringVar(&s.expect, "expect", "", "check one file against `VALUE`: hex, base64, decimal or composite")
	flags.BoolVarP(&s.recursive, "recursive", "r", false, "sum the files under each folder; with -c, fail for any that is not listed")
	flags.StringVarP(&s.tree.Dir, "directory", "C", "", "look for files in `DIR` (but not for lists)")
	flags.StringArrayVar(&s.tree.Exclude, "exclude", nil, "leave files and folders that match `GLOB` out of -r")
	flags.BoolVar(&s.tree.SkipLinks, "skip-links", false, "leave all symbolic links out of -r")
	s.jobFlag.addFlag(cmd)

	flags.Var((*byteCount)(&s.options.Offset), "offset", "start this far into each file")
	flags.Var((*byteCount)(&s.options.Length), "length", "sum exactly this many bytes (default: to the end)")
	flags.Var((*byteCount)(&s.method.PartSize), "part-size", "give S3's composite checksum for parts of this size")

	flags.BoolVar(&s.style.Base64, "base64", false, "print base64 rather than hex")
	flags.BoolVar(&s.json, "json", false, "print one JSON object per file")
	flags.BoolVar(&s.style.Tag, "tag", false, `print "CRC32C (name) = value"`)
	flags.BoolVarP(&s.style.Zero, "zero", "z", false, "end a list's lines with NUL, and do not escape names")
	addChoice(cmd, &s.style.Binary, true, "binary", "b", "put * before each name (files are always read as they are)")
	addChoice(cmd, &s.style.Binary, false, "text", "t", "put a space before each name (the default)")

	addChoice(cmd, &s.verbosity, failuresOnly, "quiet", "", "print no note about a link, and no OK")
	addChoice(cmd, &s.verbosity, statusOnly, "status", "", "checking: answer by the exit status alone")
	addChoice(cmd, &s.verbosity, everyWarning, "warn", "w", "checking: report every malformed line")
	flags.BoolVar(&s.ignoreMissing, "ignore-missing", false, "checking: pass over files that do not exist")
	flags.BoolVar(&s.strict, "strict", true, "checking: fail on a malformed line")
}

func (s *summer) run(cmd *cobra.Command, args []string) error {
	given := cmd.Flags().Changed
	if err := s.refuseIdleFlags(given); err != nil {
		return usageError(cmd, err)
	}
	if err := s.checkFlagValues(given); err != nil {
		return err
	}
	s.options.Workers = s.jobFlag.workers()
	s.parser = sumlist.Parser{Algorithm: s.method.Algorithm, Chosen: given("algorithm"), Zero: s.style.Zero}
	if s.verbosity == statusOnly {
		s.progress.hide()
	}
	if len(args) == 0 {
		args = []string{s.defaultOperand()}
	}
	switch {
	case s.check:
		return s.checkLists(args)
	case given("expect"):
		return s.checkOne(args)
	}
	return s.sumAll(args)
}

func (s *summer) defaultOperand() string {
	if s.recursive && !s.check {
		return "."
	}
	return input.Stdin
}

// refuseIdleFlags refuses flags that would have no effect, as their user expects one.
func (s *summer) refuseIdleFlags(given func(flag string) bool) error {
	clashes := []struct {
		flag   string
		others []string
	}{
		{"check", []string{"expect", "tag", "binary", "text"}},
		{"expect", []string{"recursive", "tag", "zero", "binary", "text"}},
		{"json", []string{"tag", "status"}},
	}
	for _, clash := range clashes {
		for _, other := range clash.others {
			if given(clash.flag) && given(other) {
				return fmt.Errorf("--%s does not go with --%s", other, clash.flag)
			}
		}
	}
	if given("json") && given("zero") && !s.check {
		return errors.New("--zero does not go with --json")
	}

	checking := s.check || given("expect")
	needs := []struct {
		flags []string
		what  string
		met   bool
	}{
		{[]string{"status", "ignore-missing", "warn", "strict"}, "--check or --expect", checking},
		{[]string{"quiet"}, "--check, --expect or --recursive", checking || s.recursive},
		{[]string{"exclude", "skip-links"}, "--recursive", s.recursive},
	}
	for _, need := range needs {
		for _, flag := range need.flags {
			if given(flag) && !need.met {
				return fmt.Errorf("--%s needs %s", flag, need.what)
			}
		}
	}
	return nil
}

func (s *summer) checkFlagValues(given func(flag string) bool) error {
	if given("part-size") && s.method.PartSize == 0 {
		return errors.New("--part-size must be at least 1 byte")
	}
	for _, pattern := range s.tree.Exclude {
		if err := walk.CheckPattern(pattern); err != nil {
			return fmt.Errorf("--exclude %w", err)
		}
	}
	if !given("directory") { // it may be empty, as from a script's unset variable
		return nil
	}
	info, err := os.Stat(s.tree.Dir)
	if err == nil && !info.IsDir() {
		err = syscall.ENOTDIR
	}
	if err != nil {
		return fmt.Errorf("-C %s: %w", display(s.tree.Dir), cause(err))
	}
	return nil
}
