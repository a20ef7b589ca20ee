package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/term"
)

// tick is how often results are flushed and the progress bar is drawn.
const tick = 100 * time.Millisecond

// errReported fails the command without a message, as one has been given.
var errReported = errors.New("failure already reported")

// A console is the command's one way to its user: standard output, standard
// error, the progress bar and the exit status. It is safe for concurrent use.
type console struct {
	// ctx ends on an interrupt, and when standard output fails.
	ctx    context.Context
	cancel context.CancelFunc

	progress *progress
	terminal bool // standard output is one

	failed      atomic.Bool
	hasOutput   atomic.Bool // a file is being written, which an interrupt must clean up
	interrupted atomic.Bool
	signals     chan os.Signal
	finished    chan struct{}

	mu     sync.Mutex // guards stdout, and drawing the bar
	stdout *bufio.Writer
}

func newConsole() *console {
	c := &console{
		progress: newProgress(isTerminal(os.Stderr)),
		terminal: isTerminal(os.Stdout),
		signals:  make(chan os.Signal, 1),
		finished: make(chan struct{}),
		stdout:   bufio.NewWriterSize(os.Stdout, 64<<10),
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	for _, sig := range stopSignals {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(c.signals, sig)
		}
	}
	return c
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Write writes to standard output. A failure ends c.ctx and is reported at exit,
// so callers need not check for one.
func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n, err := c.stdout.Write(p)
	if c.terminal {
		c.progress.erase()
		err = c.stdout.Flush()
	}
	if err != nil {
		c.cancel()
		return n, errReported
	}
	return n, nil
}

// print writes to standard output.
func (c *console) print(text string) { _, _ = c.Write([]byte(text)) }

// printf writes to standard output. Names go through [display] first.
func (c *console) printf(format string, args ...any) {
	_, _ = fmt.Fprintf(c, format, args...)
}

// printJSON writes v to standard output as one line.
func (c *console) printJSON(v any) {
	out := json.NewEncoder(c)
	out.SetEscapeHTML(false)
	c.fail(out.Encode(v))
}

// warn writes one line to standard error, after the results so far.
func (c *console) warn(format string, args ...any) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.progress.erase()
	c.flush()
	fmt.Fprintln(os.Stderr, "crc32c:", printable(fmt.Sprintf(format, args...)))
}

// fail reports err, unless it is nil, and makes the exit status 1.
func (c *console) fail(err error) {
	if err == nil {
		return
	}
	c.failed.Store(true)
	if !errors.Is(err, errReported) && c.ctx.Err() == nil {
		c.warn("%v", err)
	}
}

func (c *console) flush() {
	if c.stdout.Flush() != nil {
		c.cancel()
	}
}

// watch runs beside the command. It keeps the output current, and ends the
// process on an interrupt.
func (c *console) watch() {
	go func() {
		for range time.Tick(tick) {
			c.mu.Lock()
			c.flush()
			c.progress.draw()
			c.mu.Unlock()
		}
	}()

	sig := <-c.signals
	c.interrupted.Store(true)
	c.cancel()
	signal.Reset() // a second interrupt is not waited on
	select {
	case <-c.finished:
	case <-time.After(2 * tick): // stuck in a read or write, perhaps
		if c.hasOutput.Load() {
			<-c.finished
		}
	}
	// Dying of the signal, where that is possible, stops a shell's loop too.
	if self, err := os.FindProcess(os.Getpid()); err == nil && self.Signal(sig) == nil {
		time.Sleep(time.Second)
	}
	os.Exit(128 + int(syscall.SIGINT))
}

// exit ends the process, with status 0 only if nothing has failed.
func (c *console) exit() {
	c.mu.Lock()
	c.progress.erase()
	if err := c.stdout.Flush(); err != nil {
		c.failed.Store(true)
		fmt.Fprintln(os.Stderr, "crc32c:", fileError("standard output", err))
	}
	close(c.finished)
	switch {
	case c.interrupted.Load():
		select {} // watch ends the process
	case c.failed.Load():
		os.Exit(1)
	}
	os.Exit(0)
}
