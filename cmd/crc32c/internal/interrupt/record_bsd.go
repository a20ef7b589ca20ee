//go:build darwin || dragonfly || freebsd || netbsd || openbsd

package interrupt

import (
	"errors"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

var signals = []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}

// record has a kqueue count the signals, which it does as they are sent.
func record(caught []syscall.Signal) (sent func() bool) {
	events := make([]unix.Kevent_t, len(caught))
	for i, sig := range caught {
		unix.SetKevent(&events[i], int(sig), unix.EVFILT_SIGNAL, unix.EV_ADD)
	}
	queue, err := unix.Kqueue()
	if err == nil {
		_, err = unix.Kevent(queue, events, nil, nil)
	}
	var (
		mu   sync.Mutex
		seen bool // the queue reports a signal only once
	)
	return func() bool {
		mu.Lock()
		defer mu.Unlock()
		for err == nil && !seen {
			n, err := unix.Kevent(queue, nil, events, new(unix.Timespec))
			seen = n > 0
			if !errors.Is(err, unix.EINTR) {
				break
			}
		}
		return seen
	}
}
