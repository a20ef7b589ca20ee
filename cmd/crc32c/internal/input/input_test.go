package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReadEndsWellOnlyIfTheFileHeldThoseBytes(t *testing.T) {
	const content = "0123456789"
	write := func(text string, off int64) func(*os.File) error {
		return func(f *os.File) error {
			_, err := f.WriteAt([]byte(text), off)
			return err
		}
	}
	type test struct {
		change func(*os.File) error
		want   string
		err    error
	}
	tests := map[string]test{
		"left alone":          {change: func(*os.File) error { return nil }, want: content},
		"grown":               {change: write("ab", 10), want: content + "ab"},
		"cut ahead":           {change: func(f *os.File) error { return f.Truncate(5) }, err: ErrShrank},
		"cut behind":          {change: func(f *os.File) error { return f.Truncate(0) }, err: ErrShrank},
		"rewritten":           {change: write("abcdefghij", 0), err: ErrChanged},
		"rewritten and grown": {change: write("abcdefghijk", 0), err: ErrChanged},
	}
	if runtime.GOOS == "linux" {
		tests["removed"] = test{change: func(f *os.File) error { return os.Remove(f.Name()) }, want: content}
		tests["rewritten, with the time put back"] = test{err: ErrChanged, change: func(f *os.File) error {
			info, err := f.Stat()
			return errors.Join(err, write("a", 0)(f), os.Chtimes(f.Name(), time.Time{}, info.ModTime()))
		}}
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, age := range []time.Duration{0, 2 * fineTick} {
				file, err := os.Create(filepath.Join(t.TempDir(), "file"))
				must(t, err)
				defer file.Close()
				must(t, write(content, 0)(file))
				time.Sleep(age)

				var counted int64
				change := sync.OnceFunc(func() { must(t, test.change(file)) })
				f, err := Open(t.Context(), file.Name(), func(n int64) { counted += n; change() })
				must(t, err)
				defer f.Close()
				got, err := io.ReadAll(iotest.OneByteReader(f))
				wrongBytes := err == nil && string(got) != test.want
				if !errors.Is(err, test.err) || wrongBytes || counted != int64(len(got)) {
					t.Errorf("at the age of %v: got %q, %v, counted %d", age, got, err, counted)
				}
			}
		})
	}
}

func TestFilesThatAreMadeAnewForEachReadHaveNotChanged(t *testing.T) {
	for _, name := range []string{"/proc/self/stat", "/proc/sys/kernel/random/uuid", "/sys/devices/system/cpu/possible"} {
		f, err := Open(t.Context(), name, nil)
		if err != nil {
			t.Skip(err)
		}
		defer f.Close()
		if got, err := io.ReadAll(f); err != nil || !bytes.HasSuffix(got, []byte("\n")) {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestReadGivesUpOnAStalledPipe(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil || runtime.GOOS != "linux" {
		t.Skip("needs a pipe that can be opened by name")
	}
	defer r.Close()
	defer w.Close()
	ctx, cancel := context.WithCancel(t.Context())
	f, err := Open(ctx, fmt.Sprint("/dev/fd/", r.Fd()), nil)
	must(t, err)
	defer f.Close()
	time.AfterFunc(time.Millisecond, cancel)
	if _, err := io.Copy(new(strings.Builder), f); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
