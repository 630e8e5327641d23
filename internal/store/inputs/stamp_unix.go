//go:build unix

package inputs

import (
	"os"

	"golang.org/x/sys/unix"
)

func stampOf(f *os.File) stamp {
	var s unix.Stat_t
	if unix.Fstat(int(f.Fd()), &s) != nil {
		return stamp{}
	}
	return stamp{device: uint64(s.Dev), inode: s.Ino, size: s.Size, changed: s.Ctim.Nano()} //nolint:unconvert // Dev is narrower on macOS
}
