package diffview

import "strings"

// entry is one line of the file list: a file, or a folder above the entries that follow.
type entry struct {
	name  string
	depth int
	file  int // none for a folder
}

// listEntries lays the files out as a tree, if that is shown.
func (v *View) listEntries() []entry {
	if v.layout.listW == 0 {
		return nil
	}
	return v.diff.tree(nil, 0, len(v.diff.files), 0, 0)
}

// tree appends the files from one index up to another, whose paths share their first skip bytes.
// A folder that holds only one other folder shares its line.
func (d *Diff) tree(entries []entry, from, to, skip, depth int) []entry {
	for from < to {
		rest := d.files[from].path[skip:]
		top, _, nested := strings.Cut(rest, "/")
		if !nested {
			entries = append(entries, entry{rest, depth, from})
			from++
			continue
		}
		end, folder := from, rest[:strings.LastIndexByte(rest, '/')+1]
		for ; end < to && strings.HasPrefix(d.files[end].path[skip:], top+"/"); end++ {
			for !strings.HasPrefix(d.files[end].path[skip:], folder) {
				folder = folder[:strings.LastIndexByte(folder[:len(folder)-1], '/')+1]
			}
		}
		entries = d.tree(append(entries, entry{folder, depth, none}), from, end, skip+len(folder), depth+1)
		from = end
	}
	return entries
}
