// Package walk lists the files under a folder in a stable order.
package walk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/input"
)

// These come with the name of a symbolic link that a walk passes over.
var (
	ErrFolderLink   = errors.New("link to a folder, not followed")
	ErrDanglingLink = errors.New("link that leads nowhere")
)

// IsNote reports whether an error from a walk is only about a link that it passed over.
func IsNote(err error) bool { return errors.Is(err, ErrFolderLink) || errors.Is(err, ErrDanglingLink) }

// A Tree says where names count from, and which files a walk takes. The zero value
// is the current folder, with all of them.
type Tree struct {
	Dir string // the folder that relative names are in

	// Exclude has patterns of files and folders to leave out. One without a slash is
	// matched against the last part of a name. One with a slash is matched against the
	// name below the walk's root, and the whole name. One that ends in a slash is only
	// for folders. Each must pass [CheckPattern].
	Exclude []string

	// SkipLinks leaves out every link, whatever it leads to.
	SkipLinks bool

	// Follow, if set, says whether to go into a link to a folder.
	Follow func(name string) bool
}

// CheckPattern returns an error unless pattern is fit for [Tree.Exclude].
func CheckPattern(pattern string) error {
	if strings.Contains(pattern, "**") {
		return fmt.Errorf("%q: ** is not supported; a pattern without a slash matches at any depth", pattern)
	}
	if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
		return fmt.Errorf("%q: %w", pattern, path.ErrBadPattern)
	}
	return nil
}

// Path returns what to open for a name.
func (t Tree) Path(name string) string {
	relative := name != "" && name != input.Stdin && !filepath.IsAbs(name)
	if t.Dir == "" || !relative {
		return name
	}
	return withSlash(t.Dir) + name
}

func withSlash(dir string) string {
	if dir != "" && os.IsPathSeparator(dir[len(dir)-1]) {
		return dir
	}
	return dir + "/" // on Windows too, so that a list can be checked anywhere
}

// IsLink reports whether a name is that of a symbolic link.
func (t Tree) IsLink(name string) bool {
	info, err := os.Lstat(t.Path(name))
	return err == nil && info.Mode().Type() == fs.ModeSymlink
}

// IsFolder reports whether an argument names a folder.
func IsFolder(name string) bool {
	info, err := os.Stat(name)
	return name != input.Stdin && err == nil && info.IsDir()
}

// Files is [Tree.Files] for the zero Tree.
func Files(root string) iter.Seq2[string, error] { return Tree{}.Files(root) }

// Files yields the regular files under root, and the links to such files, depth
// first and in the byte order of their names. It leaves out pipes, sockets and
// devices. A name that cannot be examined comes with its error.
//
// Unlike filepath.WalkDir it keeps root as it was typed: cleaning would turn
// "link/.." into another folder, and "./-" into standard input.
func (t Tree) Files(root string) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		w := walker{t, withSlash(root), yield}
		w.folder(root)
	}
}

// A walker is one walk. Its methods return false once yield has.
type walker struct {
	Tree
	root  string
	yield func(string, error) bool
}

func (w *walker) folder(dir string) bool {
	entries, err := readFolder(w.Path(dir))
	if err != nil && !w.yield(dir, err) {
		return false
	}
	dir = withSlash(dir)
	for _, e := range entries {
		if !w.visit(dir+e.name, e.kind) {
			return false
		}
	}
	return true
}

func (w *walker) visit(name string, kind fs.FileMode) bool {
	var err error
	if w.isLink(name, kind) {
		if w.SkipLinks {
			return true
		}
		kind, err = w.target(name)
	}
	kind &^= fs.ModeIrregular // on Windows, a file or folder that a cloud service keeps
	switch {
	case w.excludes(name, kind.IsDir()):
		return true
	case err != nil || kind.IsRegular():
		return w.yield(name, err)
	case kind.IsDir():
		return w.folder(name)
	}
	return true
}

// isLink counts a junction of Windows as a link. A listing shows one as irregular and as no folder.
func (w *walker) isLink(name string, kind fs.FileMode) bool {
	junction := kind == fs.ModeIrregular && IsFolder(w.Path(name))
	return kind == fs.ModeSymlink || junction
}

// target returns the kind of what a link leads to, and an error if that is not to be visited.
func (w *walker) target(link string) (fs.FileMode, error) {
	info, err := os.Stat(w.Path(link))
	switch {
	case input.IsMissing(err), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ELOOP):
		return fs.ModeSymlink, ErrDanglingLink
	case err != nil:
		return fs.ModeSymlink, err
	case !info.IsDir():
		return info.Mode().Type(), nil
	case w.Follow != nil && w.Follow(link):
		return fs.ModeDir, nil
	}
	return fs.ModeDir, ErrFolderLink
}

func (w *walker) excludes(name string, isFolder bool) bool {
	return slices.ContainsFunc(w.Exclude, func(pattern string) bool {
		pattern, onlyFolders := strings.CutSuffix(pattern, "/")
		switch {
		case onlyFolders && !isFolder:
			return false
		case !strings.Contains(pattern, "/"):
			return matches(pattern, path.Base(name))
		}
		belowRoot := name[len(w.root):]
		return matches(pattern, belowRoot) || matches(pattern, path.Clean(filepath.ToSlash(name)))
	})
}

func matches(pattern, name string) bool {
	ok, _ := path.Match(path.Clean(pattern), name) // the pattern has been checked
	return ok
}

// An entry is an fs.DirEntry in a third of the memory, as a folder may have millions.
type entry struct {
	name string
	kind fs.FileMode
}

// readFolder returns a folder's entries in order of name: with an error, those before it.
func readFolder(name string) (entries []entry, err error) {
	dir, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	for err == nil {
		var batch []fs.DirEntry
		batch, err = dir.ReadDir(1024)
		for _, e := range batch {
			entries = append(entries, entry{e.Name(), e.Type()})
		}
	}
	slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return entries, err
}
