package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/term"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
	"github.com/crc32c/crc32c/cmd/crc32c/internal/interrupt"
)

// tick is how often results are flushed and the progress bar is drawn.
const tick = 100 * time.Millisecond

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
	signals     <-chan os.Signal
	finished    chan struct{}

	mu     sync.Mutex // guards stdout, and drawing the bar
	stdout *wholeWriter
}

func newConsole() *console {
	c := &console{
		progress: newProgress(isTerminal(os.Stderr)),
		terminal: isTerminal(os.Stdout),
		signals:  interrupt.Catch(),
		finished: make(chan struct{}),
		stdout:   newWholeWriter(os.Stdout),
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// open opens the one input of a command, and adds its size to the progress bar.
// No output may have been created yet: a named pipe can block here for ever, so
// an interrupt does not wait.
func (c *console) open(name string) (*input.File, error) {
	hadOutput := c.hasOutput.Swap(false)
	defer c.hasOutput.Store(hadOutput)
	in, err := input.Open(c.ctx, name, c.progress.add)
	if err != nil {
		return nil, fileError(name, err)
	}
	c.progress.expect(in.Size())
	return in, nil
}

// Write writes p to standard output without cutting it, so p should end with a line. A
// failure ends c.ctx and is reported at exit, so callers need not check for one.
func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	err := c.stdout.write(p)
	if c.terminal {
		c.progress.erase()
		err = c.stdout.flush()
	}
	if err != nil {
		c.cancel()
		return 0, errReported
	}
	return len(p), nil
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
	if c.stdout.flush() != nil {
		c.cancel()
	}
}

// refresh flushes the results and draws the bar, for as long as the process lives.
func (c *console) refresh() {
	for range time.Tick(tick) {
		c.mu.Lock()
		c.flush()
		c.progress.draw()
		c.mu.Unlock()
	}
}

// watch runs beside the command. It keeps the output current, and ends the
// process on an interrupt.
func (c *console) watch() {
	go c.refresh()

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
	interrupt.Die(sig)
}

// exit ends the process, with status 0 only if nothing has failed.
func (c *console) exit() {
	c.mu.Lock()
	c.progress.erase()
	if err := c.stdout.close(); err != nil {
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
