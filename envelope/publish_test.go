package envelope

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"syscall"
	"testing"
)

const target = "folder/name"

// publish seals p as target. It is streamed in two parts if it is longer than a tile.
func publish(d *disk, p []byte, options Options) error {
	w, err := create(d, target, options)
	if err != nil {
		return err
	}
	defer w.Close()
	if _, err := w.Write(p); err != nil {
		return err
	}
	_, err = w.Seal()
	return err
}

// forEachScenario runs test on each kind of file system, with and without a file to
// replace. It passes a maker of such disks, and the old file, which is nil for none.
func forEachScenario(t *testing.T, test func(t *testing.T, newDisk func() *disk, old []byte)) {
	for name, abilities := range fileSystems {
		t.Run(name, func(t *testing.T) { test(t, func() *disk { return newDisk(abilities) }, nil) })
		t.Run(name+", replacing", func(t *testing.T) {
			old := []byte("old")
			test(t, func() *disk {
				d := newDisk(abilities)
				d.preload(target, old)
				return d
			}, old)
		})
	}
}

func sameFile(a, b []byte) bool { return bytes.Equal(a, b) && (a == nil) == (b == nil) }

// checkFolder requires that d holds want as target and nothing else, with nothing open.
func checkFolder(t *testing.T, d *disk, want []byte) {
	t.Helper()
	hasLeftovers := want == nil && len(d.names) > 0
	if d.open != 0 || hasLeftovers {
		t.Fatalf("%d files are open, and %d have names", d.open, len(d.names))
	}
	for name, f := range d.names {
		if name != target || !bytes.Equal(f.data, want) {
			t.Fatalf("%s holds %d bytes, want only %s with %d", name, len(f.data), target, len(want))
		}
	}
	if want != nil && len(d.names) == 0 {
		t.Fatal("the file is gone")
	}
}

func TestEachFailedOperationIsReportedAndLeavesAllOrNothing(t *testing.T) {
	// The first needs a block read back for its hash. The second is written in the background.
	for _, c := range []content{{sections: [][]byte{pattern(100)}}, {sections: [][]byte{pattern(tileSize + 1)}, noIdentity: true}} {
		whole := c.seal(t)
		forEachScenario(t, func(t *testing.T, newDisk func() *disk, old []byte) {
			commonest := old == nil && newDisk().abilities == withUnnamed
			if c.noIdentity && testing.Short() && !commonest {
				return
			}
			for injected, want := range map[error]error{syscall.ENOSPC: syscall.ENOSPC, errShort: io.ErrShortWrite} {
				for victim := 0; ; victim++ {
					d := newDisk()
					var ops []string
					d.before = func(op string) error {
						if op != "write" && errors.Is(injected, errShort) {
							return nil
						}
						if ops = append(ops, op); len(ops) == victim+1 {
							return injected
						}
						return nil
					}
					err := publish(d, c.sections[0], Options{NoIdentity: c.noIdentity, Replace: old != nil})
					if victim >= len(ops) {
						must(t, err)
						break
					}
					wantError(t, err, want)
					if errors.Is(err, ErrNotDurable) {
						checkFolder(t, d, whole)
					} else {
						checkFolder(t, d, old)
					}
					if op := ops[victim]; strings.HasPrefix(op, "sync") && slices.Contains(ops[victim+1:], op) {
						t.Fatalf("a failed sync was tried again: %q", ops)
					}
				}
			}
		})
	}
}

func TestACrashAtAnyStepLeavesTheOldStateOrTheWholeFile(t *testing.T) {
	data := pattern(BlockSize + 1)
	whole := content{sections: [][]byte{data}}.seal(t)
	forEachScenario(t, func(t *testing.T, newDisk func() *disk, old []byte) {
		d := newDisk()
		d.before = func(op string) error {
			for _, left := range d.afterCrash(target) {
				if !sameFile(left, old) && !sameFile(left, whole) {
					t.Errorf("a crash before %q can leave %d bytes", op, len(left))
				}
			}
			return nil
		}
		must(t, publish(d, data, Options{Replace: old != nil}))
		for _, left := range d.afterCrash(target) {
			if !sameFile(left, whole) {
				t.Errorf("a crash after Seal can leave %d bytes", len(left))
			}
		}
		checkFolder(t, d, whole)
	})
}

func TestAWriterThatIsOvertakenAtAnyStepLoses(t *testing.T) {
	rival := []byte("rival")
	for name, abilities := range fileSystems {
		t.Run(name, func(t *testing.T) {
			for step := 0; ; step++ {
				d := newDisk(abilities)
				ops := 0
				overtaken := false
				d.before = func(string) error {
					ops++
					if ops == step+1 && d.names[target] == nil {
						d.preload(target, rival)
						overtaken = true
					}
					return nil
				}
				err := publish(d, nil, Options{})
				if !overtaken {
					must(t, err)
					return
				}
				wantError(t, err, fs.ErrExist)
				checkFolder(t, d, rival)
			}
		})
	}
}

func TestWithNoSafeWayToNameAFileOnlyReplaceWorks(t *testing.T) {
	d := newDisk(abilities{})
	_, err := create(d, target, Options{}) // before any input is used up
	wantError(t, err, errors.ErrUnsupported)
	if !strings.Contains(err.Error(), "risk of replacing") {
		t.Error(err)
	}
	checkFolder(t, d, nil)
	must(t, publish(d, nil, Options{Replace: true}))
	checkFolder(t, d, content{}.seal(t))
}

func TestABlockThatReadsBackWronglyIsNotSealed(t *testing.T) {
	d := newDisk(abilities{renameNew: true})
	d.before = func(op string) error {
		for _, f := range d.names {
			if op == "read" {
				f.data[alignment]++
			}
		}
		return nil
	}
	wantError(t, publish(d, pattern(10), Options{}), ErrDamaged)
	checkFolder(t, d, nil)
}
