package detect_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/casebook/casebook/internal/alert/detect"
)

func Example() {
	detector, err := detect.Compile(detect.Config{})
	if err != nil {
		log.Fatal(err)
	}
	pasted := strings.NewReader("GET /item?id=1' OR '1'='1 from 203.0.113.9 returned 200")
	found, err := detector.Scan(context.Background(), pasted, pasted.Size(), "pasted", detect.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, g := range found.Groups {
		fmt.Println(g.Rule.Signal, "by", g.Actor, "succeeded at", g.Success)
	}
	// Output: sql_injection by 203.0.113.9 succeeded at pasted:1
}
