package input

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A handle is an open file. For a regular one it is the bare descriptor: an os.File
// costs more system calls, a finalizer and garbage. With one, "sum -r" of files of 4 KiB
// took 1.17 times as long.
type handle struct {
	name string
	fd   int
	file *os.File // if not nil, it owns fd
}

func stdin() handle { return handle{fd: unix.Stdin, file: os.Stdin} }

func open(name string) (handle, error) { return openWith(name, 0) }

func openWithoutWaiting(name string) (handle, error) {
	h, err := openWith(name, unix.O_NONBLOCK)
	if errors.Is(err, unix.EWOULDBLOCK) { // a regular file, whose lease a file server is giving up
		return open(name)
	}
	return h, err
}

func openWith(name string, flags int) (h handle, err error) {
	h.name = name
	h.fd, err = h.retry("open", func() (int, error) { return unix.Open(name, unix.O_RDONLY|unix.O_CLOEXEC|flags, 0) })
	return h, err
}

// retry repeats a call that a signal has cut short, and words its error as package os does.
func (h *handle) retry(op string, call func() (int, error)) (int, error) {
	for {
		n, err := call()
		if err == nil {
			return n, nil
		}
		if !errors.Is(err, unix.EINTR) {
			return 0, &fs.PathError{Op: op, Path: h.name, Err: err}
		}
	}
}

func (h *handle) osFile() *os.File {
	if h.file == nil {
		h.file = os.NewFile(uintptr(h.fd), h.name)
	}
	return h.file
}

func (h *handle) read(p []byte) (int, error) {
	if h.file != nil { // which also waits for a pipe that does not block
		return h.file.Read(p)
	}
	n, err := h.retry("read", func() (int, error) { return unix.Read(h.fd, p) })
	if n == 0 && err == nil && len(p) > 0 {
		err = io.EOF
	}
	return n, err
}

func (h *handle) readAt(p []byte, off int64) (int, error) {
	n := 0
	for n < len(p) {
		got, err := h.retry("read", func() (int, error) { return unix.Pread(h.fd, p[n:], off+int64(n)) })
		if got == 0 {
			return n, cmp.Or(err, io.EOF)
		}
		n += got
	}
	return n, nil
}

func (h *handle) seek(off int64, whence int) (int64, error) {
	position, err := unix.Seek(h.fd, off, whence)
	return max(position, 0), err
}

func (h *handle) close() {
	if h.file != nil {
		_ = h.file.Close()
	} else {
		_ = unix.Close(h.fd)
	}
	h.fd = -1
}

// A fileID tells one file from all others.
type fileID struct{ device, inode uint64 }

func (id fileID) is(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && id == fileID{uint64(stat.Dev), stat.Ino} //nolint:unconvert // narrower on MIPS
}

func (h *handle) status() (status, error) {
	var stat unix.Stat_t
	if _, err := h.retry("stat", func() (int, error) { return 0, unix.Fstat(h.fd, &stat) }); err != nil {
		return status{}, err
	}
	s := status{
		id:      fileID{uint64(stat.Dev), stat.Ino}, //nolint:unconvert // narrower on MIPS
		size:    stat.Size,
		written: time.Unix(stat.Mtim.Unix()),
		changed: time.Unix(stat.Ctim.Unix()),
	}
	if stat.Mode&unix.S_IFMT == unix.S_IFREG {
		return s, nil
	}
	info, err := h.osFile().Stat()
	if err == nil {
		s.kind = info.Mode().Type()
	}
	return s, err
}
