//go:build !linux && !darwin && !windows

package durable

import "errors"

func (osSystem) RenameNew(_, _ string) error { return errors.ErrUnsupported }
