package column

import (
	"sync"
	"sync/atomic"
)

// A Lazy is a value that is read when it is first needed, and then kept. It is safe for
// concurrent use, and goroutines that need it at once share one read.
type Lazy[T any] struct {
	value   atomic.Pointer[T]
	reading sync.Mutex
}

// Get returns the value, or nil if it has not been read.
func (l *Lazy[T]) Get() *T { return l.value.Load() }

// Load returns the value, and calls read if it has none yet. An error is not kept.
func (l *Lazy[T]) Load(read func() (*T, error)) (*T, error) {
	l.reading.Lock()
	defer l.reading.Unlock()
	if value := l.Get(); value != nil {
		return value, nil
	}
	value, err := read()
	if err != nil {
		return nil, err
	}
	l.value.Store(value)
	return value, nil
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
