package capture

import (
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"io"
	"net"
)

const recordHeader = 5

func startsHello(b []byte) bool {
	const handshake, clientHello = 22, 1
	return len(b) > recordHeader && b[0] == handshake && b[1] == 3 && b[recordHeader] == clientHello
}

// readHello has the standard library's server read a hello, and stops it there.
func (t *traffic) readHello(fl *flow, message []byte) bool {
	if len(message) < recordHeader+int(binary.BigEndian.Uint16(message[3:])) {
		return false
	}
	read := false
	config := &tls.Config{GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		t.claim(fl, hostName(hello.ServerName), viaTLS)
		read = true
		return nil, io.EOF
	}}
	_ = tls.Server(recording{content: bytes.NewReader(message)}, config).Handshake() // it is meant to fail
	return read
}

// A recording is a connection on which all has been said already.
type recording struct {
	net.Conn
	content io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.content.Read(p) }
func (recording) Write(p []byte) (int, error)  { return len(p), nil }
