package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/lines"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/sumlist"
	"github.com/crc32c/crc32c/envelope"
)

// longestReceipt leaves room for any path, even with every byte escaped.
const longestReceipt = 256 << 10

// An identityFlag is the --identity flag. It is zero only if it was not given, so
// that a script's unset variable cannot turn the check off.
type identityFlag struct{ envelope.Identity }

func (f *identityFlag) Type() string { return "HEX" }

func (f *identityFlag) String() string {
	if f.IsZero() {
		return ""
	}
	return f.Identity.String()
}

func (f *identityFlag) Set(text string) error {
	if f.UnmarshalText([]byte(text)) != nil || f.IsZero() {
		return errors.New("want the 64 hexadecimal digits that start a receipt")
	}
	return nil
}

// printReceipt prints the identity and the name of a new envelope, if it has an identity.
func (c *console) printReceipt(name string, receipt envelope.Receipt) {
	if !receipt.Identity.IsZero() {
		c.print(formatReceipt(receipt.Identity, name) + "\n")
	}
}

func formatReceipt(identity envelope.Identity, name string) string {
	if undisplay(name) != name { // it would be read back as another
		name = "./" + name
	}
	return identity.String() + "  " + display(name)
}

// undisplay undoes display, even if blanks follow the quotes.
func undisplay(text string) string {
	quoted := strings.TrimRight(text, " \t")
	if name, err := strconv.Unquote(quoted); err == nil && display(name) == quoted {
		return name
	}
	return text
}

// parseReceipt undoes formatReceipt. It also takes one space or a tab between the two.
func parseReceipt(line []byte) (identity envelope.Identity, name string, err error) {
	end := bytes.IndexAny(line, " \t")
	if end < 0 || identity.UnmarshalText(line[:end]) != nil {
		return identity, "", errors.New("want an identity of 64 hexadecimal digits, two spaces and a name")
	}
	if bytes.ContainsRune(line, '\r') { // in a name it would have been escaped
		return identity, "", lines.ErrLoneCR
	}
	if name = strings.TrimPrefix(string(line[end+1:]), " "); name == "" {
		return identity, "", errors.New("no name follows the identity")
	}
	return identity, undisplay(name), nil
}

// verifyLists is verify -c.
func (v *verifier) verifyLists(lists []string) error {
	if len(lists) == 0 {
		lists = []string{input.Stdin}
	}
	return v.verifyAll(func(yield func(claim) bool) {
		for _, list := range lists {
			v.fail(fileError(list, v.readList(list, yield)))
			if v.ctx.Err() != nil {
				return
			}
		}
	})
}

// readList yields the claims of one list. It reports a bad line, and goes on.
func (v *verifier) readList(list string, yield func(claim) bool) error {
	in, err := input.Open(v.ctx, list, nil)
	if err != nil {
		return err
	}
	defer in.Close()
	text := lines.NewScanner(in, longestReceipt)
	found := false
	for text.Scan() {
		want, name, err := parseReceipt(text.Bytes())
		switch {
		case err != nil && !found: // and so perhaps no list at all, with a million such lines
			return fmt.Errorf("line %d: %w", text.Number(), err)
		case err != nil:
			v.fail(fileError(list, fmt.Errorf("line %d: %w", text.Number(), err)))
			continue
		}
		found = true
		if !yield(v.newClaim(listedFile(name), &want)) {
			return nil
		}
	}
	if text.Err() == nil && !found {
		return errors.New("lists no files")
	}
	return text.Err()
}

// listedFile returns the file that a name in a list stands for. Blanks at its end
// count only if there is such a file, as an editor may have added them.
func listedFile(name string) string {
	if trimmed := strings.TrimRight(name, " \t"); trimmed != name {
		if _, err := os.Lstat(name); err != nil {
			name = trimmed
		}
	}
	if name == input.Stdin {
		return "./" + name
	}
	return name
}

// listChecker returns the command that checks the named file, if it starts as a list
// of receipts or of checksums does, and otherwise "".
func listChecker(name string) string {
	in, err := input.Open(context.Background(), name, nil)
	if err != nil {
		return ""
	}
	defer in.Close()
	if text := lines.NewScanner(io.NewSectionReader(in, 0, longestReceipt), longestReceipt); text.Scan() {
		if _, _, err := parseReceipt(text.Bytes()); err == nil {
			return "crc32c verify -c"
		}
	}
	for first := range (sumlist.Parser{}).Entries(io.NewSectionReader(in, 0, longestReceipt)) {
		if len(first.Claims) == 0 {
			break
		}
		return "crc32c sum -c"
	}
	return ""
}
