package main

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

const maxLeak = 600 // MiB

// A defect is how the service has been told to misbehave. It comes from a file
// of the form "KIND SIZE [MESSAGE]", so that the order shows in no log or metric.
type defect struct {
	mu      sync.Mutex
	kind    string
	size    float64
	message string
	leaked  [][]byte
}

// read takes an absent or empty file to mean no defect.
func (d *defect) read(file string) {
	data, _ := os.ReadFile(file)
	kind, rest, _ := strings.Cut(string(data), " ")
	size, message, _ := strings.Cut(rest, " ")
	d.mu.Lock()
	defer d.mu.Unlock()
	d.kind, d.message = kind, message
	d.size, _ = strconv.ParseFloat(size, 64)
}

// apply runs the defect on one request.
func (d *defect) apply() error {
	d.mu.Lock()
	kind, size, message := d.kind, d.size, d.message
	for i := 0; kind == "leak" && i < int(size) && len(d.leaked) < maxLeak; i++ {
		d.leaked = append(d.leaked, bytes.Repeat([]byte{1}, 1<<20))
	}
	d.mu.Unlock()
	switch kind {
	case "slow":
		work(size)
	case "burn":
		for end := time.Now().Add(time.Duration(size) * time.Millisecond); time.Now().Before(end); {
			continue
		}
	case "fail":
		if rand.Float64() < size {
			return errors.New(message)
		}
	}
	return nil
}

// refresh rereads the defect each second, and crashes if told to.
func (s *service) refresh(file string) {
	start := time.Now()
	for range time.Tick(time.Second) {
		s.defect.read(file)
		if s.defect.kind == "crash" && time.Since(start).Seconds() > s.defect.size {
			panic(s.defect.message)
		}
	}
}
