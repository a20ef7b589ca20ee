package durable

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFolderThatCannotBeSyncedGetsWhatTheSystemOffers(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(name, nil, 0o600))
	for refusal, want := range map[error]error{syscall.EINVAL: nil, syscall.ENOTSUP: nil, syscall.EACCES: nil, syscall.EIO: syscall.EIO} {
		var synced []string
		err := syncName(name, func(path string, sync func(*os.File) error) error {
			if path == FolderOf(name) {
				return &fs.PathError{Op: "sync", Path: path, Err: refusal}
			}
			synced = append(synced, path)
			return syncPath(path, sync)
		})
		if !errors.Is(err, want) || slices.Contains(synced, name) != (want == nil) {
			t.Errorf("%v: got %v, and synced %q", refusal, err, synced)
		}
	}
}

// aclWith returns the list of a file with the given mode, that also names one user.
func aclWith(mode, owningGroup, namedUser uint16) []byte {
	const owner, user, group, mask, others = 0x01, 0x02, 0x04, 0x10, 0x20
	acl := []byte{2, 0, 0, 0}
	for _, entry := range [][2]uint16{{owner, mode >> 6}, {user, namedUser}, {group, owningGroup}, {mask, mode >> 3 & 7}, {others, mode & 7}} {
		acl, _ = binary.Append(acl, binary.LittleEndian, []uint16{entry[0], entry[1], 12345, 0})
	}
	return acl
}

// otherGroup returns a group that this user may give a file to, other than the usual one.
func otherGroup(t *testing.T) int {
	groups, _ := os.Getgroups()
	if os.Geteuid() == 0 {
		groups = []int{12345}
	}
	i := slices.IndexFunc(groups, func(g int) bool { return g != os.Getegid() })
	if i < 0 {
		t.Skip("this user has only one group")
	}
	return groups[i]
}

// withMode is a real file's status, but for its mode.
type withMode struct {
	fs.FileInfo
	mode fs.FileMode
}

func (w withMode) Mode() fs.FileMode { return w.mode }

func TestADeviceKeepsItsAccessButAPipeHasNone(t *testing.T) {
	info, err := os.Stat(t.TempDir())
	must(t, err)
	for kind, want := range map[fs.FileMode]fs.FileMode{
		0:                                 0o077,
		fs.ModeDevice:                     0o077,
		fs.ModeDevice | fs.ModeCharDevice: 0o077,
		fs.ModeNamedPipe:                  0,
		fs.ModeSocket:                     0,
	} {
		if got := newAccess(withMode{info, kind | 0o660}, "").deniedToAny; got != want {
			t.Errorf("%v: denies %v, want %v", kind, got, want)
		}
	}
}

func TestNobodyGainsAccess(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0))
	inOtherGroup := func(t *testing.T, name string) error { return os.Chown(name, -1, otherGroup(t)) }
	for title, test := range map[string]struct {
		mode, want fs.FileMode
		prepare    func(t *testing.T, name string) error
	}{
		"the same group":         {0o640, 0o640, func(*testing.T, string) error { return nil }},
		"another group":          {0o640, 0o600, inOtherGroup},
		"another, that may less": {0o604, 0o600, inOtherGroup},
		"another, and everybody": {0o664, 0o644, inOtherGroup},
		"a list that adds a user": {0o640, 0o600, func(_ *testing.T, name string) error {
			return unix.Setxattr(name, aclAttribute, aclWith(0o640, 0, 4), 0)
		}},
		"a list that bars a user": {0o644, 0o600, func(_ *testing.T, name string) error {
			return unix.Setxattr(name, aclAttribute, aclWith(0o644, 4, 0), 0)
		}},
		"a folder that adds a user": {0o640, 0o600, func(_ *testing.T, name string) error {
			return unix.Setxattr(filepath.Dir(name), "system.posix_acl_default", aclWith(0o770, 7, 7), 0)
		}},
	} {
		t.Run(title, func(t *testing.T) {
			forEachSystem(t, func(t *testing.T, system System, source string) {
				must(t, os.WriteFile(source, nil, test.mode))
				if err := test.prepare(t, source); err != nil {
					t.Skip(err)
				}
				f, err := os.Open(source)
				must(t, err)
				defer f.Close()
				open := Access{denied: 0o011, deniedToAny: 0o011, audience: audience{group: 54321}}
				must(t, start(t, system, source+".made", "", Options{Access: AccessOf(f)}).Publish())
				must(t, start(t, system, source+".merged", "", Options{Access: open.And(AccessOf(f)).And(open)}).Publish())
				must(t, start(t, system, source, "", Options{Replace: true}).Publish())
				entries, err := os.ReadDir(filepath.Dir(source))
				for _, entry := range entries {
					if info, _ := entry.Info(); err != nil || len(entries) != 3 || info.Mode() != test.want {
						t.Errorf("%s, among %d files, has the mode %v, want %v", entry.Name(), len(entries), info.Mode(), test.want)
					}
				}
			})
		})
	}
}
