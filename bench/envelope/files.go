package envelope

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/envelope"
)

func fileRows(r *report.Report) {
	r.Table("Envelopes through the command")
	for _, s := range sizes {
		r.Group("envelope/command/seal/"+s.name, withCommand(s, sealCommandRow))
		r.Group("envelope/command/verify/"+s.name, withCommand(s, verifyCommandRows))
	}
	r.Table("Recovering an envelope")
	for _, s := range sizes[1:] {
		r.Group("envelope/recovery/repair/"+s.name, withCommand(s, repairCommandRow))
	}
	r.Group("envelope/recovery/search", searchRows)
	r.Table("Memory for an envelope of 10 GiB")
	r.Group("envelope/10GiB", func(g *report.Group) error {
		return proc.InScratch(func(scratch proc.Scratch) error { return largeRows(g, scratch) })
	})
}

// A setup is a folder with the command, a file "in" and its envelope "in.env".
type setup struct {
	proc.Scratch
	size    size
	data    []byte
	command string
}

func withCommand(s size, rows func(*report.Group, setup) error) func(*report.Group) error {
	return func(g *report.Group) error {
		return proc.InScratch(func(scratch proc.Scratch) error {
			data := randomBytes(s.bytes)
			command, err := scratch.Command()
			if err := errors.Join(err, proc.WriteSynced(scratch.Path("in"), data)); err != nil {
				return err
			}
			if _, err := scratch.Output(command, "seal", "-o", "in.env", "in"); err != nil {
				return err
			}
			return rows(g, setup{scratch, s, data, command})
		})
	}
}

// check returns an error unless the named file is an intact envelope of "in".
func (s setup) check(name string) error {
	sealed, err := os.ReadFile(s.Path(name))
	if err != nil {
		return err
	}
	return holds(sealed, s.data)
}

// writing returns a row whose side runs the command, which must seal "in" as "out".
func (s setup) writing(job string, args ...string) report.Row {
	ours := s.Job(append([]string{s.command}, args...)...)
	return report.Row{
		Job: job, Ours: ours,
		Check: func() error { return cmp.Or(ours(1), s.check("out")) },
		Reset: func() error { return errors.Join(os.RemoveAll(s.Path("out")), s.Job("sync", "-f", ".")(1)) },
	}
}

func sealCommandRow(g *report.Group, s setup) error {
	if runtime.GOOS != "linux" {
		g.Skip("the peer is GNU cp and sync")
		return nil
	}
	cp, sync := s.Job("cp", "--reflink=never", "in", "out"), s.Job("sync", "out")
	row := s.writing("crc32c seal, %v", "seal", "--force", "-o", "out", "in")
	row.Peer = "cp and sync"
	row.Theirs = report.Repeat(func() error { return errors.Join(cp(1), sync(1)) })
	s.size.compare(g, row)
	return nil
}

func verifyCommandRows(g *report.Group, s setup) error {
	for _, peer := range [][]string{{"sha256sum", "in"}, {"openssl", "dgst", "-sha256", "in"}} {
		if !proc.Installed(peer[0]) {
			g.Skip(peer[0] + " is not installed")
			continue
		}
		s.size.compare(g, report.Row{
			Job: "crc32c verify, %v", Peer: peer[0], Check: func() error { return s.check("in.env") },
			Ours: s.Job(s.command, "verify", "in.env"), Theirs: s.Job(peer...),
		})
	}
	return nil
}

// largeRows seals, verifies and unseals 10 GiB.
func largeRows(g *report.Group, scratch proc.Scratch) error {
	const (
		total         = 10 << 30
		heapLimit     = 32 + 48*total/envelope.BlockSize/float64(1<<20) // 48 bytes a block beyond 32 MiB
		residentLimit = 256
	)
	name := scratch.Path("large")
	data := randomBytes(100_000)
	sealing, err := proc.PeakHeap(func() error {
		w, err := envelope.Create(name, envelope.Options{})
		if err != nil {
			return err
		}
		for n := int64(0); n < total && err == nil; n += int64(len(data)) {
			_, err = w.Write(data)
		}
		_, err = w.Seal()
		return err
	})
	if err != nil {
		return err
	}
	g.Limit("Heap while sealing", sealing, heapLimit, "MiB")

	verifying, err := proc.PeakHeap(func() error {
		r, err := envelope.Open(name)
		if err != nil {
			return err
		}
		return errors.Join(r.Verify(context.Background()), r.Close())
	})
	g.Limit("Heap while verifying", verifying, heapLimit, "MiB")
	if err != nil {
		return err
	}

	if runtime.GOOS != "linux" || !proc.Installed("time") {
		g.Skip("resident memory needs GNU time")
		return nil
	}
	command, err := scratch.Command()
	if err != nil {
		return err
	}
	for _, verb := range []string{"verify", "unseal"} {
		resident, err := scratch.PeakMiB(command, verb, name)
		if err != nil {
			return err
		}
		g.Limit("Resident memory of crc32c "+verb+", mapped pages included", resident, residentLimit, "MiB")
	}
	return nil
}
