package run

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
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
			"Get":    func() error { _, _, err := r.Get(nil, key); return err },
			"At":     func() error { _, err := r.At(nil, 3000); return err },
			"All":    func() error { return firstError(r) },
			"Seek":   func() error { c := (Stack{r}).Cursor(); c.Seek(key); return c.Err() },
			"Verify": func() error { return r.Verify(t.Context()) },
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
			if damage := new(*envelope.DamageError); !errors.As(call(), damage) || (*damage).Path != path {
				t.Errorf("%s, with damage in section %d: %v", name, section, call())
			}
		}
	}
}

// A shaky is a source that runs a function before each read.
type shaky struct {
	mu     sync.Mutex
	file   []byte
	before func()
	reads  int
	bytes  int
}

func (s *shaky) ReadAt(p []byte, off int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reads, s.bytes = s.reads+1, s.bytes+len(p); s.before != nil {
		s.before()
	}
	return bytes.NewReader(s.file).ReadAt(p, off)
}

func (s *shaky) open() *Run {
	return must(FromEnvelope(must(envelope.NewReader(s, int64(len(s.file))))))
}

func TestAnInputThatChangesGivesTheRightAnswerOrAnError(t *testing.T) {
	older, newer := everything(scale(2000, 30000)), series(0, 1, 900, upTo(300))
	sound, other, keys := older.bytes(t, Options{Filter: true}), newer.run(t, Options{}), older.keys()
	all := overlay(older, newer)
	want := [2][]byte{all.bytes(t, Options{}), all.bytes(t, quick)}
	failures := 0
	for seed := range scale(12, 300) {
		rng := rand.New(rand.NewPCG(uint64(seed), 0))
		source := &shaky{file: bytes.Clone(sound)}
		r, moment := source.open(), source.reads+rng.IntN(12)
		source.before = func() {
			if at := rng.IntN(len(sound)); source.reads == moment && rng.IntN(4) == 0 {
				source.file = source.file[:at]
			} else if source.reads == moment {
				copy(source.file[at:], noise[:1+rng.IntN(50000)])
			}
		}
		var err error
		switch seed % 4 {
		case 0, 1:
			var got []byte
			got, _, err = MergeBytes(t.Context(), nil, Stack{r, other}, MergeOptions{Output: Options{NoIdentity: seed%4 == 1}, Workers: 2})
			if err == nil && !bytes.Equal(got, want[seed%4]) {
				t.Fatalf("seed %d: a wrong merge", seed)
			}
		case 2:
			err = r.Verify(t.Context())
		case 3:
			for i := 0; i < len(keys) && err == nil; i += len(keys) / 20 {
				var value []byte
				if value, _, err = r.Get(nil, []byte(keys[i])); err == nil && !bytes.Equal(value, older[keys[i]]) {
					t.Fatalf("seed %d: a wrong value", seed)
				}
			}
		}
		if err != nil {
			if failures++; !errors.Is(err, envelope.ErrDamaged) && !errors.Is(err, envelope.ErrFault) {
				t.Fatalf("seed %d: %v", seed, err)
			}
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
			m[kind.key(id)], sound[kind.key(3*id)] = []byte{}, []byte{}
		}
		keys, p, other := m.keys(), partsOf(m.run(t, quick)), sound.run(t, quick)
		intact := p.sections[keysSection]
		for try := range scale(4, 24) {
			// Overwrite key i with the one before, or with another, cut or padded to its length.
			i := []int{1 + rng.IntN(len(keys)-1), min(2048<<rng.IntN(3), len(keys)-1), len(keys) - 1}[try%3]
			from := []int{i - 1, rng.IntN(len(keys)), max(i-2, 0), min(i+1, len(keys)-1)}[try%4]
			bad := (keys[from] + keys[i])[:len(keys[i])]
			if keys[i-1] < bad && (i+1 == len(keys) || bad < keys[i+1]) {
				continue
			}
			p.sections[keysSection] = bytes.Clone(intact)
			copy(p.sections[keysSection][len(strings.Join(keys[:i], "")):], bad)
			r := must(p.open())
			_, _, merged := MergeBytes(t.Context(), nil, Stack{r, other}[:1+try%2], MergeOptions{Output: quick, Workers: 1 + try%3})
			for _, err := range []error{merged, firstError(r), r.Verify(t.Context())} {
				if !errors.Is(err, ErrUnsorted) || !errors.Is(err, ErrMalformed) {
					t.Fatalf("%s, key %d from %d: %v", kind.name, i, from, err)
				}
			}
		}
	}
}
