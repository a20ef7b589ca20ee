package durable

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

func TestASpoolGivesBackAnyRangeInReadsOfAnySize(t *testing.T) {
	data := make([]byte, 5*spoolBlock+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	rng := rand.New(rand.NewPCG(1, 1))
	for _, memory := range []int{0, 1000, 3 * spoolBlock, len(data)} {
		s := Spool{Dir: t.TempDir(), Memory: memory}
		for rest := data; len(rest) > 0; {
			n, err := s.Write(rest[:min(len(rest), rng.IntN(2*spoolBlock)>>rng.IntN(8))])
			must(t, err)
			rest = rest[n:]
		}
		for range 20 {
			from := rng.IntN(len(data)) &^ (rng.IntN(2) * (spoolBlock - 1))
			to := from + rng.IntN(len(data)-from+1)
			var got bytes.Buffer
			_, err := io.CopyBuffer(struct{ io.Writer }{&got}, struct{ io.Reader }{s.Section(int64(from), int64(to))}, make([]byte, 1+rng.IntN(3*spoolBlock)))
			must(t, err)
			if !bytes.Equal(got.Bytes(), data[from:to]) {
				t.Fatalf("wrong bytes from %d to %d", from, to)
			}
		}
		if left, _ := os.ReadDir(s.Dir); len(left) > 0 && runtime.GOOS != "windows" {
			t.Errorf("the folder holds %v", left)
		}
		s.Close()
	}
}

func TestASpoolWhoseFileChangesFails(t *testing.T) {
	for want, spoil := range map[error]func(*os.File) error{
		errSpoolChanged:     func(f *os.File) error { _, err := f.WriteAt([]byte{1}, spoolBlock); return err },
		io.ErrUnexpectedEOF: func(f *os.File) error { return f.Truncate(spoolBlock) },
	} {
		s := Spool{Dir: t.TempDir()}
		_, err := s.Write(make([]byte, spoolBlock+5))
		must(t, errors.Join(err, spoil(s.file.handle.(*os.File))))
		if _, err := io.ReadAll(s.Section(0, s.Len())); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		s.Close()
	}
}

func TestTemporaryFilesFollowASymbolicLinkAsTheSystemDoes(t *testing.T) {
	dir := t.TempDir()
	must(t, errors.Join(os.MkdirAll(filepath.Join(dir, "real", "inner"), 0o700), os.Mkdir(filepath.Join(dir, "real", "sub"), 0o700)))
	if err := os.Symlink(filepath.Join("real", "inner"), filepath.Join(dir, "link")); err != nil || runtime.GOOS == "windows" || runtime.GOARCH == "wasm" {
		t.Skip("this system has no such links, or cleans every path: ", err)
	}
	name := dir + "/link/../sub/out"
	s := Spool{Dir: FolderOf(name)}
	defer s.Close()
	_, err := s.Write([]byte("data"))
	must(t, errors.Join(err, start(t, noUnnamed{OS}, name, "data", Options{}).Publish()))
	checkOnly(t, filepath.Join(dir, "real", "sub", "out"), "data")

	lost := Spool{Dir: filepath.Dir(name)}
	defer lost.Close()
	if _, err := lost.Write([]byte("data")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("in a missing folder: got %v", err)
	}
}
