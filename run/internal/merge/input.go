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

// An Input is sorted records. All its readers check the CRCs of what they hand out.
type Input struct {
	Keys, Values *column.Column
	Tombstones   column.Section // a bit for each record, or empty
	RequestSize  int            // the least read that suits its source

	// Index and SearchKeys find where to cut the input. SearchKeys is the same column as Keys,
	// read as a lookup does. Neither hashes, so the merge does not trust what they say.
	Index      *index.Index
	SearchKeys *column.Column

	// UnhashedKeys is set if Keys, Values and Tombstones hash what they read, for the input's
	// identity. It gives the plan the bytes of Keys without that cost.
	UnhashedKeys io.ReaderAt

	// Cancelled is records to treat as if the input did not have them.
	Cancelled Bitmap

	eraser   *Eraser        // set if the records only hide older ones, and are never written
	planKeys *column.Column // Keys itself, or Keys through UnhashedKeys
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

// planRead returns how much of the keys the plan reads at once. It does not hash them.
func (in *Input) planRead() int {
	if in.isRemote() {
		return in.longRead
	}
	return min(in.longRead, hashedRead/4)
}

// costlySections returns those of which each task would read a little, at a high price: a
// request to a store, or the hash of several blocks.
func (in *Input) costlySections() []*column.Section {
	switch {
	case in.isRemote():
		return []*column.Section{&in.Keys.Directory, &in.Values.Directory, &in.Tombstones, &in.Keys.Data, &in.Values.Data}
	case in.isHashed():
		return []*column.Section{&in.Keys.Directory, &in.Values.Directory, &in.Tombstones}
	}
	return nil
}

// prepareInputs decides how each input is read. A costly section that is no longer than one
// long read for each worker is read now, and held in memory.
func (m *Merger) prepareInputs() error {
	var short []*column.Section
	for j := range m.inputs {
		in := &m.inputs[j]
		in.longRead = in.chooseLongRead(len(m.inputs))
		for _, s := range in.costlySections() {
			if s.Size > 0 && s.Size <= int64(len(m.workers))*int64(in.longRead) {
				short = append(short, s)
			}
		}
	}
	err := parallel.For(m.ctx, len(m.workers), len(short), func(_, i int) error { return hold(short[i]) })
	if err != nil {
		return err
	}

	for j := range m.inputs {
		in := &m.inputs[j]
		in.planKeys = in.Keys
		switch data := in.Keys.Data; {
		case isHeld(&data): // one checked copy serves searches, the plan and Emit
			in.SearchKeys = in.Keys
		case in.isHashed():
			data.Reader = in.UnhashedKeys
			in.planKeys = in.Keys.Through(data, in.Keys.Directory)
		}
	}
	return nil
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
