package envelope

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/crc32c/crc32c/internal/testutil/fenced"
)

// vandalise changes, cuts and mends the source of v until done is set.
func vandalise(v victim, file []byte, rng *rand.Rand, done *atomic.Bool) {
	for !done.Load() {
		off := rng.Int64N(int64(len(file)))
		n := min(1+rng.Int64N(2*BlockSize)>>rng.IntN(16), int64(len(file))-off)
		switch kind := rng.IntN(16); {
		case kind == 0 && v.cut != nil:
			v.cut(off)
			n = int64(len(file)) - off
		case kind < 8:
			v.flip(file, off)
		case kind < 12:
			v.write(make([]byte, n), off)
		default:
			v.write(file[rng.Int64N(int64(len(file))-n+1):][:n], off)
		}
		runtime.Gosched()
		v.write(file[off:][:n], off)
		for range rng.IntN(20) {
			runtime.Gosched()
		}
	}
}

func TestEveryCallIsRightOrFailsWhileItsSourceChanges(t *testing.T) {
	data := random(1, 2*tileSize+5000)
	file := content{sections: [][]byte{data}}.seal(t)
	calls := map[string]func(v victim, p []byte, off int64) (got, want []byte, err error){
		"ReadAt": func(v victim, p []byte, off int64) ([]byte, []byte, error) {
			_, err := v.Section(0).ReadAt(p, off)
			return p, data[off:][:len(p)], err
		},
		"Read": func(v victim, p []byte, off int64) ([]byte, []byte, error) {
			numbers := make([]uint16, len(p)/2)
			err := Read(v.Section(0), numbers, off, binary.BigEndian)
			got, _ := binary.Append(nil, binary.BigEndian, numbers)
			return got, data[off:][:len(got)], err
		},
		"Pass": func(v victim, p []byte, off int64) ([]byte, []byte, error) {
			pass := v.NewPass(t.Context(), PassOptions{})
			_, err := pass.Section(0).ReadAt(p, off)
			if errFinish := pass.Finish(); !isOneOf(errFinish, nil, ErrDamaged, ErrFault) {
				err = errFinish
			}
			return p, data[off:][:len(p)], err
		},
		"Extract": func(v victim, _ []byte, _ int64) ([]byte, []byte, error) {
			var out bytes.Buffer
			err := v.Extract(t.Context(), &out)
			if !bytes.HasPrefix(data, out.Bytes()) {
				err = nil // even if it failed, what it wrote must be right
			}
			return out.Bytes(), data, err
		},
		"Open": func(v victim, _ []byte, _ int64) ([]byte, []byte, error) {
			r, err := NewReader(sourceOf{v}, v.Size())
			if err != nil {
				return nil, nil, err
			}
			return r.trailer.tail, v.trailer.tail, nil
		},
		"Repair": func(v victim, _ []byte, _ int64) ([]byte, []byte, error) {
			got, _, err := repairCopies(t, Identity{}, Copy{Reader: sourceOf{v}, Size: v.Size()})
			return got, file, err
		},
		"Salvage": func(v victim, _ []byte, _ int64) ([]byte, []byte, error) {
			var out bytes.Buffer
			salvaged, err := Salvage(t.Context(), &out, Copy{Reader: sourceOf{v}, Size: v.Size()}, PassOptions{})
			return withoutDoubtful(out.Bytes(), salvaged), withoutDoubtful(data, salvaged), err
		},
	}
	for name, open := range victims {
		t.Run(name, func(t *testing.T) {
			if name == "memory" && racing() {
				t.Skip("changing memory that is being read is a race, on purpose")
			}
			v := open(t, file)
			if name == "file" && v.cut != nil && v.source.Data != nil {
				v.cut(0)
				if fenced.MisplacesFault(&v.source.Data[tileSize]) {
					v.cut = nil // this emulator gives a bus error the wrong address
				}
				v.write(file, 0)
			}
			var done atomic.Bool
			inParallel(2, func(role int) {
				rng := rand.New(rand.NewPCG(1, uint64(role)))
				if role == 0 {
					vandalise(v, file, rng, &done)
					return
				}
				defer done.Store(true)
				for range scaled(2, 100) {
					for name, call := range calls {
						runtime.Gosched()
						n := randomLength(rng, len(data))
						got, want, err := call(v, make([]byte, n), int64(randomLength(rng, len(data)-n)))
						if err == nil && !bytes.Equal(got, want) {
							t.Errorf("%s gave wrong bytes", name)
						}
						if !isOneOf(err, nil, ErrDamaged, ErrFault, ErrForeign, ErrOtherContent) {
							t.Errorf("%s: %v", name, err)
						}
					}
				}
			})
			must(t, v.Verify(t.Context()))
		})
	}
}

// sourceOf reads the bytes of a victim as they are.
type sourceOf struct{ victim }

func (s sourceOf) ReadAt(p []byte, off int64) (int, error) {
	if s.source.Fill(p, off) != nil {
		return 0, io.EOF
	}
	return len(p), nil
}

func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
