package kafka_test

import (
	"bytes"
	"fmt"
	"log"
	"os"

	"github.com/crc32c/crc32c/kafka"
)

func ExampleStamp() {
	segment, err := os.ReadFile("testdata/kcat-none.log")
	if err != nil {
		log.Fatal(err)
	}
	batch := segment[:125]
	batch = bytes.Replace(batch, []byte("key"), []byte("KEY"), 1)
	fmt.Println(kafka.Verify(batch))

	if err := kafka.Stamp(batch); err != nil {
		log.Fatal(err)
	}
	fmt.Println(kafka.Verify(batch))
	// Output:
	// CRC mismatch
	// <nil>
}

func ExampleScanner() {
	file, err := os.Open("testdata/kcat-zstd.log")
	if err != nil {
		log.Fatal(err)
	}
	defer file.Close()

	s := kafka.NewScanner(file)
	for s.Scan() {
		b := s.Batch()
		fmt.Println("offsets", b.Offset, "to", b.LastOffset, "error:", b.Err)
	}
	fmt.Println("ends at byte", s.Position(), "error:", s.Err())
	// Output:
	// offsets 0 to 0 error: <nil>
	// offsets 1 to 20 error: <nil>
	// offsets 21 to 24 error: <nil>
	// ends at byte 444 error: <nil>
}

func ExampleCheck() {
	segment, err := os.ReadFile("testdata/kcat-none.log")
	if err != nil {
		log.Fatal(err)
	}
	torn := segment[:len(segment)-20]

	report, err := kafka.Check(bytes.NewReader(torn))
	if err != nil {
		log.Fatal(err)
	}
	for _, d := range report.Damage {
		fmt.Printf("%v at byte %d; good up to offset %d\n", d.Err, d.Position, d.LastGoodOffset)
	}
	// Output: partial batch at byte 1466; good up to offset 20
}
