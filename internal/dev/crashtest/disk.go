package crashtest

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/casebook/casebook/internal/store/disk"
)

var errInjected = errors.New("injected fault of the disk")

// image is the content of a store, by paths relative to it.
type image map[string][]byte

// A fault is what goes wrong at one operation.
type fault string

const (
	refuse   fault = "fails"
	halfway  fault = "stops half-way"
	powerCut fault = "is cut off by a power failure" // and so is every later one
)

// inode is a file apart from its name.
type inode struct {
	path   string
	synced []byte
}

// faultyDisk writes real files, so that the store can read them, but syncs
// nothing. It remembers instead what a power cut would leave.
type faultyDisk struct {
	root        string
	ignoresSync func(content []byte) bool
	// writing is told of each write that is tried, even one that then fails.
	writing func(line []byte)

	mu         sync.Mutex
	operations []string // so far
	failAt     int      // counts from 1; 0 is never
	fault      fault
	live       map[string]*inode
	durable    map[string]*inode // the names that were synced; nil for a folder
}

// mount makes a store in root in which all of content is durable.
func mount(root string, content image) (*faultyDisk, error) {
	d := &faultyDisk{root: root, live: map[string]*inode{}, durable: map[string]*inode{}}
	err := errors.Join(os.RemoveAll(root), os.Mkdir(root, 0o700))
	for name, data := range content {
		path := filepath.Join(root, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
		d.live[path] = &inode{path: path, synced: data}
		d.durable[path] = d.live[path]
		for dir := filepath.Dir(path); dir != root; dir = filepath.Dir(dir) {
			d.durable[dir] = nil
		}
	}
	return d, err
}

// survivors returns what a power cut would leave now.
func (d *faultyDisk) survivors() image {
	d.mu.Lock()
	defer d.mu.Unlock()
	left := image{}
	for path, file := range d.durable {
		if file != nil && d.reachable(path) {
			left[strings.TrimPrefix(path, d.root+string(filepath.Separator))] = file.synced
		}
	}
	return left
}

func (d *faultyDisk) reachable(path string) bool {
	_, named := d.durable[path]
	return path == d.root || named && d.reachable(filepath.Dir(path))
}

// operate counts an operation, and does it unless it is due to fail.
func (d *faultyDisk) operate(name string, do func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.operations = append(d.operations, name)
	if n := len(d.operations); n == d.failAt || d.fault == powerCut && n > d.failAt {
		return errInjected
	}
	return do()
}

func (d *faultyDisk) Open(path string) (disk.File, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		d.live[path] = &inode{path: path}
	}
	file, err := disk.OS{}.Open(path)
	if err != nil {
		return nil, err
	}
	return &faultyFile{File: file, disk: d, inode: d.live[path]}, nil
}

func (d *faultyDisk) Rename(from, to string) error {
	return d.operate("rename", func() error {
		d.live[to] = d.live[from]
		d.live[to].path = to
		delete(d.live, from)
		return os.Rename(from, to)
	})
}

func (d *faultyDisk) RemoveAll(path string) error {
	return d.operate("removal", func() error {
		delete(d.live, path)
		return os.RemoveAll(path)
	})
}

func (d *faultyDisk) SyncDir(dir string) error {
	return d.operate("sync of a folder", func() error {
		maps.DeleteFunc(d.durable, func(path string, _ *inode) bool { return filepath.Dir(path) == dir })
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			d.durable[path] = d.live[path]
		}
		return err
	})
}

type faultyFile struct {
	disk.File
	disk  *faultyDisk
	inode *inode
}

func (f *faultyFile) Write(p []byte) (n int, err error) {
	f.disk.writing(p)
	err = f.disk.operate("write", func() (err error) {
		n, err = f.File.Write(p)
		return err
	})
	if errors.Is(err, errInjected) && f.disk.fault == halfway {
		n, _ = f.File.Write(p[:len(p)/2]) // the injected error is the one to report
	}
	return n, err
}

func (f *faultyFile) Sync() error {
	return f.disk.operate("sync", func() error {
		content, err := os.ReadFile(f.inode.path)
		if f.disk.ignoresSync == nil || !f.disk.ignoresSync(content) {
			f.inode.synced = content
		}
		return err
	})
}
