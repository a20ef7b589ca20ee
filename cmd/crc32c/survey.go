package main

import (
	"iter"
	"time"
)

const (
	// Asking for the size of a file smaller than this takes a good share of the time that
	// reading it does. A survey that asked for each would fall behind the work.
	smallFile = 32 << 10

	// So among small files it asks for only one in this many.
	sampleEvery = 32
)

// survey adds the sizes of the jobs to the bar's total. It goes through them in the
// background, and only for work that lasts long enough to need a bar.
func survey[J any](p *progress, jobs iter.Seq[J], size func(J) int64) {
	if p.hidden.Load() {
		return
	}
	time.AfterFunc(tick/2, func() {
		p.surveys.Add(1)
		estimate, exact := estimateTotal(jobs, size, p.expect)
		p.surveys.Add(-1)
		if exact {
			return
		}
		var total int64
		for job := range jobs {
			total += size(job)
		}
		p.expect(total - estimate)
	})
}

// estimateTotal passes each job's size to expect as it goes, so that there is a total
// long before the last job is found. A job that it does not ask about counts as the
// average of the small ones that it did.
func estimateTotal[J any](jobs iter.Seq[J], size func(J) int64, expect func(n int64)) (total int64, exact bool) {
	var count, asked, askedSmall, smallBytes int64
	for job := range jobs {
		mostlySmall := askedSmall >= sampleEvery && total < count*smallFile
		var n int64
		if mostlySmall && count%sampleEvery != 0 {
			n = smallBytes / askedSmall
		} else {
			n = size(job)
			asked++
			if n < smallFile {
				askedSmall++
				smallBytes += n
			}
		}
		count++
		total += n
		expect(n)
	}
	return total, asked == count
}
