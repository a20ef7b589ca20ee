package kafka_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"github.com/crc32c/crc32c/kafka"
)

func ExampleOptions_Salvage() {
	segment, err := os.ReadFile("testdata/kcat-none.log")
	if err != nil {
		log.Fatal(err)
	}
	clear(segment[200:300]) // within the second batch

	// For a real broker, use os.DirFS("/var/lib/kafka/data").
	broker := fstest.MapFS{"orders-0/00000000000000000000.log": {Data: segment}}

	ctx := context.Background()
	reports, err := kafka.CheckFS(ctx, broker, "orders-0")
	if err != nil {
		log.Fatal(err)
	}
	for _, r := range reports {
		if r.Err != nil {
			log.Fatal(r.Err)
		}
		if !r.Failed() || r.Kind != kafka.Segment {
			continue
		}
		for _, d := range r.Damage {
			fmt.Println("lost", d.Length, "bytes, and offsets", d.Lost.Start, "to", d.Lost.End-1)
		}
		var good bytes.Buffer
		saved, err := kafka.Options{}.Salvage(ctx, &good, &r)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("saved", saved.Records, "records")
	}
	// Output:
	// lost 1341 bytes, and offsets 1 to 20
	// saved 5 records
}
