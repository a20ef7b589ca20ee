package run

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/crc32c/crc32c/envelope"
)

// sectionStart returns where a section lies in a run's file.
func sectionStart(r *Run, section int) (off int64) {
	for _, s := range r.sections[:section] {
		off += (s.Size + 63) &^ 63
	}
	return 64 + off
}

func flip(t *testing.T, path string, off int64) {
	f := must(os.OpenFile(path, os.O_RDWR, 0))
	var b [1]byte
	must(f.ReadAt(b[:], off))
	must(f.WriteAt([]byte{^b[0]}, off))
	check(t, f.Close())
}

// firstError returns the error that a run's iterator ends in.
func firstError(r *Run) error {
	for _, err := range r.All() {
		if err != nil {
			return err
		}
	}
	return nil
}

func TestDamageAfterAReadIsSeenByEveryLaterOne(t *testing.T) {
	for _, section := range []int{keysSection, valuesSection} {
		path, r := series(0, 1, 5000, widthOf(8)).file(t, quick)
		key := integer(3000)
		calls := map[string]func() error{
			"Get": func() error {
				_, _, err := r.Get(nil, key)
				return err
			},
			"At": func() error {
				_, err := r.At(nil, 3000)
				return err
			},
			"Seek": func() error {
				c := r.Cursor()
				c.Seek(key)
				return c.Err()
			},
			"All":      func() error { return firstError(r) },
			"Backward": func() error { return drain(Stack{r}, CursorOptions{Backward: true}) },
			"Verify":   func() error { return r.Verify(t.Context()) },
			"Merge": func() error {
				_, _, err := MergeBytes(t.Context(), nil, Stack{r}, MergeOptions{Output: quick})
				return err
			},
		}
		for _, call := range calls {
			check(t, call())
		}
		flip(t, path, sectionStart(r, section)+8*3000+7)
		for name, call := range calls {
			var damage *envelope.DamageError
			if err := call(); !errors.As(err, &damage) || damage.Path != path {
				t.Errorf("%s, with damage in section %d: %v", name, section, err)
			}
		}
	}
}

// spoilSoon makes one of the store's next requests find the file cut short, or overwritten in part.
func spoilSoon(rng *rand.Rand, store *objectStore) {
	moment := store.reads + 1 + rng.IntN(8)
	at := rng.IntN(len(store.file))
	store.before = func() {
		switch {
		case store.reads != moment:
		case rng.IntN(4) == 0:
			store.file = store.file[:at]
		default:
			copy(store.file[at:], noise[:1+rng.IntN(50000)])
		}
	}
}

func TestAnInputThatChangesGivesTheRightAnswerOrAnError(t *testing.T) {
	older := everything(scale(2000, 30000))
	keys := older.keys()
	newer := series(0, 1, 900, upTo(300))
	other := newer.run(t, Options{})
	merge := func(opts Options) func(*Run) error {
		want := overlay(older, newer).bytes(t, opts)
		return func(r *Run) error {
			got, _, err := MergeBytes(t.Context(), nil, Stack{r, other}, MergeOptions{Output: opts, Workers: 2})
			if err == nil && !bytes.Equal(got, want) {
				return errors.New("a wrong merge")
			}
			return err
		}
	}
	get := func(r *Run) error {
		for i := 0; i < len(keys); i += len(keys) / 20 {
			value, _, err := r.Get(nil, []byte(keys[i]))
			if err != nil {
				return err
			}
			if !bytes.Equal(value, older[keys[i]]) {
				return errors.New("a wrong value")
			}
		}
		return nil
	}
	verify := func(r *Run) error { return r.Verify(t.Context()) }
	uses := []func(*Run) error{merge(Options{}), merge(quick), get, verify}

	sound := older.bytes(t, Options{Filter: true})
	failures := 0
	for seed := range scale(12, 300) {
		store := &objectStore{file: bytes.Clone(sound)}
		r := store.open()
		spoilSoon(rand.New(rand.NewPCG(uint64(seed), 0)), store)
		err := uses[seed%len(uses)](r)
		if err == nil {
			continue
		}
		failures++
		if !errors.Is(err, envelope.ErrDamaged) && !errors.Is(err, envelope.ErrFault) {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
	if failures == 0 {
		t.Error("no change was met")
	}
}

func TestKeysOutOfOrderAreFoundWhereverTheyLie(t *testing.T) {
	rng := rand.New(rand.NewPCG(2, 2))
	for _, kind := range keyKinds {
		if testing.Short() && kind.name != "hash16" && kind.name != "paths" {
			continue
		}
		m, sound := model{}, model{}
		for id := range scale(3000, 36000) {
			m[kind.key(id)] = []byte{}
			sound[kind.key(3*id)] = []byte{}
		}
		keys := m.keys()
		last := len(keys) - 1
		other := sound.run(t, quick)
		p := partsOf(m.run(t, quick))
		intact := p.sections[keysSection]
		for try := range scale(4, 24) {
			// Overwrite key i with the one before, or with another, cut or padded to its length.
			anywhere, startOfBatch := 1+rng.IntN(last), min(2048<<rng.IntN(3), last)
			i := []int{anywhere, startOfBatch, last}[try%3]
			from := []int{i - 1, rng.IntN(len(keys)), max(i-2, 0), min(i+1, last)}[try%4]
			bad := (keys[from] + keys[i])[:len(keys[i])]
			beforeNext := i == last || bad < keys[i+1]
			if keys[i-1] < bad && beforeNext {
				continue
			}
			p.sections[keysSection] = bytes.Clone(intact)
			copy(p.sections[keysSection][len(strings.Join(keys[:i], "")):], bad)
			s := Stack{must(p.open())}
			if try%2 == 1 {
				s = append(s, other)
			}
			_, _, merged := MergeBytes(t.Context(), nil, s, MergeOptions{Output: quick, Workers: 1 + try%3})
			for name, err := range map[string]error{
				"merge":    merged,
				"forward":  drain(s, CursorOptions{}),
				"backward": drain(s, CursorOptions{Backward: true}),
				"verify":   s[0].Verify(t.Context()),
			} {
				if !errors.Is(err, ErrUnsorted) || !errors.Is(err, ErrMalformed) {
					t.Fatalf("%s, key %d from %d, %s: %v", kind.name, i, from, name, err)
				}
			}
		}
	}
}
