package capture_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/casebook/casebook/internal/dev/capturetest"
	"github.com/casebook/casebook/internal/dev/testenv"
	"github.com/casebook/casebook/internal/file/capture"
)

// rewrite passes each Ethernet frame of a pcap file through change, and keeps
// snap bytes of each frame that results.
func rewrite(t *testing.T, file []byte, link layers.LinkType, snap int, change func([]byte) [][]byte) []byte {
	t.Helper()
	var out bytes.Buffer
	w := pcapgo.NewWriterNanos(&out)
	r, err := pcapgo.NewReader(bytes.NewReader(file))
	if err := errors.Join(err, w.WriteFileHeader(uint32(snap), link)); err != nil {
		t.Fatal(err)
	}
	for data, info, err := r.ReadPacketData(); err == nil; data, info, err = r.ReadPacketData() {
		for _, frame := range change(data) {
			info.Length, info.CaptureLength = len(frame), min(len(frame), snap)
			if err := w.WritePacket(info, frame[:info.CaptureLength]); err != nil {
				t.Fatal(err)
			}
		}
	}
	return out.Bytes()
}

func TestLinks(t *testing.T) {
	file := capturetest.Beacon().Pcap()
	want := analyse(t, file)
	zeros := func(n int) string { return strings.Repeat("\x00", n) }
	for link, header := range map[layers.LinkType]string{
		layers.LinkTypeRaw:       "",
		layers.LinkTypeNull:      "\x02\x00\x00\x00",
		layers.LinkTypeEthernet:  zeros(12) + "\x81\x00\x00\x07\x08\x00", // with a VLAN tag
		layers.LinkTypeLinuxSLL:  "\x00\x00\x00\x01\x00\x06" + zeros(8) + "\x08\x00",
		layers.LinkTypeLinuxSLL2: "\x08\x00" + zeros(6) + "\x00\x01\x00\x06" + zeros(8),
	} {
		got := analyse(t, rewrite(t, file, link, 65535, func(f []byte) [][]byte { return [][]byte{append([]byte(header), f[14:]...)} }))
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%v: got %+v", link, got)
		}
	}
	twice := analyse(t, rewrite(t, file, layers.LinkTypeEthernet, 65535, func(f []byte) [][]byte { return [][]byte{f, f} }))
	if twice.Traits[0].Quote != want.Traits[0].Quote {
		t.Errorf("with every packet twice: %+v", twice.Traits[0])
	}
}

func TestGaps(t *testing.T) {
	same := func(f []byte) [][]byte { return [][]byte{f} }
	c := capturetest.Beacon()
	for reason, file := range map[string][]byte{
		"snap length":               rewrite(t, c.Pcap(), layers.LinkTypeEthernet, 68, same),
		"kind of link":              rewrite(t, c.Pcap(), layers.LinkTypeIEEE802_11, 65535, same),
		"damaged after packet 42":   append(c.Pcap(), bytes.Repeat([]byte{0x7f}, 40)...),
		"a block claims 2147483647": append(c.Pcapng(), "\x06\x00\x00\x00\xff\xff\xff\x7f\x00\x00\x00\x00"...),
	} {
		if gaps := analyse(t, file).Gaps; len(gaps) != 1 || !strings.Contains(gaps[0].Reason, reason) || gaps[0].Fault {
			t.Errorf("%s: got %v", reason, gaps)
		}
	}
}

func TestEveryCutIsAGap(t *testing.T) {
	c := capturetest.New()
	c.Lookup("a.example.org", "192.0.2.1")
	// A file may end after each of its headers, and after the first packet.
	for file, boundaries := range map[string]int{string(c.Pcap()): 2, string(c.Pcapng()): 3} {
		whole := 0
		for cut := 12; cut < len(file); cut++ {
			if gaps := analyse(t, []byte(file[:cut])).Gaps; gaps == nil {
				whole++
			} else if !strings.Contains(gaps[0].Reason, "cut off") {
				t.Fatalf("cut at %d: %v", cut, gaps)
			}
		}
		if last := analyse(t, []byte(file[:len(file)-1])); whole != boundaries || listed(last) != "a.example.org" {
			t.Errorf("%d cuts passed for whole, want %d; listed %q", whole, boundaries, listed(last))
		}
	}
}

