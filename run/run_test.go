package run

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/crc32c/crc32c/internal/parallel"
	"github.com/crc32c/crc32c/run/internal/filter"
)

func TestAWriterThatHasRefusedARecordSealsNothing(t *testing.T) {
	for key, want := range map[string]string{"b": "out of order", "a": "out of order", "": "out of order", strings.Repeat("c", MaxKey+1): "65536 bytes"} {
		dir := t.TempDir()
		w := must(Create(filepath.Join(dir, "out"), Options{}))
		check(t, w.Add([]byte("b"), nil))
		refused := w.AddTombstone([]byte(key))
		later := w.Add([]byte("d"), nil)
		_, sealed := w.Seal()
		repeated := errors.Is(later, refused) && errors.Is(sealed, refused)
		if !strings.Contains(fmt.Sprint(refused), want) || !repeated || len(must(os.ReadDir(dir))) > 0 {
			t.Errorf("%.9q: %v, then %v, then %v", key, refused, later, sealed)
		}
	}
}

func TestMetadataPastTheLimitIsRefusedAtOnce(t *testing.T) {
	if got := (model{}).run(t, Options{Metadata: noise[:MaxMetadata]}).Metadata(); !bytes.Equal(got, noise[:MaxMetadata]) {
		t.Errorf("%d bytes came back", len(got))
	}
	opts := Options{Metadata: noise[:MaxMetadata+1]}
	_, created := Create(filepath.Join(t.TempDir(), "out"), opts)
	_, _, merged := MergeBytes(t.Context(), nil, stackOf(t, quick, model{}), MergeOptions{Output: opts})
	for _, err := range []error{created, merged, NewWriter(nil, opts).Add(nil, nil)} {
		if !strings.Contains(fmt.Sprint(err), "bytes of metadata") {
			t.Errorf("got %v", err)
		}
	}
}

func TestAWriterSpoolsBesideAPathThatGoesThroughALink(t *testing.T) {
	dir := t.TempDir()
	check(t, os.MkdirAll(filepath.Join(dir, "real", "deep"), 0o777))
	check(t, os.Mkdir(filepath.Join(dir, "real", "sub"), 0o777))
	if err := os.Symlink(filepath.Join("real", "deep"), filepath.Join(dir, "link")); err != nil || runtime.GOOS == "windows" || runtime.GOARCH == "wasm" {
		t.Skip("links do not work so here")
	}
	m := model{}
	for id := range 3 * spoolMemory / 2 / 1000 {
		m[hashed(1000)(id)] = noise[:id%3]
	}
	m.write(t, must(Create(dir+"/link/../sub/out", quick)))
	if !bytes.Equal(must(os.ReadFile(filepath.Join(dir, "real", "sub", "out"))), m.bytes(t, quick)) {
		t.Error("the file differs from the run in memory")
	}
}

func TestRangesMayBeOpenAtEitherEnd(t *testing.T) {
	m := model{"": {}, "a": {1}, "ab": nil, "b": {2}}
	r := m.run(t, quick)
	m.yields(t, r.Range(nil, []byte("b")), []string{"", "a", "ab"})
	m.yields(t, r.Range([]byte("aa"), nil), []string{"ab", "b"})
	m.yields(t, Stack{r}.Range([]byte("aa"), nil), []string{"b"})
	m.yields(t, r.Range(nil, []byte{}), nil)
	m.yields(t, r.Range([]byte("b"), []byte("a")), nil)
	m.yields(t, Stack{}.All(), nil)
}

func TestTheLastValueOfALoopStaysValid(t *testing.T) {
	r := model{"a": []byte("first"), "b": []byte("last")}.run(t, quick)
	other := model{"a": []byte("the other")}.run(t, quick)
	for _, records := range []iter.Seq2[Record, error]{r.All(), Stack{other, r}.All()} {
		for _, want := range []string{"first", "last"} {
			var kept Record
			for kept = range records {
				if want == "first" {
					break
				}
			}
			for range 3 {
				check(t, firstError(other))
			}
			if string(kept.Value) != want {
				t.Errorf("got %q, want %q", kept.Value, want)
			}
		}
	}
}

func TestAWholeScanNeedsNoIndex(t *testing.T) {
	m := series(0, 1, 1000, widthOf(1))
	p := partsOf(m.run(t, quick))
	p.sections[indexSection] = nil
	r := must(p.open())
	m.yields(t, Stack{r}.All(), m.keys())
	m.yields(t, r.Range(nil, nil), m.keys())
}

