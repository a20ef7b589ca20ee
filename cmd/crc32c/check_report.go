package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/check"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/sumlist"
)

// report counts and prints a verdict.
func (k *listCheck) report(v *check.Verdict) {
	if k.listed != nil && v.Name != input.Stdin {
		k.listed.Add(v.Name)
	}
	switch {
	case v.OK:
		k.intact++
		if k.verbosity != failuresOnly {
			k.printResult(v, "OK")
		}
	case v.Err == nil:
		k.mismatched++
		k.fail(errReported)
		k.printResult(v, "FAILED")
	case k.ignoreMissing && v.Missing():
		k.missing++
		if k.whyMissing == "" && v.NearMiss != "" {
			k.whyMissing = display(v.Name) + ": " + v.NearMiss
		}
	case errors.Is(v.Err, check.ErrNoCRC):
		k.withoutCRC++
		k.fail(k.unlessStatus(fileError(v.Name, v.Err)))
		k.printResult(v, "NO CRC")
	default:
		k.unreadable++
		k.fail(fileError(v.Name, withHint(v.Err, v.NearMiss)))
		k.printResult(v, "FAILED open or read")
	}
}

func (k *listCheck) reportMalformed(line int64) {
	k.malformed++
	k.firstMalformed = cmp.Or(k.firstMalformed, line)
	if k.verbosity == everyWarning {
		k.warn("%v", fileError(k.list, fmt.Errorf("line %d: improperly formatted checksum line", line)))
	}
}

// mismatch shows both values, in the spelling of the expected one.
func (s *summer) mismatch(v *check.Verdict) error {
	if v.NearMiss != "" && v.Got.Parts != v.Want.Parts {
		return errors.New(v.NearMiss)
	}
	style := sumlist.Style{Base64: s.style.Base64 || v.Spelling == sumlist.Base64}
	text := fmt.Sprintf("checksum is %s, expected %s", style.Value(v.Got.Value), style.Value(v.Want))
	if v.Spelling == sumlist.Decimal {
		text += fmt.Sprintf(" (%s in decimal)", v.Text)
	}
	switch {
	case v.NearMiss != "":
		text += "; " + v.NearMiss
	case v.Spelling == sumlist.Short:
		text += fmt.Sprintf("; %q is not a %s in full, and may have been cut short", v.Text, v.Want.Algorithm.Tag())
	}
	return errors.New(text)
}

// A jsonResult is a verdict as --json prints it.
type jsonResult struct {
	jsonPath
	OK       bool   `json:"ok"`
	Expected string `json:"expected,omitempty"`
	*jsonSum
	NearMiss string `json:"near_miss,omitempty"`
	Error    string `json:"error,omitempty"`
}

func (s *summer) printResult(v *check.Verdict, result string) {
	switch {
	case s.verbosity == statusOnly:
	case s.json:
		line := jsonResult{jsonPath: newJSONPath(v.Name), OK: v.OK, NearMiss: v.NearMiss}
		if len(v.Values) > 0 {
			line.Expected = v.Want.Hex()
		}
		if v.Err != nil {
			line.Error = cause(v.Err).Error()
		} else {
			line.jsonSum = newJSONSum(v.Got, v.Offset)
		}
		s.printJSON(line)
	default:
		s.print(resultName(v.Name) + ": " + result + "\n")
	}
}

// resultName escapes a name's line endings as sha256sum does, and quotes a name
// that would still not be plain text.
func resultName(name string) string {
	if printable(name) == name {
		return display(name)
	}
	if mark, escaped := sumlist.Escape(name); printable(escaped) == escaped {
		return mark + escaped
	}
	return display(name)
}

// summarize ends a list's report with its counts of failures.
func (k *listCheck) summarize() {
	if k.malformed > 0 && k.strict {
		k.fail(errReported)
	}
	first := fmt.Sprintf("(first at line %d of %s)", k.firstMalformed, display(k.list))
	k.warnOf(k.malformed, "line is", "lines are", "improperly formatted "+first)
	k.warnOf(k.withoutCRC, "listed file has", "listed files have", "no CRC")
	k.warnOf(k.unreadable, "listed file", "listed files", "could not be read")
	k.warnOf(k.mismatched, "computed checksum", "computed checksums", "did NOT match")
}

func (s *summer) warnOf(n int64, one, many, what string) {
	if n > 0 && s.verbosity != statusOnly && s.ctx.Err() == nil {
		s.warn("WARNING: %s %s", plural(n, one, many), what)
	}
}

// unlessStatus returns err, which --status leaves unsaid.
func (s *summer) unlessStatus(err error) error {
	if s.verbosity == statusOnly {
		return errReported
	}
	return err
}
