package check

import (
	"errors"
	"hash/maphash"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/crc32c/crc32c/cmd/crc32c/internal/walk"
)

// Listed is the set of files that lists have named, for finding those in a tree
// that they have not. It is not safe for concurrent use.
type Listed struct {
	tree  walk.Tree
	root  string // the tree's folder: absolute, and through no link
	seeds [2]maphash.Seed
	names map[digest]struct{} // of the files and the folders above them, relative to root
	own   []fs.FileInfo       // files that cannot be in a list, such as the list

	dotted bool // the lists start their names with "./", as a walk does

	// Lists come folder by folder, so the last one's name is worth keeping.
	lastDir, lastKey string
}

// A digest stands for a name in 16 bytes, however long that is. The seeds are random,
// so two names share one with a chance of 2⁻¹²⁸.
type digest [2]uint64

// NewListed returns an empty set for the files under the tree's folder.
func NewListed(tree walk.Tree) (*Listed, error) {
	root, err := resolve(tree.Path("."))
	l := &Listed{
		tree:  tree,
		root:  root,
		seeds: [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()},
		names: map[digest]struct{}{},
	}
	l.tree.Follow = func(link string) bool { return l.has(filepath.Clean(link) + separator) }
	return l, err
}

const separator = string(filepath.Separator)

// resolve returns a folder's absolute name, through no link.
func resolve(dir string) (string, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || filepath.IsAbs(dir) {
		return dir, err
	}
	current, err := os.Getwd()
	if err == nil {
		current, err = filepath.EvalSymlinks(current)
	}
	return filepath.Join(current, dir), err
}

func (l *Listed) digest(key string) digest {
	return digest{maphash.String(l.seeds[0], key), maphash.String(l.seeds[1], key)}
}

func (l *Listed) has(key string) bool {
	_, ok := l.names[l.digest(key)]
	return ok
}

// Add records a name from a list.
func (l *Listed) Add(name string) {
	l.dotted = strings.HasPrefix(name, "./")
	dir, base := filepath.Split(name)
	if dir != l.lastDir {
		l.lastDir = dir
		l.lastKey = l.folderKey(dir)
		l.addFolder(l.lastKey)
	}
	l.names[l.digest(l.lastKey+base)] = struct{}{}
}

// addFolder records a folder, and those above it.
func (l *Listed) addFolder(key string) {
	for key != "" && !l.has(key) {
		l.names[l.digest(key)] = struct{}{}
		key, _ = filepath.Split(strings.TrimSuffix(key, separator))
	}
}

// folderKey returns a folder's name as a walk of the tree would reach it: clean,
// relative, and with a separator at its end, or "" for the tree's own.
func (l *Listed) folderKey(dir string) string {
	goesUp := slices.Contains(strings.Split(filepath.ToSlash(dir), "/"), "..")
	if goesUp || filepath.IsAbs(dir) { // only the file system knows where these lead
		dir = l.belowRoot(dir)
	}
	if dir = filepath.Clean(dir); dir == "." {
		return ""
	}
	return dir + separator
}

// belowRoot returns where a folder really is, relative to the tree's own. For one that
// is not in the tree, that starts with "..".
func (l *Listed) belowRoot(dir string) string {
	dir, err := resolve(l.tree.Path(dir))
	if err == nil {
		dir, err = filepath.Rel(l.root, dir)
	}
	if err != nil {
		return ".."
	}
	return dir
}

// Excuse records a file that need not be listed.
func (l *Listed) Excuse(info fs.FileInfo) { l.own = append(l.own, info) }

// ErrUncheckedLink is for a link to a folder outside the tree, whose files no list names.
var ErrUncheckedLink = errors.New("no list names a file behind this link to a folder: " +
	"list its files, or leave it out with --skip-links or --exclude")

// Unlisted yields the tree's files that were neither added nor excused, and with an
// error the names that could not be examined. It goes into a link to a folder only
// if a list has named a file through it. Any other that leads out of the tree is an error.
func (l *Listed) Unlisted() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for name, err := range l.tree.Files(".") {
			key := strings.TrimPrefix(name, "./")
			listed := l.has(filepath.FromSlash(key))
			switch {
			case err == nil:
				if listed || l.excused(name) {
					continue
				}
			case walk.IsNote(err) && listed: // it was a file once, and has had its failure
				continue
			case errors.Is(err, walk.ErrFolderLink) && !filepath.IsLocal(l.belowRoot(name)):
				err = ErrUncheckedLink
			}
			if !l.dotted {
				name = key
			}
			if !yield(name, err) {
				return
			}
		}
	}
}

func (l *Listed) excused(name string) bool {
	info, err := os.Stat(l.tree.Path(name))
	return err == nil && slices.ContainsFunc(l.own, func(own fs.FileInfo) bool { return os.SameFile(info, own) })
}
