package kafka

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A broker's text files have no checksum. They fail here just where the broker's own
// readers refuse them, which is at a blank line or a byte-order mark too.

// partitionOffsets holds an offset by the name of each partition's folder.
type partitionOffsets map[string]int64

// A textFile is what reading one has found.
type textFile struct {
	entries int64
	offsets partitionOffsets // nil unless it is an intact list of them
	fault   *Damage
	err     error // the reader's
}

// readText reads one of the kinds of text file.
func readText(r io.Reader, kind Kind) textFile {
	lines := newLineReader(r)
	var file textFile
	var wrong error
	switch kind {
	case PartitionMetadata:
		file.entries = 1
		wrong = parsePartitionMetadata(lines)
	case LeaderEpochs:
		file.entries, wrong = parseList(lines, parseLeaderEpoch)
	default:
		file.offsets = partitionOffsets{}
		file.entries, wrong = parseList(lines, file.offsets.parseEntry)
	}

	switch err := lines.scanner.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		wrong = errors.New("is not text")
	case err != nil:
		return textFile{err: err}
	}
	if wrong != nil {
		d := faultAt(lines.start, fmt.Errorf("%w: line %d %w", ErrEntry, lines.number, wrong))
		return textFile{fault: &d}
	}
	return file
}

// parseList reads a line with the version 0, one with a count, and that many entries.
// The file is empty until the broker first writes it. The error completes "line 3 ...".
func parseList(lines *lineReader, parseEntry func(fields []string) error) (count int64, err error) {
	line, more := lines.next()
	if !more {
		return 0, nil
	}
	if version, ok := parseInt(line, 32); !ok || version != 0 {
		return 0, isNot("the version 0", line)
	}

	line, more = lines.next()
	if !more {
		return 0, nil
	}
	count, ok := parseInt(line, 32)
	if !ok || count < 0 {
		return 0, isNot("a count", line)
	}

	for range count {
		line, more = lines.next()
		switch {
		case !more:
			return 0, fmt.Errorf("is not there, although line 2 has the count %d", count)
		case isBlank(line):
			return 0, errBlankLine
		case !utf8.ValidString(line):
			return 0, errors.New("is not UTF-8")
		case strings.IndexFunc(line, isSpace) == 0:
			return 0, errors.New("starts with a space")
		}
		if err := parseEntry(strings.FieldsFunc(line, isSpace)); err != nil {
			return 0, err
		}
	}

	switch line, more := lines.next(); {
	case !more:
		return count, nil
	case isBlank(line):
		return 0, errBlankLine
	}
	return 0, fmt.Errorf("is not expected, as line 2 has the count %d", count)
}

var errBlankLine = errors.New("is blank, which Kafka refuses")

func isBlank(line string) bool { return strings.TrimFunc(line, isSpace) == "" }

// parseEntry adds the fields TOPIC PARTITION OFFSET to the offsets.
func (offsets partitionOffsets) parseEntry(fields []string) error {
	if len(fields) == 3 {
		partition, isPartition := parseInt(fields[1], 32)
		offset, isOffset := parseInt(fields[2], 64)
		if isPartition && isOffset {
			offsets[fields[0]+"-"+strconv.FormatInt(partition, 10)] = offset
			return nil
		}
	}
	return errors.New("is not a topic, a partition and an offset")
}

// parseLeaderEpoch checks the fields EPOCH OFFSET.
func parseLeaderEpoch(fields []string) error {
	if len(fields) == 2 {
		epoch, isEpoch := parseInt(fields[0], 32)
		offset, isOffset := parseInt(fields[1], 64)
		if isEpoch && isOffset && min(epoch, offset) >= 0 {
			return nil
		}
	}
	return errors.New("is not an epoch and an offset")
}

// parsePartitionMetadata reads the lines "version: 0" and "topic_id: ID". A broker
// accepts a later version, and ignores any further lines.
func parsePartitionMetadata(lines *lineReader) error {
	line, _ := lines.next()
	if version, ok := parseInt(valueOf("version", line), 32); !ok || version < 0 {
		return isNot(`"version: 0"`, line)
	}

	line, _ = lines.next()
	id, err := base64.RawURLEncoding.DecodeString(strings.TrimSuffix(valueOf("topic_id", line), "=="))
	if err != nil || len(id) != 16 || countZeros(id) == len(id) {
		return isNot(`"topic_id: " and the 22 characters of an ID`, line)
	}
	return nil
}

// valueOf returns the VALUE of a line "key: VALUE", or "" if it is another line.
func valueOf(key, line string) string {
	rest, found := strings.CutPrefix(line, key+":")
	if !found || strings.IndexFunc(rest, isSpace) != 0 {
		return ""
	}
	return strings.TrimLeftFunc(rest, isSpace)
}

// isNot returns the error for a line that should be what is wanted.
func isNot(wanted, line string) error {
	switch {
	case strings.HasPrefix(line, "\ufeff"):
		return fmt.Errorf("is not %s: it has a byte-order mark, which Kafka refuses", wanted)
	case line != strings.TrimFunc(line, isSpace):
		return fmt.Errorf("is not %s: it starts or ends with a space, which Kafka refuses", wanted)
	}
	return fmt.Errorf("is not %s", wanted)
}

func parseInt(text string, bits int) (n int64, ok bool) {
	n, err := strconv.ParseInt(text, 10, bits)
	return n, err == nil
}

// isSpace is Java's \s, within a line.
func isSpace(r rune) bool { return strings.ContainsRune(" \t\v\f", r) }

// A lineReader ends its lines as Java does: at "\n", "\r" or "\r\n".
type lineReader struct {
	scanner    *bufio.Scanner
	number     int64 // of the line that was last asked for
	start, end int64 // its positions
}

func newLineReader(r io.Reader) *lineReader {
	lines := &lineReader{scanner: bufio.NewScanner(r)}
	lines.scanner.Buffer(make([]byte, 1024), bufio.MaxScanTokenSize) // most of these files are tiny
	lines.scanner.Split(lines.split)
	return lines
}

func (r *lineReader) next() (line string, more bool) {
	r.number++
	r.start = r.end
	more = r.scanner.Scan()
	return r.scanner.Text(), more
}

func (r *lineReader) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	i := bytes.IndexAny(data, "\r\n")
	endsWithReturn := i >= 0 && len(data[i:]) == 1 && data[i] == '\r' // "\n" may follow
	incomplete := i < 0 || endsWithReturn
	switch {
	case len(data) == 0, incomplete && !atEOF:
		return 0, nil, nil
	case i < 0:
		i = len(data)
		advance = i
	case bytes.HasPrefix(data[i:], []byte("\r\n")):
		advance = i + 2
	default:
		advance = i + 1
	}
	r.end += int64(advance)
	return advance, data[:i], nil
}
