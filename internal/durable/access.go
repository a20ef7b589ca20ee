package durable

import (
	"io/fs"
	"os"
)

// An Access says what is denied, on some files, to users other than their owners.
// The zero Access denies nothing.
type Access struct {
	// denied is the permission bits to leave out of a file with the same audience.
	denied   fs.FileMode
	audience audience

	// deniedToAny is the bits to leave out of any other file: the group and the
	// others both lose what anybody at all was denied.
	deniedToAny fs.FileMode
}

// An audience is who a file's group bits apply to.
type audience struct {
	group uint32
	acl   string // the access control list as Linux stores it, if there is one
}

const notOwner fs.FileMode = 0o077

// AccessOf returns the Access of f, which is zero unless f is a regular file or a
// device. If the system will not tell, it denies everything.
func AccessOf(f *os.File) Access {
	info, err := f.Stat()
	if err != nil {
		return Access{denied: notOwner, deniedToAny: notOwner}
	}
	return newAccess(info, aclOfFile(f))
}

func newAccess(info fs.FileInfo, acl string) Access {
	const aclHeader, aclEntry, permissionsAt = 4, 8, 2
	mode := info.Mode()
	// A disk is a character device on FreeBSD and macOS, as a tape is everywhere.
	// The mode of a pipe or a socket tells nothing of its bytes.
	if !mode.IsRegular() && mode&fs.ModeDevice == 0 {
		return Access{}
	}
	everybody := mode & (mode >> 3) & 0o7
	for i := aclHeader + aclEntry; i+aclEntry <= len(acl); i += aclEntry { // the first entry is the owner's
		everybody &= fs.FileMode(acl[i+permissionsAt])
	}
	return Access{
		denied:      notOwner &^ mode,
		audience:    audience{groupOf(info), acl},
		deniedToAny: notOwner &^ (everybody<<3 | everybody),
	}
}

// And returns the Access that denies all that a or b does.
func (a Access) And(b Access) Access {
	if a.denied == a.deniedToAny { // so a's audience makes no difference
		a.audience = b.audience
	}
	a.denied |= b.deniedTo(a.audience)
	a.deniedToAny |= b.deniedToAny
	return a
}

// deniedTo returns the permission bits to leave out of a file with the given audience.
func (a Access) deniedTo(other audience) fs.FileMode {
	if a.audience == other {
		return a.denied
	}
	return a.deniedToAny
}
