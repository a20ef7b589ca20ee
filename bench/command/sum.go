// Package command holds the report's rows for "crc32c sum", "crc32c kafka" and
// package kafka. Commands are timed as whole processes, on cached files.
package command

import (
	"errors"
	"fmt"
	"hash"
	"hash/crc32"
	"hash/crc64"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
)

const (
	gib       = 1 << 30
	chunkSize = 1 << 20 // of the writes that make a large file
)

// Rows adds this package's rows to r.
func Rows(r *report.Report) {
	withCommand(r, "command/sum/1GiB", sumLarge)
	withCommand(r, "command/sum/20000x4KiB", sumMany)
	withCommand(r, "command/sum/tiny", sumTiny)
	withCommand(r, "command/check/100000", checkMany)
	withCommand(r, "command/check/1000000", checkMillion)
	kafkaRows(r)
}

// A bed is a group's scratch folder, with the command built in it.
type bed struct {
	*report.Group
	proc.Scratch
	crc32c string
}

func withCommand(r *report.Report, name string, body func(bed) error) {
	r.Group(name, func(g *report.Group) error {
		return proc.InScratch(func(s proc.Scratch) error {
			binary, err := s.Command()
			if err != nil {
				return err
			}
			return body(bed{g, s, binary})
		})
	})
}

// write creates a file, and syncs it so that no write-back runs beside the timing.
func (b bed) write(name string, fill func(io.Writer) error) error {
	file, err := os.Create(b.Path(name))
	if err != nil {
		return err
	}
	return errors.Join(fill(file), file.Sync(), file.Close())
}

func (b bed) limitMemory(args ...string) error {
	if !proc.Installed("time") {
		b.Skip("peak memory needs GNU time")
		return nil
	}
	peak, err := b.PeakMiB(append([]string{b.crc32c}, args...)...)
	if err == nil {
		b.Limit("peak memory", peak, 64, "MiB")
	}
	return err
}

// againstRhash has both programs sum the same arguments. rhash has one thread.
func (b bed) againstRhash(job string, bytes int64, args ...string) error {
	if !proc.Installed("rhash") {
		b.Skip("rhash is not installed")
		return nil
	}
	ours, theirs := append([]string{b.crc32c, "sum"}, args...), append([]string{"rhash", "--crc32c"}, args...)
	row := report.Row{
		Job: job, Peer: "rhash --crc32c", Bytes: bytes, Ours: b.Job(ours...), Theirs: b.Job(theirs...),
		Check: func() error {
			got, errOurs := b.Output(ours...)
			want, errTheirs := b.Output(theirs...)
			return errors.Join(errOurs, errTheirs, report.Equal(sortLines(got), sortLines(want)))
		},
	}
	b.Compare(row.On(report.OneCore))
	b.Compare(row.On(report.TwoCores))
	return b.limitMemory(ours[1:]...)
}

// sortLines is needed as rhash lists a folder in no set order.
func sortLines(text string) string { return strings.Join(slices.Sorted(strings.Lines(text)), "") }

func sumLarge(b bed) error {
	// Go's own, as the references.
	others := map[string]hash.Hash{"crc32": crc32.NewIEEE(), "crc64nvme": crc64.New(crc64.MakeTable(0x9a6c9329ac4bc9b5))}
	err := b.write("large", func(w io.Writer) error {
		w = io.MultiWriter(w, others["crc32"], others["crc64nvme"])
		random := rand.NewChaCha8([32]byte{})
		chunk := make([]byte, chunkSize)
		for range gib / chunkSize {
			_, _ = random.Read(chunk)
			if _, err := w.Write(chunk); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		ours := []string{b.crc32c, "sum", "-a", name, "large"}
		row := report.Row{
			Job: "sum -a " + name + " of a cached 1 GiB file", Peer: "sum -a crc32c", Bytes: gib,
			Ours: b.Job(ours...), Theirs: b.Job(b.crc32c, "sum", "large"),
			Check: func() error {
				got, err := b.Output(ours...)
				return errors.Join(err, report.Equal(got, fmt.Sprintf("%x  large\n", others[name].Sum(nil))))
			},
		}
		b.Compare(row.On(report.OneCore))
		b.Compare(row.On(report.TwoEach))
	}
	return b.againstRhash("sum of a cached 1 GiB file", gib, "large")
}

func sumMany(b bed) error {
	const files, size = 20_000, 4 << 10
	if err := os.Mkdir(b.Path("many"), 0o777); err != nil {
		return err
	}
	random := rand.NewChaCha8([32]byte{})
	content := make([]byte, size)
	for i := range files {
		_, _ = random.Read(content)
		if err := os.WriteFile(b.Path(fmt.Sprint("many/", i)), content, 0o666); err != nil {
			return err
		}
	}
	return b.againstRhash("sum -r of 20,000 cached files of 4 KiB", files*size, "-r", "many")
}

func sumTiny(b bed) error {
	if !proc.Installed("cksum") {
		b.Skip("cksum is not installed")
		return nil
	}
	b.Compare(report.Row{
		Job: "sum of a 9-byte file", Peer: "cksum", Cores: report.TwoCores,
		Ours: b.Job(b.crc32c, "sum", "tiny"), Theirs: b.Job("cksum", "tiny"),
		Check: func() error { // cksum's is another CRC, so ours is held to the published value
			errWrite := os.WriteFile(b.Path("tiny"), []byte("123456789"), 0o666)
			got, err := b.Output(b.crc32c, "sum", "tiny")
			return errors.Join(errWrite, err, report.Equal(got, "e3069283  tiny\n"))
		},
	})
	return nil
}