func TestSectionsAndUnknownBlocks(t *testing.T) {
	const size = 2 << 20
	other := make([]byte, size)
	binary.LittleEndian.PutUint64(other, size<<32|0x0bad)
	notes := analyse(t, slices.Concat(capturetest.Idle().Pcapng(), other, capturetest.Beacon().Pcapng()))
	if weighed(notes) != "beaconing 0.5" || notes.Gaps != nil {
		t.Errorf("got %+v", notes)
	}
}

func TestFailures(t *testing.T) {
	file, broken := capturetest.Beacon().Pcap(), errors.New("the disk failed")
	if _, err := capture.Analyse(t.Context(), "x", io.MultiReader(bytes.NewReader(file[:99]), iotest.ErrReader(broken))); !errors.Is(err, broken) {
		t.Errorf("a failing reader: %v", err)
	}
	for _, other := range []string{"", "\n\r\r\nplain text", `{"error":true,"error_value":"PCAP does not exist"}`} {
		if _, err := capture.Analyse(t.Context(), "x", strings.NewReader(other)); err == nil || capture.Recognise([]byte(other)) {
			t.Errorf("%q passed for a capture", other)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := capture.Analyse(ctx, "x", bytes.NewReader(file)); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

// tcpdump vouches for the invented traffic, and writes a file of its own.
func TestRealTcpdump(t *testing.T) {
	tcpdump := func(args ...string) []byte {
		cmd := exec.CommandContext(t.Context(), testenv.Program(t, "tcpdump"), append([]string{"-n", "-r", "-"}, args...)...)
		cmd.Stdin = bytes.NewReader(capturetest.Beacon().Pcapng())
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	if lines := strings.Split(string(tcpdump()), "\n"); !strings.Contains(lines[0], "A? c2.example.com.") || !strings.Contains(lines[4], "HTTP: POST /gate") {
		t.Errorf("tcpdump reads %q", lines[:5])
	}
	if got := analyse(t, tcpdump("-w", "-")); !reflect.DeepEqual(got, analyse(t, capturetest.Beacon().Pcap())) {
		t.Errorf("got %+v", got)
	}
}

func FuzzAnalyse(f *testing.F) {
	c := capturetest.New()
	c.Lookup("a.example.org", "192.0.2.1")
	c.TCP("[2001:db8::1]:80", get("a.example.org", "/a.png"), "HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nMZ\x90\x00")
	c.TCP("192.0.2.1:53", "\x00\x01x")
	f.Add(c.Pcap())
	f.Add(c.Pcapng())
	c.TCP("192.0.2.1:443", capturetest.Hello("b.example.org"))
	f.Add(c.Pcap())
	f.Fuzz(func(t *testing.T, file []byte) {
		notes, err := capture.Analyse(t.Context(), "x", bytes.NewReader(file))
		if (err == nil) != capture.Recognise(file) {
			t.Fatalf("recognised %v, but %v", capture.Recognise(file), err)
		}
		for _, found := range notes.Traits {
			if found.Quote == "" || strings.ContainsAny(found.Summary+found.Quote, "\x1b\r\n") {
				t.Fatalf("unfit to show: %+v", found)
			}
		}
	})
}

func BenchmarkAnalyse(b *testing.B) {
	c, page := capturetest.New(), strings.Repeat("x", 30_000)
	for i := range 1000 {
		name := fmt.Sprintf("n%d.example.org", i)
		c.Lookup(name, "192.0.2.1")
		c.TCP("192.0.2.1:443", capturetest.Hello(name), page)
		c.TCP("192.0.2.1:80", get(name, "/"), "HTTP/1.1 200 OK\r\n\r\n"+page)
	}
	file := c.Pcap()
	b.Run("casebook", func(b *testing.B) {
		b.SetBytes(int64(len(file)))
		for b.Loop() {
			analyse(b, file)
		}
	})
	b.Run("tcpdump", func(b *testing.B) {
		b.SetBytes(int64(len(file)))
		for b.Loop() {
			cmd := exec.CommandContext(b.Context(), testenv.Program(b, "tcpdump"), "-n", "-r", "-")
			if cmd.Stdin = bytes.NewReader(file); cmd.Run() != nil {
				b.Fatal("tcpdump failed")
			}
		}
	})
}