func TestAKeyPrintsAndMarshalsAsHex(t *testing.T) {
	var key RecordKey
	check(t, key.UnmarshalText([]byte("00Ff")))
	if got := fmt.Sprint(key, " ", string(must(key.MarshalText()))); got != "00ff 00ff" || key.UnmarshalText([]byte("0")) == nil {
		t.Error(got)
	}
}

func TestAFilterLetsAboutOneAbsentKeyInAHundredThrough(t *testing.T) {
	for _, kind := range []keyKind{
		{"hash", hashed(16)},
		{"integer", func(id int) string { return string(integer(id)) }},
		{"text", func(id int) string { return fmt.Sprint("user/", id) }},
	} {
		count := scale(3000, 50000)
		m := model{}
		for id := range count {
			m[kind.key(2*id)] = []byte{}
		}
		r := m.run(t, filtered)
		passed := 0
		for id := range count {
			if must(r.mayHave(filter.NewProbe([]byte(kind.key(2*id + 1))))) {
				passed++
			}
		}
		if share := float64(passed) / float64(count); share < 0.005 || share > 0.017 {
			t.Errorf("%s: %.4f pass", kind.name, share)
		}
	}
}

func TestLookupsFromManyGoroutinesAreRightUntilClose(t *testing.T) {
	m := everything(scale(3000, 70000))
	_, r := m.file(t, filtered)
	keys := m.keys()
	err := parallel.For(t.Context(), 8, 8, func(_, g int) error {
		rng := rand.New(rand.NewPCG(uint64(g), 0))
		c := r.Cursor()
		defer c.Close()
		for range scale(100, 2000) {
			key := keys[rng.IntN(len(keys))]
			value, _, err := r.Get(nil, []byte(key))
			c.Seek([]byte(key))
			if err != nil || c.Err() != nil {
				return errors.Join(err, c.Err())
			}
			if !bytes.Equal(value, m[key]) || !bytes.Equal(c.Value(), m[key]) {
				t.Errorf("%q has the values %q and %q", key, value, c.Value())
			}
		}
		if g == 7 {
			return r.Close()
		}
		return nil
	})
	if err != nil && !errors.Is(err, fs.ErrClosed) {
		t.Error(err)
	}
}

func TestEveryCallFailsAfterClose(t *testing.T) {
	for _, m := range []model{{}, everything(50)} {
		r := m.run(t, filtered)
		c := r.Cursor()
		c.Next()
		_, _, _ = r.Get(nil, []byte("absent"))
		check(t, r.Envelope().Close())
		c.Seek(nil)
		_, _, got := r.Get(nil, []byte("absent"))
		_, _, searched := r.Search(nil)
		_, _, merged := MergeBytes(t.Context(), nil, Stack{r}, MergeOptions{Output: quick})
		for i, err := range []error{got, searched, merged, c.Err(), firstError(r), r.Verify(t.Context())} {
			if !errors.Is(err, fs.ErrClosed) {
				t.Errorf("%d records, call %d: %v", len(m), i, err)
			}
		}
	}
	c := Stack{}.Cursor()
	c.Close()
	if c.Next() || !errors.Is(c.Err(), fs.ErrClosed) {
		t.Errorf("a closed cursor: %v", c.Err())
	}
}

func TestARemoteRunIsReadInFewRequests(t *testing.T) {
	count := scale(40_000, 2_000_000)
	w := NewWriter(nil, quick)
	for id := range count {
		_ = w.Add(integer(id), noise[:24]) // Seal repeats the error
	}
	must(w.Seal())
	source := &objectStore{file: w.Bytes()}
	r := source.open()
	if _, found, err := r.Get(nil, integer(count/3)); !found || source.reads > 6 || source.bytes > 600_000 {
		t.Errorf("opening and one lookup: %v, %v, %d requests for %d bytes", found, err, source.reads, source.bytes)
	}
	for name, pass := range map[string]func() error{
		"All":    func() error { return firstError(r) },
		"Verify": func() error { return r.Verify(t.Context()) },
		"Merge": func() error {
			_, _, err := MergeBytes(t.Context(), nil, Stack{r}, MergeOptions{Workers: 1})
			return err
		},
	} {
		source.reads = 0
		check(t, pass())
		if source.reads > 16+len(source.file)>>20*5/4 { // a merge reads the keys twice
			t.Errorf("%s made %d requests for %d bytes", name, source.reads, len(source.file))
		}
	}
}

func TestOpenStackNamesTheFileThatFails(t *testing.T) {
	path, _ := everything(3).file(t, quick)
	s := must(OpenStack(path, path))
	check(t, s.Close())
	if _, err := OpenStack(path, path+".absent"); len(s) != 2 || !strings.Contains(fmt.Sprint(err), ".absent") {
		t.Error(err)
	}
}
