package envelope

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/crc32c/crc32c/bench/internal/proc"
	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/envelope"
)

// repairCommandRow repairs a file that has a flipped bit, a quarter of it zeroed and
// no tail, from its identity and a second copy that also has the flipped bit.
func repairCommandRow(g *report.Group, s setup) error {
	if runtime.GOOS != "linux" {
		g.Skip("the row is reset with GNU sync")
		return nil
	}
	sealed, err := os.ReadFile(s.Path("in.env"))
	if err != nil {
		return err
	}
	original, err := envelope.FromBytes(sealed)
	if err != nil {
		return err
	}
	identity := original.Identity().String()
	n := s.size.bytes
	sealed[n/8] ^= 1
	if err := proc.WriteSynced(s.Path("copy.env"), sealed); err != nil {
		return err
	}
	clear(sealed[n/2:][:n/4])
	if err := proc.WriteSynced(s.Path("damaged.env"), sealed[:n]); err != nil {
		return err
	}
	row := s.writing("crc32c repair of "+s.size.String()+", from two damaged copies",
		"repair", "--identity", identity, "--force", "-o", "out", "damaged.env", "copy.env")
	row.Peer = "crc32c seal"
	row.Bytes = int64(n)
	row.Theirs = s.Job(s.command, "seal", "--force", "-o", "out", "in")
	if n < 1<<30 {
		g.Compare(row.On(report.OneCore))
		g.Compare(row.On(report.TwoEach))
	} else {
		g.Compare(row.On(report.TwoEach))
	}
	return nil
}

// searchRows list the damage of envelopes in which nothing but one end is right.
func searchRows(g *report.Group) error {
	const n = 256 << 20
	data := randomBytes(n)
	sealed, err := seal(nil, data, true, n)
	if err != nil {
		return err
	}
	for _, filling := range []struct {
		name  string
		bytes []byte
	}{{"random bytes", data[1:]}, {"zeros", make([]byte, n)}} {
		copy(sealed[64:], filling.bytes)
		for _, damage := range []struct {
			job  string
			file []byte
		}{{"List the damage, with every block overwritten by ", sealed}, {"Search for a lost trailer through ", sealed[:n]}} {
			g.On(report.OneCore, func() error {
				start := time.Now()
				damaged := envelope.Copy{Reader: bytes.NewReader(damage.file), Size: int64(len(damage.file))}
				list, err := envelope.ListDamage(context.Background(), damaged, envelope.PassOptions{})
				g.Limit(damage.job+filling.name, time.Since(start).Seconds()/(n/1e9), 1, "s/GB")
				return errors.Join(err, report.Equal(list.Count > 0, true))
			})
		}
	}
	return nil
}
