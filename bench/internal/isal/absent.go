//go:build !(cgo && unix)

package isal

// Load returns nil, as this build cannot load the library.
func Load() Sum { return nil }
