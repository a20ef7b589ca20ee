package kafka

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A Kind is what one of a broker's files holds.
type Kind int

// The kinds of file. N is an offset of 20 digits.
const (
	Segment           Kind = iota // N.log, and any name that Kafka does not use
	Checkpoint                    // *.checkpoint: a snapshot of KRaft's metadata
	OffsetIndex                   // N.index
	TimeIndex                     // N.timeindex
	TransactionIndex              // N.txnindex
	ProducerSnapshot              // N.snapshot
	RecoveryPoints                // recovery-point-offset-checkpoint
	Other                         // a folder, or a file that has nothing to check
	HighWatermarks                // replication-offset-checkpoint
	LogStartOffsets               // log-start-offset-checkpoint
	CleanerOffsets                // cleaner-offset-checkpoint
	LeaderEpochs                  // leader-epoch-checkpoint
	PartitionMetadata             // partition.metadata
)

var kindNames = [...]string{
	Segment:           "segment",
	Checkpoint:        "checkpoint",
	OffsetIndex:       "offset index",
	TimeIndex:         "time index",
	TransactionIndex:  "transaction index",
	ProducerSnapshot:  "producer snapshot",
	RecoveryPoints:    "recovery points",
	Other:             "other",
	HighWatermarks:    "high watermarks",
	LogStartOffsets:   "log start offsets",
	CleanerOffsets:    "cleaner offsets",
	LeaderEpochs:      "leader epochs",
	PartitionMetadata: "partition metadata",
}

// String returns a name such as "segment" or "offset index".
func (k Kind) String() string {
	if k < 0 || int(k) >= len(kindNames) {
		k = Other
	}
	return kindNames[k]
}

// HoldsBatches reports whether k is [Segment] or [Checkpoint].
func (k Kind) HoldsBatches() bool { return k == Segment || k == Checkpoint }

func (k Kind) isIndex() bool { return OffsetIndex <= k && k <= TransactionIndex }

func (k Kind) isText() bool { return k == RecoveryPoints || k > Other }

var extensions = [...]string{
	Segment:          ".log",
	Checkpoint:       ".checkpoint",
	OffsetIndex:      ".index",
	TimeIndex:        ".timeindex",
	TransactionIndex: ".txnindex",
	ProducerSnapshot: ".snapshot",
}

const (
	recoveryPointsName = "recovery-point-offset-checkpoint"
	cleanerOffsetsName = "cleaner-offset-checkpoint"
	cleanShutdownName  = ".kafka_cleanshutdown"

	metadataPartition = "__cluster_metadata-0" // the folder of KRaft's log
)

// fixedNames are those of Kafka's files that have no offset in them.
var fixedNames = map[string]Kind{
	recoveryPointsName:              RecoveryPoints,
	"replication-offset-checkpoint": HighWatermarks,
	"log-start-offset-checkpoint":   LogStartOffsets,
	cleanerOffsetsName:              CleanerOffsets,
	"leader-epoch-checkpoint":       LeaderEpochs,
	"partition.metadata":            PartitionMetadata,

	"meta.properties": Other,
	"quorum-state":    Other,
	cleanShutdownName: Other,
	".lock":           Other,
	".checkpoint":     Other, // Kafka Streams' text file
}

// redpandaName matches the files of a Redpanda segment, such as 0-1-v1.log.
var redpandaName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+-\d+-v\d+\.`) })

// A fileName is what the last element of a path says about its file.
type fileName struct {
	kind     Kind
	loaded   bool // a broker reads it at its start, so it is checked when found in a folder
	redpanda bool

	stem   string // without the extension and ".swap"
	offset int64  // the N of the name; -1 if it has none, or is not loaded
	swap   bool   // the cleaner's output, which is about to replace some segments
}

// KindOf returns the kind of file that a slash-separated path names, and whether
// [Options.CheckEach] checks such a file when it finds one in a folder.
func KindOf(name string) (kind Kind, checked bool) {
	n := parseName(path.Base(name))
	return n.kind, n.loaded
}

func parseName(name string) fileName {
	if kind, fixed := fixedNames[name]; fixed {
		return fileName{kind: kind, loaded: kind != Other, offset: -1}
	}
	if strings.Contains(name, "-v") && redpandaName().MatchString(name) {
		return fileName{kind: Other, redpanda: true, offset: -1}
	}

	suffix := path.Ext(name)
	temporary := suffix == ".deleted" || suffix == ".cleaned" || suffix == ".part"
	n := fileName{offset: -1, swap: suffix == ".swap"}
	if n.swap || temporary {
		name = strings.TrimSuffix(name, suffix)
	}
	for kind, extension := range extensions {
		stem, found := strings.CutSuffix(name, extension)
		if !found {
			continue
		}
		n.kind = Kind(kind)
		n.stem = stem
		switch {
		case temporary:
		case n.kind == Checkpoint:
			n.loaded = true
		default:
			n.offset = parseOffset(stem)
			n.loaded = n.offset >= 0
		}
		break
	}
	return n
}

// parseOffset returns the number that 20 digits spell, or -1 for any other text.
func parseOffset(text string) int64 {
	if len(text) != 20 || strings.ContainsFunc(text, isNotDigit) {
		return -1
	}
	offset, _ := strconv.ParseInt(text, 10, 64) // the greatest offset, if it is too large
	return offset
}

func isNotDigit(r rune) bool { return r < '0' || r > '9' }

// sibling returns the name of the same segment's file of another kind.
func (n fileName) sibling(kind Kind) string {
	if n.swap {
		return n.stem + extensions[kind] + ".swap"
	}
	return n.stem + extensions[kind]
}
