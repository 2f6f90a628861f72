package trees

import "cmp"

// From returns the user's checkout that the last Reset copied from.
func (t *Tree) From() string {
	rec, _ := t.record() // every operation that makes a worktree usable reports a damaged record
	return cmp.Or(rec.State.From, t.pool.repo.Root)
}

// Private returns a folder outside the worktree that lasts as long as it does. It may not exist yet.
func (t *Tree) Private() string { return t.file("private") }
