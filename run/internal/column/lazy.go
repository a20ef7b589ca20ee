package column

import (
	"sync"
	"sync/atomic"
)

// A Lazy is a value that is read when it is first needed, and then kept. It is safe for
// concurrent use, and goroutines that need it at once share one read, even if it fails.
type Lazy[T any] struct {
	ready   atomic.Bool
	reading sync.Mutex
	failure atomic.Pointer[error] // of the latest read that failed
	value   T                     // in place, as a pointer would cost each lookup a cache miss
}

// Get returns the value, or nil if it has not been read.
func (l *Lazy[T]) Get() *T {
	if !l.ready.Load() {
		return nil
	}
	return &l.value
}

// Load returns the value, and calls read if it has none yet. After an error, the next
// call reads again.
func (l *Lazy[T]) Load(read func() (T, error)) (*T, error) {
	earlier := l.failure.Load()
	l.reading.Lock()
	defer l.reading.Unlock()
	if l.ready.Load() {
		return &l.value, nil
	}
	// If each goroutine that waited tried again in turn, the last would sit through all their timeouts.
	if failure := l.failure.Load(); failure != earlier {
		return nil, *failure
	}
	value, err := read()
	if err != nil {
		l.failure.Store(&err)
		return nil, err
	}
	l.value = value
	l.ready.Store(true)
	return &l.value, nil
}

// A LazyList is Len lazy values. It takes no memory until one is asked for.
type LazyList[T any] struct {
	Len    int64
	once   sync.Once
	values []Lazy[T]
}

// At returns value i.
func (l *LazyList[T]) At(i int64) *Lazy[T] {
	l.once.Do(func() { l.values = make([]Lazy[T], l.Len) })
	return &l.values[i]
}
