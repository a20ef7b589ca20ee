package main

import (
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"syscall"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/filesum"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/walk"
)

// A fileJob is the work on one file, which [inOrder] can do beside that on others.
type fileJob interface {
	readsStdin() bool
	do()
}

// inOrder does the jobs in parallel, and reports them in order.
func inOrder[J fileJob](s *summer, jobs iter.Seq[J], report func(J)) error {
	work := func(j J) J {
		if !j.readsStdin() {
			j.do()
		}
		return j
	}
	finish := func(j J) {
		if j.readsStdin() { // in its turn, as it may be named twice
			j.do()
		}
		report(j)
	}
	return input.Each(s.ctx, s.options.Workers, jobs, work, finish)
}

func (s *summer) bytesIn(name string) int64 { return s.options.Within(input.Size(s.tree.Path(name))) }

// errOwnOutput is for the file that the list is being written to, which cannot hold its own checksum.
var errOwnOutput = errors.New("the command's own output")

// A sumJob is one file, on its way from a name to a checksum or an error.
type sumJob struct {
	*summer
	name   string
	inTree bool        // -r found it
	skip   fs.FileInfo // a file not to read, if any
	sum    filesum.Sum
	err    error
}

func (j *sumJob) readsStdin() bool { return j.name == input.Stdin }

func (j *sumJob) do() {
	if j.err == nil {
		j.sum, j.err = j.read()
	}
}

func (j *sumJob) read() (filesum.Sum, error) {
	f, err := input.Open(j.ctx, j.tree.Path(j.name), j.progress.add)
	if err != nil {
		return filesum.Sum{}, err
	}
	defer f.Close()
	if f.Type().IsDir() {
		return filesum.Sum{}, fmt.Errorf("%w; -r sums the files under it", syscall.EISDIR)
	}
	if j.skip != nil && f.Is(j.skip) {
		return filesum.Sum{}, errOwnOutput
	}
	sums, err := filesum.Read(j.ctx, f, j.options, j.method)
	if err != nil {
		return filesum.Sum{}, err
	}
	return sums[0], nil
}

func (s *summer) sumAll(args []string) error {
	jobs := s.files(args)
	survey(s.progress, jobs, func(j *sumJob) int64 { return s.bytesIn(j.name) })
	return inOrder(s, jobs, func(j *sumJob) {
		switch {
		case errors.Is(j.err, errOwnOutput):
		case walk.IsNote(j.err):
			s.note(j.name, j.err)
		case j.err != nil && j.inTree:
			s.failInTree(j.name, j.err)
		case j.err != nil:
			s.fail(fileError(j.name, j.err))
		default:
			s.printSum(j.name, j.sum)
		}
	})
}

func (s *summer) printSum(name string, sum filesum.Sum) {
	if s.json {
		s.printJSON(struct {
			jsonPath
			*jsonSum
		}{newJSONPath(name), newJSONSum(sum, s.options.Offset)})
		return
	}
	line := s.style.Line(name, sum.Value)
	if s.terminal { // where a name could do harm; a list needs its very bytes
		ending := len(line) - 1
		line = printable(line[:ending]) + line[ending:]
	}
	s.print(line)
}

// note says why -r passed over a link. That is no failure.
func (s *summer) note(name string, why error) {
	if s.verbosity != failuresOnly && s.verbosity != statusOnly {
		s.warn("%v", fileError(name, why))
	}
}

// failInTree fails for a name that -r found.
func (s *summer) failInTree(name string, err error) {
	if s.tree.IsLink(name) {
		err = withHint(err, "it is a link, which --skip-links leaves out")
	}
	s.fail(fileError(name, err))
}

// files yields the named files, and with -r those under the named folders.
func (s *summer) files(args []string) iter.Seq[*sumJob] {
	stdout, _ := os.Stdout.Stat()
	return func(yield func(*sumJob) bool) {
		for _, arg := range args {
			if !s.recursive || !walk.IsFolder(s.tree.Path(arg)) {
				if !yield(&sumJob{summer: s, name: arg}) {
					return
				}
				continue
			}
			for name, err := range s.tree.Files(arg) {
				if !yield(&sumJob{summer: s, name: name, inTree: true, skip: stdout, err: err}) {
					return
				}
			}
		}
	}
}

// A jsonSum is a checksum as --json prints it: in hex under its algorithm's name.
type jsonSum struct {
	CRC32C    string `json:"crc32c,omitempty"`
	CRC32     string `json:"crc32,omitempty"`
	CRC64NVME string `json:"crc64nvme,omitempty"`
	Base64    string `json:"base64"`
	Offset    int64  `json:"offset,omitempty"`
	Size      int64  `json:"size"`
	Parts     int64  `json:"parts,omitempty"`
	PartSize  int64  `json:"part_size,omitempty"`
}

func newJSONSum(sum filesum.Sum, offset int64) *jsonSum {
	var hex [crc.Count]string
	hex[sum.Algorithm] = sum.Hex()
	return &jsonSum{
		CRC32C:    hex[crc.CRC32C],
		CRC32:     hex[crc.CRC32],
		CRC64NVME: hex[crc.CRC64NVME],
		Base64:    sum.Base64(),
		Offset:    offset,
		Size:      sum.Size,
		Parts:     sum.Parts,
		PartSize:  sum.PartSize,
	}
}
