package trees

import (
	"bytes"
	"encoding/gob"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/foreman/foreman/crew/internal/base/durable"
)

// stamp is how a path that setup made looked. It leaves out the change time, which moves whenever
// pnpm or uv link the same file into another worktree.
type stamp struct {
	Mode    fs.FileMode
	Size    int64
	ModTime int64
}

func stampOf(d fs.DirEntry) stamp {
	if d.IsDir() {
		return stamp{Mode: fs.ModeDir}
	}
	info, err := d.Info()
	if err != nil {
		return stamp{}
	}
	return stamp{Mode: info.Mode(), Size: info.Size(), ModTime: info.ModTime().UnixNano()}
}

// inventory is every file and folder that setup made.
type inventory map[string]stamp

func (t *Tree) loadInventory() (inventory, error) {
	data, err := os.ReadFile(t.file("made"))
	if err != nil {
		return nil, err
	}
	var made inventory
	err = gob.NewDecoder(bytes.NewReader(data)).Decode(&made)
	return made, err
}

// saveInventory uses gob, which keeps names that are not UTF-8 and is quick on 100,000 of them.
func (t *Tree) saveInventory(made inventory) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(made); err != nil {
		return err
	}
	return durable.WriteFile(t.file("made"), data.Bytes())
}

// strays visits what lies beneath dir and is not in l, and enters a folder if visit says so.
// git clean would not do: it overlooks special files, and a .git in a tracked folder.
func (t *Tree) strays(l *layout, dir string, visit func(name string, d fs.DirEntry) (enter bool, err error)) error {
	entries, err := os.ReadDir(filepath.Join(t.Dir, dir))
	if err != nil {
		return err
	}
	for _, d := range entries {
		name := dir + d.Name()
		if name == ".git" || d.Name() == ".git" && slices.Contains(l.attached, name) {
			continue
		}
		enter, tracked := l.isDir[name]
		if !tracked || enter != d.IsDir() {
			if enter, err = visit(name, d); err != nil {
				return err
			}
		}
		if enter && d.IsDir() {
			if err := t.strays(l, name+"/", visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// sweep deletes all that is neither in l nor made by setup, inside node_modules too. If anything that
// setup made was changed or deleted, or is now tracked, the rest goes as well and setup is due again.
func (t *Tree) sweep(rec *record, l *layout) error {
	if rec.Setup != "" {
		if made, err := t.loadInventory(); err == nil {
			if whole, err := t.sweepAround(l, made); err != nil || whole {
				return err
			}
		}
	}
	if rec.Setup != "" || rec.Pending != "" {
		rec.Setup, rec.Pending, rec.Made = "", "", nil
		if err := t.save(*rec); err != nil {
			return err
		}
	}
	_, err := t.sweepAround(l, nil)
	return err
}

// sweepAround deletes the strays other than made, and reports whether all of made is as it was.
func (t *Tree) sweepAround(l *layout, made inventory) (whole bool, err error) {
	found := 0
	for name, was := range made {
		if was.Mode.IsDir() && l.isDir[name] {
			found++
		}
	}
	err = t.strays(l, "", func(name string, d fs.DirEntry) (bool, error) {
		_, tracked := l.isDir[name]
		if was, ok := made[name]; ok && !tracked && was == stampOf(d) {
			found++
			return true, nil
		}
		return false, remove(filepath.Join(t.Dir, name))
	})
	return found == len(made), err
}
