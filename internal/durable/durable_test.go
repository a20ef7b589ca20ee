package durable

// These tests use the real file system. Those of package envelope fail and crash a model of one.

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
)

// Each of these hides one more of the real system's operations.
type (
	noLinkUnnamed struct{ System }
	noUnnamed     struct{ System }
	noRenameNew   struct{ noUnnamed }
)

func (noLinkUnnamed) LinkUnnamed(Handle, string) error { return errors.ErrUnsupported }
func (noRenameNew) RenameNew(_, _ string) error        { return errors.ErrUnsupported }
func (noUnnamed) CreateUnnamed(string, fs.FileMode) (Handle, error) {
	return nil, errors.ErrUnsupported
}

func forEachSystem(t *testing.T, test func(t *testing.T, system System, name string)) {
	for _, system := range []System{OS, noLinkUnnamed{OS}, noUnnamed{OS}, noRenameNew{noUnnamed{OS}}} {
		t.Run(fmt.Sprintf("%T", system), func(t *testing.T) { test(t, system, filepath.Join(t.TempDir(), "file")) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, system System, name, content string, options Options) *File {
	t.Helper()
	f, err := Create(system, name, options)
	must(t, err)
	_, err = f.WriteAt([]byte(content), 0)
	must(t, err)
	return f
}

// checkOnly requires that the folder holds the named file and no other.
func checkOnly(t *testing.T, name, want string) {
	t.Helper()
	entries, errDir := os.ReadDir(filepath.Dir(name))
	got, err := os.ReadFile(name)
	must(t, errors.Join(errDir, err))
	if len(entries) != 1 || string(got) != want {
		t.Fatalf("the folder holds %v, and the file %q; want only %q", entries, got, want)
	}
}

func TestOnlyOneOfRacingWritersWins(t *testing.T) {
	forEachSystem(t, func(t *testing.T, system System, name string) {
		var files [4]*File
		for i := range files {
			files[i] = start(t, system, name, fmt.Sprint(i), Options{})
		}
		var writers sync.WaitGroup
		winners := make(chan int, len(files))
		for i, f := range files {
			writers.Add(1)
			go func() {
				defer writers.Done()
				if err := f.Publish(); err == nil {
					winners <- i
				} else if !errors.Is(err, fs.ErrExist) {
					t.Error(err)
				}
			}()
		}
		writers.Wait()
		if len(winners) != 1 {
			t.Fatalf("%d writers won", len(winners))
		}
		checkOnly(t, name, fmt.Sprint(<-winners))
	})
}

func TestAFileIsReplacedOnlyOnRequestAndStaysPrivate(t *testing.T) {
	forEachSystem(t, func(t *testing.T, system System, name string) {
		must(t, start(t, system, name, "old", Options{Perm: 0o600}).Publish())
		if _, err := Create(system, name, Options{}); !errors.Is(err, fs.ErrExist) {
			t.Fatalf("got %v, want fs.ErrExist", err)
		}
		must(t, start(t, system, name, "abandoned", Options{Replace: true}).Close())
		checkOnly(t, name, "old")
		must(t, start(t, system, name, "new", Options{Replace: true}).Publish())
		checkOnly(t, name, "new")

		info, err := os.Stat(name)
		must(t, err)
		if info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("the mode is %v", info.Mode())
		}
	})
}

func TestBadNamesAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"", dir, filepath.Join(dir, "missing", "file"), filepath.Join(dir, "missing") + "/"} {
		_, err := Create(OS, name, Options{Replace: true})
		var path *fs.PathError
		if !errors.As(err, &path) || path.Path != name {
			t.Errorf("%q: got %v, want an error with that name", name, err)
		}
	}
}
