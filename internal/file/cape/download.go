package cape

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

const (
	maxCapture = 4 << 30
	maxMemory  = 64 << 30
)

// Capture streams the task's network traffic as a pcap file.
func (c *Client) Capture(ctx context.Context, task int) (io.ReadCloser, error) {
	content, err := c.download(ctx, fmt.Sprint("get/pcap/", task), maxCapture)
	if err != nil {
		return nil, fmt.Errorf("the capture of task %d: %w", task, err)
	}
	return content, nil
}

// Memory streams the guest's memory. If the sandbox has zipped it, the zip
// waits in a temporary file until the stream is closed.
func (c *Client) Memory(ctx context.Context, task int) (io.ReadCloser, error) {
	content, err := c.download(ctx, fmt.Sprint("get/fullmemory/", task), maxMemory)
	if err == nil {
		content, err = unzipped(content)
	}
	if err != nil {
		return nil, fmt.Errorf("the memory of task %d: %w", task, err)
	}
	return content, nil
}

func (c *Client) download(ctx context.Context, path string, limit int64) (io.ReadCloser, error) {
	reply, err := c.get(ctx, path, limit)
	if err != nil {
		return nil, err
	}
	if reply.Type != "application/json" {
		return reply, nil
	}
	err = c.open(reply, new(any))
	said, _ := errors.AsType[refusal](err)
	switch {
	case slices.ContainsFunc([]string{"pcap does not exist", "dump not found", "disabled", "tlp"}, said.mentions):
		return nil, fmt.Errorf("%w: %s", ErrAbsent, string(said))
	case err == nil:
		return nil, errUnreadable
	}
	return nil, err
}

type stream struct {
	io.Reader
	close func() error
}

func (s stream) Close() error { return s.close() }

// unzipped takes over content.
func unzipped(content io.ReadCloser) (io.ReadCloser, error) {
	buffered := bufio.NewReader(content)
	magic, err := buffered.Peek(4)
	if err == nil && string(magic) != "PK\x03\x04" {
		return stream{buffered, content.Close}, nil
	}
	defer content.Close()
	if errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w: the dump is empty", ErrAbsent)
	} else if err != nil {
		return nil, err
	}
	spool, err := os.CreateTemp("", "casebook-memory-*.zip")
	if err != nil {
		return nil, err
	}
	discard := func() error { return errors.Join(spool.Close(), os.Remove(spool.Name())) }
	member, err := onlyMember(spool, buffered)
	if err != nil {
		return nil, errors.Join(err, discard())
	}
	return stream{member, discard}, nil
}

func onlyMember(spool *os.File, zipped io.Reader) (io.Reader, error) {
	size, err := io.Copy(spool, zipped)
	if err != nil {
		return nil, err
	}
	archive, err := zip.NewReader(spool, size)
	if err != nil {
		return nil, err
	}
	if len(archive.File) != 1 || archive.File[0].UncompressedSize64 > maxMemory {
		return nil, fmt.Errorf("the zip does not hold one dump of at most %d GiB; download it by hand", maxMemory>>30)
	}
	return archive.File[0].Open()
}
