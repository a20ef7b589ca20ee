package main

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/check"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/sumlist"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/walk"
)

// A listCheck is the check of one list, with its counts so far.
type listCheck struct {
	*summer
	checker  check.Checker
	list     string
	listPath string        // where the list really is, or "" if that is not known
	listed   *check.Listed // with -r

	intact, mismatched, unreadable, withoutCRC, missing, malformed int64

	firstMalformed int64  // line
	whyMissing     string // the near miss of a file that --ignore-missing passed over
}

func (s *summer) newListCheck(list string, listed *check.Listed) *listCheck {
	checker := check.Checker{
		Tree:        s.tree,
		Options:     s.options,
		PartSize:    s.method.PartSize,
		Progress:    s.progress.add,
		RegularOnly: s.recursive,
		Explain:     s.verbosity != statusOnly,
	}
	return &listCheck{summer: s, checker: checker, list: list, listed: listed}
}

// A checkJob is one line, on its way to a verdict.
type checkJob struct {
	*listCheck
	sumlist.Entry
	listErr error          // in place of a line: why the rest of the list cannot be read
	verdict *check.Verdict // nil if the line is malformed
}

func (j *checkJob) readsStdin() bool { return slices.ContainsFunc(j.Claims, isOfStdin) }

func isOfStdin(claim sumlist.Claim) bool { return claim.Name == input.Stdin }

func (j *checkJob) expectedBytes() int64 {
	for _, claim := range j.Claims {
		if n := j.bytesIn(claim.Name); n > 0 {
			return n
		}
	}
	return 0
}

func (j *checkJob) do() {
	if len(j.Claims) > 0 {
		j.verdict = j.checker.Check(j.ctx, j.Claims)
	}
}

// checkOne is "sum --expect".
func (s *summer) checkOne(args []string) error {
	expected, err := s.parser.Value(s.expect)
	if err != nil {
		return fmt.Errorf("--expect: %w", err)
	}
	if len(args) > 1 {
		return fmt.Errorf("--expect checks one file, not %d", len(args))
	}
	k := s.newListCheck("", nil)
	s.progress.expect(s.bytesIn(args[0]))
	v := k.checker.Check(s.ctx, []sumlist.Claim{{Name: args[0], Expected: expected}})
	if err := s.ctx.Err(); err != nil {
		return err
	}
	k.report(v)
	switch {
	case k.missing > 0:
		return s.unlessStatus(fileError(v.Name, v.Err))
	case k.mismatched > 0:
		return s.unlessStatus(fileError(v.Name, s.mismatch(v)))
	}
	return nil
}

// checkLists is "sum -c".
func (s *summer) checkLists(lists []string) (err error) {
	var listed *check.Listed
	if s.recursive {
		if listed, err = check.NewListed(s.tree); err != nil {
			return blame(".", err)
		}
	}
	allRead := true
	for _, list := range lists {
		k := s.newListCheck(list, listed)
		if err := k.checkLines(); err != nil {
			s.fail(fileError(list, err))
			allRead = false
		} else if s.ignoreMissing && k.intact == 0 {
			nothing := withHint(errors.New("no file was verified"), k.whyMissing)
			s.fail(s.unlessStatus(fileError(list, nothing)))
		}
	}
	if s.recursive && allRead { // or the files of an unreadable list would bury its error
		s.reportUnlisted(listed)
	}
	return nil
}

// checkLines checks the lines of the list. Its error is for the list itself.
func (k *listCheck) checkLines() error {
	file, err := input.Open(k.ctx, k.list, nil)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.OS().Stat()
	if err != nil {
		return err
	}
	if k.listed != nil {
		k.listed.Excuse(info)
	}
	k.locateList()
	if file.Size() > 0 {
		// The survey may outlive this call, so it reads through the os.File, which refuses once closed.
		fromStart := func(yield func(*checkJob) bool) {
			k.jobs(io.NewSectionReader(file.OS(), 0, info.Size()))(yield)
		}
		survey(k.progress, fromStart, (*checkJob).expectedBytes)
	}
	var listErr error
	err = inOrder(k.summer, k.jobs(file), func(j *checkJob) {
		if listErr = j.listErr; listErr == nil {
			k.reportLine(j.Entry, j.verdict)
		}
	})
	if err == nil {
		err = listErr
	}
	files := k.intact + k.mismatched + k.unreadable + k.withoutCRC + k.missing
	if err == nil && files == 0 {
		return errors.New("no properly formatted checksum lines found")
	}
	k.summarize()
	return err
}

func (k *listCheck) locateList() {
	name := k.list
	if name == input.Stdin {
		name = "/dev/stdin" // on Linux, a link to the file
	} else {
		k.checker.ListFolder = filepath.Dir(name)
	}
	k.listPath, _ = filepath.EvalSymlinks(name)
}

// isListsOwn reports whether a listed name is that of the list: the same name in the same
// folder. Another name is not, even if it has become a link to the list.
func (k *listCheck) isListsOwn(name string) bool {
	dir, base := filepath.Split(k.tree.Path(name))
	listDir, listBase := filepath.Split(k.listPath)
	if k.listPath == "" || base != listBase {
		return false
	}
	folder, errFolder := os.Stat(dir + ".")
	listFolder, errList := os.Stat(listDir + ".")
	return errFolder == nil && errList == nil && os.SameFile(folder, listFolder)
}

// jobs yields a job for each line of the list.
func (k *listCheck) jobs(list io.Reader) iter.Seq[*checkJob] {
	return func(yield func(*checkJob) bool) {
		for entry, err := range k.parser.Entries(list) {
			if k.list == input.Stdin { // which cannot also be a file in it
				entry.Claims = slices.DeleteFunc(entry.Claims, isOfStdin)
			}
			if !yield(&checkJob{listCheck: k, Entry: entry, listErr: err}) {
				return
			}
		}
	}
}

// reportLine reports a line's verdict, unless the line turns out to say nothing of a file.
func (k *listCheck) reportLine(entry sumlist.Entry, v *check.Verdict) {
	switch {
	case v == nil:
		k.reportMalformed(entry.Line)
	case v.OK:
		k.report(v)
	case entry.MayBeComment && v.NotFound():
	case v.Missing() && v.Spelling == sumlist.Short && !v.Tagged:
		// Prose such as "add more" can be read as a short value and a name.
		k.reportMalformed(entry.Line)
	case k.isListsOwn(v.Name): // no list can hold its own checksum
	default:
		k.report(v)
		if v.Err == nil && v.NearMiss != "" {
			k.fail(fileError(v.Name, errors.New(v.NearMiss)))
		}
	}
}

// reportUnlisted fails for each file in the tree that no list has named.
func (s *summer) reportUnlisted(listed *check.Listed) {
	for _, own := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := own.Stat(); err == nil {
			listed.Excuse(info)
		}
	}
	var files, links int64
	for name, err := range listed.Unlisted() {
		switch {
		case s.ctx.Err() != nil:
			return
		case walk.IsNote(err):
			s.note(name, err)
		case errors.Is(err, check.ErrUncheckedLink):
			s.fail(fileError(name, err))
		case err != nil:
			s.failInTree(name, err)
		default:
			files++
			if s.tree.IsLink(name) {
				links++
			}
			s.fail(errReported)
			s.printResult(&check.Verdict{Claim: sumlist.Claim{Name: name}, Err: errors.New("not listed")}, "NOT LISTED")
		}
	}
	what := "NOT listed"
	if links > 0 {
		what += " (" + plural(links, "is a link", "are links") + ", which --skip-links leaves out)"
	}
	s.warnOf(files, "file is", "files are", what)
}
