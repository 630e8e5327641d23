//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const webhookRate = 200 // a second

// webhooks sends distinct Alertmanager alerts at a fixed rate, whether or not the
// server keeps up: once with nothing to read, and once with the demo's evidence.
func webhooks(l *lab) []row {
	target := l.flood("Webhooks accepted and investigated, with the page alone", l.hold, "--offline")
	overload := l.flood("The same, each reading the demo's evidence", l.hold/5, "--evidence", l.incident("")[3])
	overload.target = ""
	return []row{target, overload}
}

// serve starts a server, which the caller must kill. Its URL carries the token.
func (l *lab) serve(store string, args ...string) (server *exec.Cmd, url string, log *bufio.Scanner) {
	server = l.casebook(append([]string{"serve", "--json", "--listen", "127.0.0.1:0", "--sessions", store}, args...)...)
	log = bufio.NewScanner(must(server.StderrPipe()))
	check(server.Start())
	var started struct{ Link string }
	for started.Link == "" {
		log.Scan()
		check(json.Unmarshal(log.Bytes(), &started))
	}
	address, token, _ := strings.Cut(started.Link, "/?token=")
	return server, strings.Replace(address, "://", "://:"+token+"@", 1), log
}

func (l *lab) flood(what string, hold time.Duration, args ...string) row {
	server, url, log := l.serve(l.folder(), args...)
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	var finished atomic.Int64
	go func() {
		for log.Scan() {
			if strings.Contains(log.Text(), `"status":"complete"`) {
				finished.Add(1)
			}
		}
	}()

	client := &http.Client{Transport: &http.Transport{MaxConnsPerHost: 64, MaxIdleConnsPerHost: 64}}
	var senders sync.WaitGroup
	var memory []float64
	total, began := int(hold.Seconds()*webhookRate), time.Now()
	for n := range total {
		time.Sleep(time.Until(began.Add(time.Duration(n) * time.Second / webhookRate)))
		if n%webhookRate == 0 {
			memory = append(memory, megabytes(server.Process.Pid, "VmRSS"))
		}
		body := fmt.Sprintf(`{"receiver":"casebook","groupKey":"%d","alerts":[{"status":"firing","startsAt":"2026-03-09T14:08:00Z",`+
			`"labels":{"alertname":"SlowCheckout","service":"checkout","namespace":"shop-%[1]d"}}]}`, n)
		senders.Go(func() { // one that fails is one fewer that finishes
			if resp, err := client.Post(url+"/webhooks/alertmanager", "application/json", strings.NewReader(body)); err == nil {
				_, _ = io.Copy(io.Discard, resp.Body)
				_ = resp.Body.Close()
			}
		})
	}
	time.Sleep(time.Second) // for the last ones
	done := finished.Load()
	senders.Wait()

	fifth := len(memory) / 5
	early, late := slices.Max(memory[fifth:2*fifth+1]), slices.Max(memory[4*fifth:])
	return row{
		what, fmt.Sprintf("%.0f a second; %.0f MB at the end", float64(done)/hold.Seconds(), late),
		fmt.Sprintf("%d sent a second for %s; %.0f MB early on", webhookRate, hold, early), "all, in flat memory", done == int64(total) && late <= 1.25*early,
	}
}
