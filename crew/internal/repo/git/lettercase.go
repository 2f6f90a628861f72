package git

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// stageCaseRenames moves each entry of the index whose name on disk has changed only in letter case.
// Where the file system ignores case, as on macOS, the old name still opens the file, so git sees no change.
func (r *Repo) stageCaseRenames(ctx context.Context, entries []Entry) error {
	paths := make([]string, len(entries))
	for i, e := range entries {
		paths[i] = e.Path
	}
	renames := caseRenames(os.DirFS(r.Root), paths)
	var gone []string
	var moved []Entry
	for _, e := range entries {
		if name, ok := renames[e.Path]; ok {
			gone, moved = append(gone, e.Path), append(moved, Entry{Mode: e.Mode, ID: e.ID, Path: name})
		}
	}
	if err := r.feed(ctx, gone, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
		return err
	}
	return r.enter(ctx, moved)
}

// caseRenames maps each tracked path that files lists in other letter case to its name there.
func caseRenames(files fs.FS, tracked []string) map[string]string {
	known := pathSet{} // the tracked files, and the folders that hold them
	for _, name := range tracked {
		for ; name != "." && !known[name]; name = path.Dir(name) {
			known[name] = true
		}
	}
	listings := map[string][]string{}
	var spell func(name string) string
	spell = func(name string) string {
		if name == "." {
			return name
		}
		parent, base := path.Dir(name), path.Base(name)
		dir := spell(parent)
		listing, read := listings[dir]
		if !read {
			entries, _ := fs.ReadDir(files, dir) // a folder that is gone or unreadable renames nothing
			for _, entry := range entries {
				listing = append(listing, entry.Name())
			}
			listings[dir] = listing
		}
		if _, listed := slices.BinarySearch(listing, base); !listed {
			// A name that is not listed and still opens is there in another spelling.
			if _, err := fs.Lstat(files, path.Join(dir, base)); err == nil {
				// Two tracked names, such as Docs and docs, may share one place on disk. Nobody renamed those.
				i := slices.IndexFunc(listing, func(other string) bool { return strings.EqualFold(other, base) })
				if i >= 0 && !known[path.Join(parent, listing[i])] {
					base = listing[i]
				}
			}
		}
		return path.Join(dir, base)
	}
	renames := map[string]string{}
	for _, name := range tracked {
		if now := spell(name); now != name {
			renames[name] = now
		}
	}
	return renames
}
