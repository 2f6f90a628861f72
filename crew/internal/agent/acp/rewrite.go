package acp

import (
	"bytes"
	"os"
)

// rewrite undoes what an agent does to a file of the project just by starting. Qwen Code stamps
// its settings with a version, which would count against a worker and void a reader's verdict.
type rewrite struct {
	path          string
	before, after []byte
}

// watchRewrite remembers a file before the agent starts. It returns nil if there is no such file.
func watchRewrite(path string) *rewrite {
	before, err := os.ReadFile(path)
	if err != nil {
		return nil
	}
	return &rewrite{path: path, before: before}
}

// undo is first called before the model can have acted. Later calls undo only that same change, and leave a worker's edits.
func (r *rewrite) undo() {
	if r == nil {
		return
	}
	now, err := os.ReadFile(r.path)
	if r.after == nil {
		r.after = now
	}
	if err == nil && bytes.Equal(now, r.after) && !bytes.Equal(now, r.before) {
		_ = os.WriteFile(r.path, r.before, 0o600) // if it stays, the checks report it
	}
}
