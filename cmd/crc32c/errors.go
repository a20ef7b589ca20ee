package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/envelope"
)

// errReported fails the command without a message, as one has been given.
var errReported = errors.New("failure already reported")

// fileError returns "name: cause", or nil if err is nil. It is the one way to name
// a file in a message.
func fileError(name string, err error) error {
	if err == nil {
		return nil
	}
	if name == input.Stdin {
		name = "standard input"
	}
	return fmt.Errorf("%s: %w", display(name), cause(err))
}

// blame is [fileError] for a call that has several files. It names the one that
// err itself holds, and otherwise the given one.
func blame(otherwise string, err error) error {
	if path, cause := splitError(err); path != "" {
		return fileError(path, cause)
	}
	return fileError(otherwise, err)
}

// withHint returns the cause of err, and then the hint in brackets unless that is empty.
func withHint(err error, hint string) error {
	if hint == "" {
		return err
	}
	return fmt.Errorf("%w (%s)", cause(err), hint)
}

// cause returns err without the name of its file, which may not be fit to print.
func cause(err error) error {
	_, cause := splitError(err)
	return cause
}

// splitError takes apart the two types of error that hold a file's name. One that
// is wrapped in more words is left whole, so that those are not lost.
func splitError(err error) (path string, cause error) {
	switch e := err.(type) { //nolint:errorlint // only the outermost error is meant
	case *fs.PathError:
		return e.Path, e.Err
	case *envelope.DamageError:
		unnamed := *e
		unnamed.Path = ""
		return e.Path, &unnamed
	}
	return "", err
}
