//go:build !purego

package multisha

import "encoding/binary"

// splitAlike appends to alike the jobs that can share the lanes, and the others to rest.
func splitAlike(jobs, alike, rest []Job) (_, _ []Job) {
	length := 0
	for _, job := range jobs {
		length = max(length, len(job.Message))
	}
	for _, job := range jobs {
		if len(job.Message) == length && length > 0 && length%chunkSize == 0 {
			alike = append(alike, job)
		} else {
			rest = append(rest, job)
		}
	}
	return alike, rest
}

// sumLanes does jobs whose messages have one length, a positive multiple of chunkSize.
func sumLanes(jobs []Job) {
	padding := pad(new([2 * chunkSize]byte), jobs[0].Message)
	var state [8][Lanes]uint32
	var messages, paddings [Lanes]*byte
	for lane := range Lanes {
		job := jobs[min(lane, len(jobs)-1)] // spare lanes repeat the last
		messages[lane] = &job.Message[0]
		paddings[lane] = &padding[0]
		for i, word := range initial {
			state[i][lane] = word
		}
	}
	compressLanes(&state, &messages, len(jobs[0].Message))
	compressLanes(&state, &paddings, len(padding))
	for lane, job := range jobs {
		for i := range state {
			binary.BigEndian.PutUint32(job.Digest[4*i:], state[i][lane])
		}
	}
}

// compressLanes feeds length bytes of each message into its lane of the state.
//
//go:noescape
func compressLanes(state *[8][Lanes]uint32, messages *[Lanes]*byte, length int)
