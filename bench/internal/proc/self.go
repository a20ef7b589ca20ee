package proc

import (
	"errors"
	"os"
	"runtime"
	"runtime/metrics"
	"time"
)

// WriteSynced writes a file, and leaves no dirty pages, whose writing would be charged to a row.
func WriteSynced(name string, data []byte) error {
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}

// PeakHeap returns the most MiB by which the heap, garbage included, grows during job.
func PeakHeap(job func() error) (float64, error) {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	heap := func() float64 {
		metrics.Read(sample)
		return float64(sample[0].Value.Uint64()) / (1 << 20)
	}
	runtime.GC()
	runtime.GC() // the second empties the pools
	before := heap()
	peak := 0.0
	done := make(chan error)
	go func() { done <- job() }()
	for tick := time.Tick(time.Millisecond); ; {
		select {
		case err := <-done:
			return max(peak, heap()) - before, err
		case <-tick:
			peak = max(peak, heap())
		}
	}
}
