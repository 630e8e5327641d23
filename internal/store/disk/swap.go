package disk

import "sync"

var swapped sync.Map // a folder to its FS, during a call of With

// For returns the disk that a folder is on: the real one, except within [With].
func For(dir string) FS {
	if fsys, ok := swapped.Load(dir); ok {
		return fsys.(FS)
	}
	return OS{}
}

// With opens a store on fsys in place of the real disk. It lets tests inject
// faults without a hook in the exported API.
func With[Store any](fsys FS, dir string, open func(dir string) Store) Store {
	swapped.Store(dir, fsys)
	defer swapped.Delete(dir)
	return open(dir)
}
