package input

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestHolesAreReadWhereTheSystemMayMisreportThem(t *testing.T) {
	const zfs = 0x2fc12fc1
	for system, want := range map[uint32]bool{
		unix.EXT4_SUPER_MAGIC:      true,
		zfs:                        false,
		unix.NFS_SUPER_MAGIC:       false,
		unix.FUSE_SUPER_MAGIC:      false,
		unix.SMB2_SUPER_MAGIC:      false,
		unix.OVERLAYFS_SUPER_MAGIC: false, // which may lie on ZFS
	} {
		if got := reportsHolesTruly(system); got != want {
			t.Errorf("file system %#x: got %v", system, got)
		}
	}
}
