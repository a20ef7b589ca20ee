package run

import (
	"bytes"
	"errors"
	"sync/atomic"
	"time"

	"github.com/crc32c/crc32c/bench/report"
	"github.com/crc32c/crc32c/bench/run/workload"
	"github.com/crc32c/crc32c/envelope"
	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/run"
)

// A slowObject stands in for a file in an object store, at 20 ms a request.
type slowObject struct {
	file     []byte
	requests atomic.Int64

	valuesEnd     int64        // where the run's values end, once it is open
	valueRequests atomic.Int64 // those for bytes before that
}

func (o *slowObject) ReadAt(p []byte, off int64) (int, error) {
	o.requests.Add(1)
	if off < o.valuesEnd {
		o.valueRequests.Add(1)
	}
	time.Sleep(20 * time.Millisecond)
	return bytes.NewReader(o.file).ReadAt(p, off)
}

// useObject opens the run in file as a slowObject, and returns that once use is done.
func useObject(file []byte, use func(*run.Run) error) (*slowObject, error) {
	o := &slowObject{file: file}
	e, err := envelope.NewReader(o, int64(len(file)))
	if err != nil {
		return nil, err
	}
	defer e.Close()
	r, err := run.FromEnvelope(e)
	if err != nil {
		return nil, err
	}
	o.valuesEnd = r.ValueBytes()
	return o, use(r)
}

// objectStoreReadRows count the requests of the first reads of a run.
func objectStoreReadRows(g *report.Group) error {
	table := workload.Stack{Keys: workload.Paths, Values: workload.Medium, Inputs: 1, Records: 110_000}.Generate()[0]
	w := run.NewWriter(nil, run.Options{Filter: true})
	if err := fill(w, table.Each); err != nil {
		return err
	}
	key := table.Keys.At(table.Len() / 3)

	one, errOne := useObject(w.Bytes(), func(r *run.Run) error { return mustHave(r, key) })
	many, errMany := useObject(w.Bytes(), func(r *run.Run) error {
		return parallel.For(ctx, 32, 32, func(_, _ int) error { return mustHave(r, key) })
	})
	keys, errKeys := useObject(w.Bytes(), func(r *run.Run) error {
		c := run.NewCursor(run.Stack{r}, run.CursorOptions{KeysOnly: true})
		defer c.Close()
		count := 0
		for c.Next() {
			count++
		}
		return errors.Join(c.Err(), report.Equal(count, table.Len()))
	})
	if err := errors.Join(errOne, errMany, errKeys); err != nil {
		return err
	}
	g.Limit("Requests to open 110,000 paths with a filter in an object store, and get one", float64(one.requests.Load()), 7, "")
	g.Limit("The same, with 32 first Gets at once", float64(many.requests.Load()), 72, "")
	g.Limit("Requests for values, by a cursor over the keys of the same", float64(keys.valueRequests.Load()), 0, "")
	return nil
}
