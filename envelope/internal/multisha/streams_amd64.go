//go:build !purego

package multisha

import (
	"encoding/binary"
	"math"
)

// A streamState is the eight words of a hash, as the SHA instructions hold them.
type streamState [8]uint32

// place is where each word of a hash stands in a streamState.
var place = [8]int{3, 2, 7, 6, 1, 0, 5, 4}

// A stream is a job under way.
type stream struct {
	state streamState
	done  int // bytes of the padded message

	whole, total int                 // the bytes in the message's whole chunks, and with its padding
	last         [2 * chunkSize]byte // those after the whole chunks
}

// next returns the bytes that can be compressed in one call.
func (s *stream) next(message []byte) []byte {
	if s.done < s.whole {
		return message[s.done:s.whole]
	}
	return s.last[s.done-s.whole : s.total-s.whole]
}

// sumStreams does jobs with the SHA instructions, up to four side by side.
func sumStreams(jobs []Job) {
	var space [Lanes]stream
	streams := space[:len(jobs)]
	for i, job := range jobs {
		s := &streams[i]
		for j, word := range initial {
			s.state[place[j]] = word
		}
		s.whole = len(job.Message) &^ (chunkSize - 1)
		s.total = s.whole + len(pad(&s.last, job.Message))
	}
	for advance(streams, jobs) {
	}
	for i, job := range jobs {
		for j, at := range place {
			binary.BigEndian.PutUint32(job.Digest[4*j:], streams[i].state[at])
		}
	}
}

// advance takes the first four, two or one unfinished streams as far as they can go
// together. It reports whether there were any.
func advance(streams []stream, jobs []Job) bool {
	var unfinished [4]int
	n := 0
	for i := 0; i < len(streams) && n < len(unfinished); i++ {
		if streams[i].done < streams[i].total {
			unfinished[n] = i
			n++
		}
	}
	if n == 3 {
		n = 2
	}
	var states [4]*streamState
	var messages [4]*byte
	length := math.MaxInt
	for k, i := range unfinished[:n] {
		next := streams[i].next(jobs[i].Message)
		states[k] = &streams[i].state
		messages[k] = &next[0]
		length = min(length, len(next))
	}
	switch n {
	case 1:
		compress1(&states, &messages, length)
	case 2:
		compress2(&states, &messages, length)
	case 4:
		compress4(&states, &messages, length)
	}
	for _, i := range unfinished[:n] {
		streams[i].done += length
	}
	return n > 0
}

// These feed length bytes, a positive multiple of chunkSize, from each of the first
// one, two or four messages into its state.
//
//go:noescape
func compress1(states *[4]*streamState, messages *[4]*byte, length int)

//go:noescape
func compress2(states *[4]*streamState, messages *[4]*byte, length int)

//go:noescape
func compress4(states *[4]*streamState, messages *[4]*byte, length int)
