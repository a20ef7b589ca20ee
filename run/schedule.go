package run

import (
	"fmt"
	"slices"

	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/run/internal/merge"
)

// A Schedule says which records of a stack its merge leaves out: what Lucene and table
// formats call a deletion vector. It takes one bit a record, never changes, and suits
// only runs with the same content as those that it was made for.
//
// With a schedule the newest record no longer wins. Whatever is not cancelled stays.
type Schedule struct {
	runs      []envelope.Receipt
	cancelled []merge.Bitmap // nil for a run of which nothing is
}

// NewSchedule cancels records by their ordinals. It takes one list for each run, in which
// they must rise. Of the records for one key, all but one must be cancelled, or the merge
// fails with [ErrSchedule].
func NewSchedule(inputs Stack, cancel ...[]int64) (*Schedule, error) {
	if len(cancel) != len(inputs) {
		return nil, fmt.Errorf("%w: %d lists of ordinals for %d runs", ErrSchedule, len(cancel), len(inputs))
	}
	s := &Schedule{make([]envelope.Receipt, len(inputs)), make([]merge.Bitmap, len(inputs))}
	for j, r := range inputs {
		s.runs[j] = r.receipt()
		if len(cancel[j]) > 0 {
			s.cancelled[j] = merge.NewBitmap(r.count)
		}
		least := int64(0)
		for _, i := range cancel[j] {
			if i < least || i >= r.count {
				return nil, fmt.Errorf("%w: ordinal %d is out of order, or outside a run of %d", ErrSchedule, i, r.count)
			}
			s.cancelled[j].Add(i)
			least = i + 1
		}
	}
	return s, nil
}

func (s *Schedule) suits(inputs Stack) bool {
	return slices.EqualFunc(s.runs, inputs, func(want envelope.Receipt, r *Run) bool { return want == r.receipt() })
}
