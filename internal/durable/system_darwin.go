package durable

import "golang.org/x/sys/unix"

func (osSystem) RenameNew(old, name string) error {
	return unsupportedIf(unix.RenamexNp(old, name, unix.RENAME_EXCL), unix.EINVAL)
}
