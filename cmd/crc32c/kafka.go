package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/logdir"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/walk"
	"github.com/crc32c/crc32c/kafka"
)

// A kafkaCheck is one run of "crc32c kafka".
type kafkaCheck struct {
	*console
	options     kafka.Options
	quiet, json bool
	salvageDir  string

	named  map[string]bool        // the arguments, as the reports spell them
	copies map[string]segmentCopy // by the path of the segment
	totals kafkaTotals
}

func kafkaCommand(c *console) *cobra.Command {
	var jobs jobCount
	k := kafkaCheck{console: c, named: map[string]bool{}, copies: map[string]segmentCopy{}}
	cmd := &cobra.Command{
		Use:   "kafka PATH...",
		Short: "Check a Kafka broker's files, and salvage what is good",
		Long: `Check Kafka log segments against their CRCs, their names, their neighbours and
the recovery point, and say which bytes and offsets are lost. In a folder, check
the indexes, snapshots, checkpoints and text files too. The broker may be
running. For -, read a segment from standard input. No file that is read is ever
changed.

A healthy replica is the best cure for a damaged segment. Without one, stop the
broker cleanly and use --salvage, which copies the good batches. Keep the old
files. Put every copy in its segment's place, delete that segment's .index,
.timeindex and .txnindex, and check again with --allow-gaps. Until then, do not
kill the broker or delete an index of a damaged segment: Kafka would cut the log
at the first bad batch.`,
		Example: `  crc32c kafka orders-0/00000000000000000000.log
  crc32c kafka --quiet /var/lib/kafka/data
  crc32c kafka --json /var/lib/kafka/data | jq 'select(.ok | not)'
  crc32c kafka --salvage /var/tmp/saved /var/lib/kafka/data/orders-0`,
		Args: operands(1, noMost),
	}
	jobs.addFlag(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&k.quiet, "quiet", false, "print only failures and gaps")
	flags.BoolVar(&k.json, "json", false, "print one JSON object per file")
	flags.BoolVar(&k.options.AllDamage, "all", false, fmt.Sprintf("list all lost stretches of a file, not only %d", kafka.MaxDamage))
	flags.BoolVar(&k.options.AllowGaps, "allow-gaps", false, "only note a gap between segments, as after a salvage")
	flags.StringVar(&k.salvageDir, "salvage", "", "write each damaged segment's good batches to `DIR`/partition/segment")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		first := slices.Index(paths, input.Stdin)
		if slices.Contains(paths[first+1:], input.Stdin) {
			return errors.New("standard input is named twice")
		}
		if cmd.Flags().Changed("salvage") {
			if err := k.prepareSalvage(paths); err != nil {
				return err
			}
		}
		k.options.Workers = input.Workers(jobs.workers())
		k.options.Progress = c.progress.add
		return k.run(paths)
	}
	return cmd
}

func (k *kafkaCheck) run(paths []string) error {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = logdir.Name(path)
		k.named[names[i]] = true
	}
	survey(k.progress, logdir.Counted(paths), input.Size)
	err := k.options.CheckEach(k.ctx, logdir.FS(k.ctx), names, func(r kafka.FileReport) error {
		k.report(&r)
		return nil
	})
	if err != nil {
		return err
	}

	checkedFolder := k.totals.files > 0 && slices.ContainsFunc(paths, walk.IsFolder)
	worthSaying := !k.quiet || k.totals.failed > 0
	if checkedFolder && worthSaying && !k.json {
		k.totals.salvaged = int64(len(k.copies))
		k.print(k.totals.String() + "\n")
	}
	return nil
}

// report deals with the verdict on one file.
func (k *kafkaCheck) report(r *kafka.FileReport) {
	if r.Skipped != nil {
		k.warn("%v", fileError(r.Path, r.Skipped))
		return
	}
	k.totals.add(r)
	k.fail(fileError(r.Path, r.Err))
	if r.Failed() {
		k.fail(errReported)
	}
	if k.salvageDir != "" && r.Kind == kafka.Segment && len(r.Damage) > 0 {
		k.salvageDamaged(r)
	}

	alwaysListed := r.Kind.HoldsBatches() || k.named[r.Path]
	switch {
	case !r.OK(), alwaysListed && !k.quiet:
		k.printFile(r)
	case r.Gap.Len() > 0 && k.json:
		k.printFile(r)
	case r.Gap.Len() > 0:
		k.print(prefixLines(r.Path, describeGap(r)))
	}
}

func (k *kafkaCheck) printFile(r *kafka.FileReport) {
	switch {
	case k.json:
		k.printJSON(newJSONKafkaFile(r, k.copies[r.Path].path))
	case r.Err == nil:
		k.print(describeFile(r, k.copies[r.Path]))
	}
}
