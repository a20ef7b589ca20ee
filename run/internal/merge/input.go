package merge

import (
	"bytes"
	"io"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/internal/readat"
	"github.com/crc32c/crc32c/run/internal/column"
	"github.com/crc32c/crc32c/run/internal/index"
)

// An Input is sorted records. Its readers check all that they hand out.
type Input struct {
	Keys, Values *column.Column
	Tombstones   column.Section // a bit for each record, or empty
	RequestSize  int            // the least read that suits its source

	// Index and SearchKeys, which is Keys as lookups read it, find where to cut the input.
	// The merge does not trust what they say.
	Index      *index.Index
	SearchKeys *column.Column

	// UnhashedKeys is set if the readers above hash what they read. It reads the bytes of
	// Keys for the plan, and checks only their CRCs.
	UnhashedKeys io.ReaderAt

	// Cancelled is records to treat as if the input did not have them.
	Cancelled Bitmap

	eraser   *Eraser        // set if the records only hide older ones, and are never written
	planKeys *column.Column // Keys, as the plan reads it
	longRead int            // see chooseLongRead
}

func (in *Input) isRemote() bool { return in.RequestSize > envelope.BlockSize }

func (in *Input) isHashed() bool { return in.UnhashedKeys != nil }

// readAhead returns how to read a section of the input, in a task that may stop at any point.
func (in *Input) readAhead(s *column.Section) column.ReadAhead {
	size := envelope.BlockSize
	if in.isRemote() && !isHeld(s) {
		size = in.longRead
	}
	return column.ReadAhead{Least: size, Most: size}
}

const (
	// hashedRead fills the lanes of SHA-256. The blocks of a shorter read are copied, to
	// wait for others.
	hashedRead = 16 * envelope.BlockSize

	// These bound a worker's buffers for one column of all inputs.
	mostLocalBuffers  = 4 << 20
	mostRemoteBuffers = 16 << 20
)

// chooseLongRead returns how much to read at once from one of that many inputs.
func (in *Input) chooseLongRead(inputs int) int {
	size, budget := envelope.BlockSize, mostLocalBuffers
	switch {
	case in.isRemote():
		size, budget = 2*in.RequestSize, mostRemoteBuffers
	case in.isHashed():
		size = hashedRead
	}
	for size > envelope.BlockSize && size*inputs > budget {
		size /= 2
	}
	return size
}

// prepareInputs decides how each input is read.
//
// A remote section that is no longer than the workers' buffers for it is fetched at once,
// and held. Each task would otherwise ask for its own few bytes, one request after another.
func (m *Merger) prepareInputs() error {
	var short []*column.Section
	for j := range m.inputs {
		in := &m.inputs[j]
		in.longRead = in.chooseLongRead(len(m.inputs))
		if !in.isRemote() {
			continue
		}
		longest := int64(len(m.workers)) * int64(in.longRead)
		for _, s := range []*column.Section{&in.Keys.Data, &in.Keys.Directory, &in.Values.Data, &in.Values.Directory, &in.Tombstones} {
			if s.Size > 0 && s.Size <= longest {
				short = append(short, s)
			}
		}
	}
	err := parallel.For(m.ctx, len(m.workers), len(short), func(_, i int) error { return hold(short[i]) })

	for j := range m.inputs {
		in := &m.inputs[j]
		in.planKeys = in.Keys
		switch data := in.Keys.Data; {
		case isHeld(&data):
			in.SearchKeys = in.Keys
		case in.isHashed():
			data.Reader = in.UnhashedKeys
			in.planKeys = in.Keys.Through(data, in.Keys.Directory)
		}
	}
	return err
}

// hold reads all of a section, which is read from memory from then on.
func hold(s *column.Section) error {
	content := make([]byte, s.Size)
	if _, err := readat.Full(s.Reader, content, 0); err != nil {
		return err
	}
	s.Reader = bytes.NewReader(content)
	return nil
}

// isHeld reports whether a section is in the merge's own memory.
func isHeld(s *column.Section) bool {
	_, held := s.Reader.(*bytes.Reader)
	return held
}
