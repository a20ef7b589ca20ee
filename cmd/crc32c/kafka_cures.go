package main

import (
	"errors"
	"path"

	"github.com/crc32c/crc32c/kafka"
)

// kafkaCures says what to do about each kind of file that holds no records. The comments
// name the code in Kafka that makes each cure safe.
var kafkaCures = map[kafka.Kind]string{
	// LogLoader recovers a segment only if its .index is missing, and then rebuilds all three.
	kafka.OffsetIndex:      "stop the broker and delete this index, and Kafka rebuilds it",
	kafka.TimeIndex:        "stop the broker and delete this index and the segment's .index, and Kafka rebuilds both",
	kafka.TransactionIndex: "if the segment passes, stop the broker and delete this index and the segment's .index, and Kafka rebuilds both",

	// After a clean stop, UnifiedLog.rebuildProducerState replays nothing if it finds no
	// snapshot at all, and so forgets open transactions.
	kafka.ProducerSnapshot: "leave it in place: Kafka discards a damaged snapshot, and replays the log instead",

	// LogSegment.recover takes the epochs from the batches.
	kafka.LeaderEpochs: "once the partition's segments pass, stop the broker and delete this file " +
		"and every .index beside it, and Kafka rebuilds them",

	// In KRaft mode a partition without a topic ID is a stray, which the broker sets aside or deletes.
	kafka.PartitionMetadata: "stop the broker and copy this file from another partition or replica of the same topic; " +
		"without it, Kafka drops the partition",

	// CheckpointFile makes an empty file in place of a missing one.
	kafka.RecoveryPoints: "no partition was held to its recovery point; once all segments pass, " +
		"stop the broker and delete this file, and Kafka writes a new one",
	kafka.HighWatermarks: "stop the broker and delete this file, and Kafka learns the high watermarks again",
	kafka.LogStartOffsets: "stop the broker and delete this file, and Kafka starts each log at its first segment; " +
		"then repeat any recent kafka-delete-records.sh",
	kafka.CleanerOffsets: "stop the broker and delete this file, and the cleaner starts over",
}

// cureSuffix returns "; " and what to do about some damage, or "" if that is the usual
// for a segment: a replica, or else a salvage.
func cureSuffix(r *kafka.FileReport, d kafka.Damage) string {
	const fetchAfresh = "; if the quorum is healthy without this node, stop it and move the folder " +
		"__cluster_metadata-0 away, and it fetches the log afresh"
	switch {
	case errors.Is(d.Err, kafka.ErrMetadataGap), errors.Is(d.Err, kafka.ErrMetadataStart):
		return fetchAfresh
	case r.Kind == kafka.Checkpoint && path.Base(r.Path) == "bootstrap.checkpoint":
		return "; copy this file from another node of the cluster"
	case r.Kind == kafka.Checkpoint:
		return fetchAfresh
	case errors.Is(d.Err, kafka.ErrGap) && len(r.LostAborts) > 0:
		return "; use a replica that has them, or else --salvage, as abort markers are lost too"
	case errors.Is(d.Err, kafka.ErrGap):
		return "; use a replica that has them, or accept the loss with --allow-gaps"
	case r.Kind == kafka.Segment:
		return ""
	}
	return "; " + kafkaCures[r.Kind]
}
