package main

import "github.com/crc32c/crc32c/kafka"

// A jsonKafkaFile has a jsonSegment if it is a segment or a checkpoint.
type jsonKafkaFile struct {
	jsonPath
	Kind  string `json:"kind"`
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
	*jsonSegment
	Entries *int64            `json:"entries,omitempty"`
	Damage  []jsonKafkaDamage `json:"damage,omitempty"`
}

type jsonSegment struct {
	Batches     int64        `json:"batches"`
	Records     int64        `json:"records"`
	BadBatches  int64        `json:"bad_batches"`
	Doubtful    int64        `json:"doubtful_batches,omitempty"`
	FirstOffset *int64       `json:"first_offset,omitempty"`
	LastOffset  *int64       `json:"last_offset,omitempty"`
	End         string       `json:"end,omitempty"`
	EndPosition int64        `json:"end_position"`
	Tail        int64        `json:"tail,omitempty"`
	Stretches   int64        `json:"stretches,omitempty"`
	LostBytes   int64        `json:"lost_bytes,omitempty"`
	LostOffsets int64        `json:"lost_offsets,omitempty"`
	Gap         *jsonOffsets `json:"gap,omitempty"`
	LostAborts  []jsonAbort  `json:"lost_aborts,omitempty"`
	Salvaged    string       `json:"salvaged,omitempty"`
}

type jsonAbort struct {
	Producer    int64 `json:"producer"`
	FirstOffset int64 `json:"first_offset"`
	LastOffset  int64 `json:"last_offset"`
}

type jsonKafkaDamage struct {
	Position         int64        `json:"position"`
	Length           int64        `json:"length"`
	PreviousPosition *int64       `json:"previous_position,omitempty"`
	LastGoodOffset   *int64       `json:"last_good_offset,omitempty"`
	NextGoodOffset   *int64       `json:"next_good_offset,omitempty"`
	Lost             *jsonOffsets `json:"lost,omitempty"`
	Cause            string       `json:"cause"`
}

// jsonOffsets includes both ends.
type jsonOffsets struct {
	First int64 `json:"first"`
	Last  int64 `json:"last"`
}

func newJSONKafkaFile(r *kafka.FileReport, salvagedTo string) jsonKafkaFile {
	f := jsonKafkaFile{jsonPath: newJSONPath(r.Path), Kind: r.Kind.String(), OK: r.OK()}
	switch {
	case r.Err != nil:
		f.Error = cause(r.Err).Error()
		f.jsonSegment = &jsonSegment{}
	case r.Kind.HoldsBatches():
		f.jsonSegment = newJSONSegment(r, salvagedTo)
	case r.OK():
		f.Entries = &r.Entries
	}
	for _, d := range r.Damage {
		f.Damage = append(f.Damage, jsonKafkaDamage{
			Position:         d.Position,
			Length:           d.Length,
			PreviousPosition: known(d.PreviousPosition),
			LastGoodOffset:   known(d.LastGoodOffset),
			NextGoodOffset:   known(d.NextGoodOffset),
			Lost:             newJSONOffsets(d.Lost),
			Cause:            describeDamage(r, d) + cureSuffix(r, d),
		})
	}
	return f
}

func newJSONSegment(r *kafka.FileReport, salvagedTo string) *jsonSegment {
	s := &jsonSegment{
		Batches:     r.Batches,
		Records:     r.Records,
		BadBatches:  r.BadBatches,
		Doubtful:    r.DoubtfulBatches,
		FirstOffset: known(r.FirstOffset),
		LastOffset:  known(r.LastOffset),
		End:         r.End.String(),
		EndPosition: r.EndPosition,
		Tail:        r.Tail,
		Stretches:   r.Stretches,
		LostBytes:   r.LostBytes,
		LostOffsets: r.LostOffsets,
		Gap:         newJSONOffsets(r.Gap),
		Salvaged:    salvagedTo,
	}
	for _, t := range r.LostAborts {
		s.LostAborts = append(s.LostAborts, jsonAbort(t))
	}
	return s
}

func newJSONOffsets(r kafka.Range) *jsonOffsets {
	if r.Len() == 0 {
		return nil
	}
	return &jsonOffsets{r.Start, r.End - 1}
}

// known turns package kafka's -1 into an absent field.
func known(n int64) *int64 {
	if n < 0 {
		return nil
	}
	return &n
}
