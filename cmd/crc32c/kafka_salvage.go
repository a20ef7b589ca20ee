package main

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/logdir"
	"github.com/crc32c/crc32c/kafka"
)

// A segmentCopy is what a salvage has written. The zero value is none.
type segmentCopy struct {
	path string
	kafka.Report
}

func (k *kafkaCheck) prepareSalvage(paths []string) error {
	if k.salvageDir == "" || k.salvageDir == "-" {
		return errors.New("--salvage needs the name of a folder")
	}
	for _, path := range paths {
		if err := logdir.CanSalvage(path, k.salvageDir); err != nil {
			return fileError(path, err)
		}
	}
	k.hasOutput.Store(true)
	return nil
}

// salvageDamaged copies a damaged segment. The earlier segments that its lost aborts reach
// into come first, as its own copy is not safe to use without theirs.
func (k *kafkaCheck) salvageDamaged(r *kafka.FileReport) {
	err := r.CanSalvage()
	if err != nil {
		k.fail(fileError(r.Path, fmt.Errorf("not salvaged: %w", err)))
		return
	}
	for _, path := range r.AlsoSalvage {
		if !k.salvageEarlier(path) {
			k.fail(fileError(r.Path, fmt.Errorf("not salvaged, as that needs a copy of %s too", display(path))))
			return
		}
	}
	k.salvage(r)
}

// salvageEarlier copies a segment that may be intact, and reports whether it has a copy now.
func (k *kafkaCheck) salvageEarlier(path string) bool {
	if _, done := k.copies[path]; done {
		return true
	}
	k.progress.expect(input.Size(path))
	var r kafka.FileReport // the last is that on the segment itself
	err := k.options.CheckEach(k.ctx, logdir.FS(k.ctx), []string{path}, func(each kafka.FileReport) error {
		r = each
		return nil
	})
	if err := errors.Join(err, r.Err); err != nil {
		k.fail(fileError(path, err))
		return false
	}

	if !r.OK() { // it lies outside the paths that were named, or still ahead in them
		k.salvageDamaged(&r)
	} else {
		k.salvage(&r)
	}
	copied, done := k.copies[path]
	switch {
	case done && r.OK() && !k.json:
		k.print(prefixLines(path, describeCopy(&r, copied)))
	case done:
		k.printFile(&r)
	}
	return done
}

// salvage copies one segment, unless that has been done.
func (k *kafkaCheck) salvage(r *kafka.FileReport) {
	if _, done := k.copies[r.Path]; done {
		return
	}
	k.progress.expect(input.Size(r.Path))
	path, written, err := logdir.Salvage(k.ctx, k.options, r, k.salvageDir)
	switch {
	case err == nil:
		k.copies[r.Path] = segmentCopy{path, written}
	case errors.Is(err, kafka.ErrChanged):
		k.fail(fileError(r.Path, fmt.Errorf("not salvaged, as %w; stop the broker first", err)))
	case errors.Is(err, fs.ErrExist):
		k.fail(fmt.Errorf("%w; --salvage never overwrites", blame(r.Path, err)))
	default:
		k.fail(blame(r.Path, err))
	}
}
