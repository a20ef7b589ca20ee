//go:build !windows

package durable

import (
	"cmp"
	"os"
)

func (osSystem) Rename(old, name string) error { return os.Rename(old, name) }

func (osSystem) SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return cmp.Or(f.Sync(), f.Close())
}
