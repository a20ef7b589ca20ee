package envelope

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"sync"

	"github.com/crc32c/crc32c/internal/durable"
)

// abilities says which of the optional operations a file system has.
type abilities struct{ unnamed, link, renameNew bool }

var withUnnamed = abilities{true, true, true}

var fileSystems = map[string]abilities{
	"unnamed files":             withUnnamed,
	"unnamed files but no link": {unnamed: true, renameNew: true},
	"no hard links":             {renameNew: true},
	"only hard links":           {link: true},
}

// A disk is a folder in memory that knows what has been synced.
type disk struct {
	abilities
	before func(op string) error // if set, is called before each operation, and can fail it

	mu          sync.Mutex
	names       map[string]*inode
	syncedNames map[string]*inode
	open        int
}

type inode struct {
	disk         *disk
	data, synced []byte
	linked       bool // whether it has ever had a name
	syncedLinked bool // if not, recovery from a crash frees it
}

func newDisk(a abilities) *disk {
	return &disk{abilities: a, names: map[string]*inode{}, syncedNames: map[string]*inode{}}
}

// preload adds a file that is durable already.
func (d *disk) preload(name string, data []byte) {
	d.names[name] = &inode{d, data, data, true, true}
	d.syncedNames[name] = d.names[name]
}

// afterCrash returns what a crash could leave under name, with nil for no file. Data
// is lost unless it was synced, but changes of names may have reached the disk anyway.
func (d *disk) afterCrash(name string) (outcomes [2][]byte) {
	for i, f := range []*inode{d.syncedNames[name], d.names[name]} {
		if f != nil && f.syncedLinked {
			outcomes[i] = append([]byte{}, f.synced...)
		}
	}
	return outcomes
}

func (d *disk) do(op string, supported bool, action func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !supported {
		return errors.ErrUnsupported
	}
	if d.before != nil {
		if err := d.before(op); err != nil {
			return err
		}
	}
	return action()
}

func (d *disk) name(f *inode, name string) error {
	if d.names[name] != nil {
		return fs.ErrExist
	}
	d.names[name], f.linked = f, true
	return nil
}

func (d *disk) Access(durable.Handle) durable.Access { return durable.Access{} }

func (d *disk) Stat(name string) (fs.FileMode, durable.Access, error) {
	return 0o666, durable.Access{}, d.do("stat", true, func() error {
		if d.names[name] == nil {
			return fs.ErrNotExist
		}
		return nil
	})
}

func (d *disk) CreateUnnamed(string, fs.FileMode) (durable.Handle, error) {
	return &inode{disk: d}, d.do("create", d.unnamed, func() error { d.open++; return nil })
}

func (d *disk) Create(name string, _ fs.FileMode) (durable.Handle, error) {
	f := &inode{disk: d}
	return f, d.do("create", true, func() error { d.open++; return d.name(f, name) })
}

func (d *disk) StartWriteback(durable.Handle) {}

func (d *disk) LinkUnnamed(h durable.Handle, name string) error {
	return d.do("link", d.link, func() error { return d.name(h.(*inode), name) })
}

func (d *disk) Link(old, name string) error {
	return d.do("link", d.link, func() error { return d.name(d.names[old], name) })
}

func (d *disk) RenameNew(old, name string) error {
	return d.do("rename", d.renameNew, func() (err error) {
		if err = d.name(d.names[old], name); err == nil {
			delete(d.names, old)
		}
		return err
	})
}

func (d *disk) Rename(old, name string) error {
	return d.do("rename", true, func() error {
		d.names[name] = d.names[old]
		delete(d.names, old)
		return nil
	})
}

func (d *disk) Remove(name string) error {
	return d.do("remove", true, func() error { delete(d.names, name); return nil })
}

func (d *disk) SyncName(string) error {
	return d.do("sync folder", true, func() error { d.syncedNames = maps.Clone(d.names); return nil })
}

// errShort makes a write stop half way, and report no error.
var errShort = errors.New("write only half")

func (f *inode) WriteAt(p []byte, off int64) (n int, err error) {
	err = f.disk.do("write", true, func() error {
		f.data = append(f.data, make([]byte, max(0, int(off)+len(p)-len(f.data)))...)
		n = copy(f.data[off:], p)
		return nil
	})
	if errors.Is(err, errShort) {
		return len(p) / 2, nil
	}
	return n, err
}

func (f *inode) ReadAt(p []byte, off int64) (n int, err error) {
	err = f.disk.do("read", true, func() (err error) {
		n, err = bytes.NewReader(f.data).ReadAt(p, off)
		return err
	})
	return n, err
}

func (f *inode) Sync() error {
	return f.disk.do("sync", true, func() error {
		f.synced = bytes.Clone(f.data)
		f.syncedLinked = f.linked
		return nil
	})
}

func (f *inode) Close() error {
	f.disk.open-- // as on a real system, even if it fails
	return f.disk.do("close", true, func() error { return nil })
}
