// Package progress lets the command count the bytes that a long library call has
// got through, with no parameter for that in the library's API.
package progress

import "context"

type key struct{}

// With returns a context under which work reports its bytes to add.
func With(ctx context.Context, add func(n int64)) context.Context {
	return context.WithValue(ctx, key{}, add)
}

// Add reports that n more bytes are done.
func Add(ctx context.Context, n int64) {
	if add, ok := ctx.Value(key{}).(func(int64)); ok {
		add(n)
	}
}
