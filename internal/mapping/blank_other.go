//go:build !linux && !darwin

package mapping

import "errors"

func canBlank() bool { return false }

func blank([]byte) error { return errors.ErrUnsupported }
