package runtext

import (
	"bytes"
	"io"
	"sync"
	"sync/atomic"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/extsort"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/lines"
)

// A parser is one worker of a build.
type parser struct {
	Format
	feed   *extsort.Feed
	block  []byte // lines that it has yet to parse, each with an LF
	record extsort.Record

	line    int64 // the number of the next one to parse, or of the one that failed
	records int64 // so far
}

// parseAll parses blocks of the source until there are no more.
func (p *parser) parseAll(s *source) error {
	for !s.stopped.Load() {
		errRead := s.fill(p)
		if err := p.parseBlock(); err != nil { // its lines come before any that could not be read
			return err
		}
		if errRead != nil {
			return errRead
		}
	}
	return nil
}

// parseBlock empties the block into the feed.
func (p *parser) parseBlock() error {
	block := p.block
	p.block = p.block[:0]
	for len(block) > 0 {
		end := bytes.IndexByte(block, '\n')
		if err := p.add(block[:end], &p.record); err != nil {
			return err
		}
		block = block[end+1:]
	}
	return nil
}

// add puts the next line into the feed, by way of r.
func (p *parser) add(line []byte, r *extsort.Record) error {
	found, err := p.parseLine(r, line)
	if err != nil {
		return lineError(p.line, err)
	}
	if found {
		r.Line = p.line
		if err := p.feed.Add(r); err != nil {
			return err
		}
		p.records++
	}
	p.line++
	return nil
}

// A source shares out the lines of a text among parsers, a block at a time.
type source struct {
	stopped atomic.Bool // the parsers are to finish with the blocks that they have

	mu         sync.Mutex
	text       *lines.Reader
	size       int64          // bytes handed out
	longRecord extsort.Record // for a line that is longer than a block
}

func newSource(text io.Reader) *source { return &source{text: lines.NewReader(text, maxLine)} }

// fill gives p its next block, which may be empty.
func (s *source) fill(p *parser) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.line = s.text.Number() + 1
	for len(p.block) < blockSize {
		if !s.text.Scan() {
			s.stopped.Store(true)
			return readError(s.text)
		}
		line := s.text.Bytes()
		s.size += int64(len(line)) + 1
		if len(line) > blockSize {
			return s.parseLongLine(p, line)
		}
		p.block = append(p.block, line...)
		p.block = append(p.block, '\n')
	}
	return nil
}

// parseLongLine parses the line while the source is locked, so that only one is in memory.
func (s *source) parseLongLine(p *parser, line []byte) error {
	if err := p.parseBlock(); err != nil {
		return err
	}
	if s.longRecord.Value == nil { // pages cost nothing until they are touched
		s.longRecord.Value = make([]byte, 0, MaxValue+1)
	}
	return p.add(line, &s.longRecord)
}
