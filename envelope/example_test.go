package envelope_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/crc32c/crc32c/envelope"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	name := filepath.Join(dir, "greeting.env")

	w, err := envelope.Create(name, envelope.Options{})
	if err != nil {
		panic(err)
	}
	defer w.Close()
	_, _ = fmt.Fprintln(w, "hello, world") // Seal reports any error
	receipt, err := w.Seal()
	if err != nil {
		panic(err)
	}
	fmt.Println(receipt.Size, receipt.Identity)

	r, err := envelope.Open(name)
	if err != nil {
		panic(err)
	}
	defer r.Close()
	if err := r.Extract(context.Background(), os.Stdout); err != nil {
		panic(err)
	}
	// Output:
	// 208 3c2d02d0050245fed5c841b2de199fcc397e46e45f2247066aac1a1ce6839b37
	// hello, world
}

func ExampleWriter_Reserve() {
	w := envelope.NewWriter(nil, envelope.Options{Kind: "words"})
	section, err := w.Reserve(12)
	if err != nil {
		panic(err)
	}
	var workers sync.WaitGroup
	workers.Add(1)
	go func() {
		defer workers.Done()
		_, _ = section.WriteAt([]byte("world"), 7)
	}()
	workers.Add(1)
	go func() {
		defer workers.Done()
		_, _ = section.WriteAt([]byte("hello, "), 0)
	}()
	workers.Wait()
	if _, err := w.Seal(); err != nil {
		panic(err)
	}

	r, err := envelope.FromBytes(w.Bytes())
	if err != nil {
		panic(err)
	}
	p := make([]byte, 9)
	if _, err := r.Section(0).ReadAt(p, 3); err != nil {
		panic(err)
	}
	fmt.Printf("%s: %s\n", r.Kind(), p)
	// Output: words: lo, world
}

func ExampleRead() {
	w := envelope.NewWriter(nil, envelope.Options{})
	_ = binary.Write(w, binary.BigEndian, []float32{0.5, 1.5, 2.5})
	if _, err := w.Seal(); err != nil {
		panic(err)
	}

	r, err := envelope.FromBytes(w.Bytes())
	if err != nil {
		panic(err)
	}
	numbers := make([]float32, 2)
	if err := envelope.Read(r.Section(0), numbers, 4, binary.BigEndian); err != nil {
		panic(err)
	}
	fmt.Println(numbers)
	// Output: [1.5 2.5]
}

func ExampleDamageError() {
	w := envelope.NewWriter(nil, envelope.Options{})
	_, _ = fmt.Fprint(w, "123456789")
	if _, err := w.Seal(); err != nil {
		panic(err)
	}
	w.Bytes()[70] ^= 1 << 3

	r, err := envelope.FromBytes(w.Bytes())
	if err != nil {
		panic(err)
	}
	fmt.Println(r.Verify(context.Background()))
	// Output: damaged envelope: bad block 0 of section 0 at byte 64 (stored CRC e3069283, computed db57ac46); a flip of bit 3 in byte 70 would explain it
}

func ExamplePass() {
	w := envelope.NewWriter(nil, envelope.Options{})
	_, _ = fmt.Fprint(w, "hello, world")
	if _, err := w.Seal(); err != nil {
		panic(err)
	}

	r, err := envelope.FromBytes(w.Bytes())
	if err != nil {
		panic(err)
	}
	pass := r.NewPass(context.Background(), envelope.PassOptions{})
	p := make([]byte, 5)
	if _, err := pass.Section(0).ReadAt(p, 7); err != nil {
		panic(err)
	}
	if err := pass.Finish(); err != nil { // now r.Identity() vouches for p
		panic(err)
	}
	fmt.Printf("%s\n", p)
	// Output: world
}

func ExampleRepair() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)

	w := envelope.NewWriter(nil, envelope.Options{})
	_, _ = fmt.Fprint(w, "123456789")
	if _, err := w.Seal(); err != nil {
		panic(err)
	}
	overwritten := bytes.Replace(w.Bytes(), []byte("456"), []byte("???"), 1)
	cutShort := w.Bytes()[:100]

	repaired, err := envelope.Repair(context.Background(), filepath.Join(dir, "fixed.env"), []envelope.Copy{
		{Reader: bytes.NewReader(overwritten), Size: int64(len(overwritten))},
		{Reader: bytes.NewReader(cutShort), Size: int64(len(cutShort))}, // or {Name: "a file"}
	}, envelope.RepairOptions{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%+v\n", repaired.Mends)
	// Output: [{Part:section 0 Offset:64 Length:9 Copy:1 Bit:-1}]
}
