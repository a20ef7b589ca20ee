//go:build !linux

package durable

import (
	"errors"
	"io/fs"
)

func (osSystem) CreateUnnamed(string, fs.FileMode) (Handle, error) {
	return nil, errors.ErrUnsupported
}

func (osSystem) LinkUnnamed(Handle, string) error { return errors.ErrUnsupported }

func (osSystem) StartWriteback(Handle) {}
