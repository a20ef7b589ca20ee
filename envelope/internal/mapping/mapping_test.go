package mapping

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
)

func openMapped(t *testing.T) *Source {
	t.Helper()
	name := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(name, []byte("data"), 0o600); err != nil {
		t.Fatal(err)
	}
	s, err := Open(name)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	if s.Data == nil && runtime.GOARCH == "wasm" {
		t.Skip("WebAssembly maps no files")
	}
	return s
}

func pinned(s *Source, work func() error) (err error) {
	pin, ok := s.Enter()
	if !ok {
		return s.Err()
	}
	defer pin.Leave(&err)
	return work()
}

func TestOtherPanicsPassThroughAPin(t *testing.T) {
	s := FromBytes(nil)
	defer func() {
		if cause := recover(); cause != "mine" || debug.SetPanicOnFault(false) || s.Close() != nil {
			t.Errorf("recovered %v, or the goroutine's setting was not restored", cause)
		}
	}()
	_ = pinned(s, func() error { panic("mine") })
}

func TestCloseWaitsForPinsInTheTableAndOutsideIt(t *testing.T) {
	for _, taken := range []uint64{0, lastID.Add(1)} {
		for i := range slots {
			slots[i].id.Store(taken)
		}
		s := openMapped(t)
		closed := make(chan error)
		err := pinned(s, func() error {
			go func() { closed <- s.Close() }()
			for s.Err() == nil {
				runtime.Gosched()
			}
			time.Sleep(10 * time.Millisecond) // for a Close that did not wait to show itself
			if string(s.Data) != "data" {
				return errors.New("wrong data")
			}
			return nil
		})
		if err := errors.Join(err, <-closed); err != nil {
			t.Error(err)
		}
		if err := s.Fill(make([]byte, 1), 0); !errors.Is(err, fs.ErrClosed) {
			t.Errorf("got %v, want fs.ErrClosed", err)
		}
	}
	for i := range slots {
		slots[i].id.Store(0)
	}
}
