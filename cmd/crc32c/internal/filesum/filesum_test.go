package filesum

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/crc"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
)

// reference works part by part, on all the bytes at once.
func reference(content []byte, o Options, m Method) Sum {
	content = content[o.Offset:]
	if o.Length != ToEnd {
		content = content[:o.Length]
	}
	a := m.Algorithm
	sum := Sum{Value: crc.Value{Algorithm: a, CRC: a.Update(0, content)}, Size: int64(len(content)), PartSize: m.PartSize}
	if m.PartSize > 0 {
		var crcs []byte
		for part := range slices.Chunk(content, int(m.PartSize)) {
			crcs = a.Append(crcs, a.Update(0, part))
		}
		if len(content) == 0 {
			crcs = make([]byte, a.Size())
		}
		sum.CRC = a.Update(0, crcs)
		sum.Parts = int64(len(crcs) / a.Size())
	}
	return sum
}

func read(t *testing.T, name string, o Options, progress func(int64), methods ...Method) ([]Sum, error) {
	f, err := input.Open(t.Context(), name, progress)
	must(t, err)
	defer f.Close()
	return Read(t.Context(), f, o, methods...)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// An extent is the bytes [start, end) of a file.
type extent struct{ start, end int }

// create makes a file of random bytes in each extent, and holes between.
func create(t *testing.T, size int, data ...extent) (name string, content []byte) {
	t.Helper()
	if size >= input.LargeSize && testing.Short() {
		t.Skip("needs a large file")
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "file"))
	must(t, err)
	content = make([]byte, size)
	for _, e := range data {
		p := content[e.start:e.end]
		_, _ = rand.NewChaCha8([32]byte{byte(e.end)}).Read(p)
		_, err = file.WriteAt(p, int64(e.start))
		must(t, err)
	}
	must(t, errors.Join(file.Truncate(int64(size)), file.Close()))
	return file.Name(), content
}

func TestEveryRangeAndMethodMatchesTheReference(t *testing.T) {
	const large = input.LargeSize + 3<<20 + 17
	for kind, layout := range map[string]struct {
		size int
		data []extent
	}{
		"empty":        {0, nil},
		"small":        {bufferSize + 17, []extent{{0, bufferSize + 17}}},
		"dense":        {large, []extent{{0, large}}},
		"hole":         {large, nil},
		"hole at ends": {large, []extent{{1 << 20, 1<<20 + 5}, {9<<20 - 1, 12 << 20}}},
		"hole within":  {large, []extent{{0, 100}, {large - 1, large}}},
	} {
		t.Run(kind, func(t *testing.T) {
			name, content := create(t, layout.size, layout.data...)
			size := int64(len(content))
			for _, r := range []struct{ offset, length int64 }{{0, ToEnd}, {size / 11, ToEnd}, {size / 13, size - size/7}, {size, ToEnd}} {
				for i, methods := range [][]Method{
					{{}},
					{{crc.CRC32, 1 << 20}},
					{{crc.CRC64NVME, 1000}},
					{{crc.CRC32C, size + 1}, {crc.CRC32C, 999}, {crc.CRC32, max(size, 1)}, {crc.CRC64NVME, 0}, {crc.CRC64NVME, 3<<20 + 1}},
				} {
					var counted atomic.Int64
					o := Options{Offset: r.offset, Length: r.length, Workers: 1 + i}
					got, err := read(t, name, o, func(n int64) { counted.Add(n) }, methods...)
					must(t, err)
					for j, m := range methods {
						if want := reference(content, o, m); got[j] != want || counted.Load() != want.Size {
							t.Errorf("range %v: got %+v, progress %d; want %+v", r, got[j], counted.Load(), want)
						}
					}
				}
			}
		})
	}
}

func TestRangePastTheEndIsAnError(t *testing.T) {
	name, _ := create(t, 10)
	for want, o := range map[string]Options{
		"offset 11 is past the end of the file, which has 10 bytes": {Offset: 11, Length: ToEnd},
		"passes the end of the file, which has 6 from offset 4":     {Offset: 4, Length: 7},
	} {
		if _, err := read(t, name, o, nil, Method{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAFileMayOnlyGrowWhileItIsRead(t *testing.T) {
	for kind, layout := range map[string]struct{ size, dataSize int }{
		"small":  {2 * bufferSize, 2 * bufferSize},
		"large":  {input.LargeSize, input.LargeSize},
		"sparse": {2 * input.LargeSize, 100},
	} {
		t.Run(kind, func(t *testing.T) {
			name, content := create(t, layout.size, extent{0, layout.dataSize})
			file, err := os.OpenFile(name, os.O_WRONLY, 0)
			must(t, err)
			defer file.Close()
			// The change comes after the first read, and one worker makes that of the first bytes.
			readWhile := func(size int, start string) ([]Sum, error) {
				change := sync.OnceFunc(func() {
					_, err := file.WriteAt([]byte(start), 0)
					must(t, errors.Join(err, file.Truncate(int64(size))))
				})
				return read(t, name, Options{Length: ToEnd, Workers: 1}, func(int64) { change() }, Method{})
			}
			content = append(content, 0, 0, 0)
			if got, err := readWhile(len(content), ""); err != nil || got[0] != reference(content, Options{Length: ToEnd}, Method{}) {
				t.Errorf("grown: got %+v, %v", got, err)
			}
			if _, err := readWhile(len(content), "same size"); !errors.Is(err, input.ErrChanged) {
				t.Errorf("rewritten: got %v", err)
			}
			if _, err := readWhile(len(content)+1, "larger"); !errors.Is(err, input.ErrChanged) {
				t.Errorf("rewritten and grown: got %v", err)
			}
			if _, err := readWhile(len(content), ""); !errors.Is(err, input.ErrShrank) {
				t.Errorf("shrunk: got %v", err)
			}
		})
	}
}

func TestFilesThatMisstateTheirSizeAreReadToTheirEnd(t *testing.T) {
	for _, name := range []string{"/proc/version", "/sys/devices/system/cpu/possible"} {
		content, err := os.ReadFile(name)
		if err != nil || runtime.GOOS != "linux" {
			t.Skip("needs Linux's /proc and /sys")
		}
		o := Options{Offset: 1, Length: ToEnd}
		if got, err := read(t, name, o, nil, Method{}); err != nil || got[0] != reference(content, o, Method{}) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}
