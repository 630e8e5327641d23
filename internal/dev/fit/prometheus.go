package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
)

// serve unpacks a recorded TSDB into dir and serves it on loopback until ctx ends.
func serve(ctx context.Context, archive, dir string) (url string, _ error) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	address := free.Addr().String()
	if err := errors.Join(free.Close(), os.Mkdir(dir, 0o700), exec.CommandContext(ctx, "tar", "-xzf", archive, "-C", dir).Run()); err != nil {
		return "", fmt.Errorf("unpack %s: %w", archive, err)
	}
	server := exec.CommandContext(ctx, "prometheus", "--config.file="+os.DevNull, "--storage.tsdb.path="+dir,
		"--storage.tsdb.retention.time=100y", "--web.listen-address="+address)
	log, err := server.StderrPipe()
	if err = errors.Join(err, server.Start()); err != nil {
		return "", err
	}
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "Server is ready to receive web requests") {
			go func() {
				_, _ = io.Copy(io.Discard, log)
				_ = server.Wait() // it is killed when ctx ends
			}()
			return "http://" + address, nil
		}
	}
	return "", errors.Join(errors.New("prometheus did not start"), server.Wait())
}
