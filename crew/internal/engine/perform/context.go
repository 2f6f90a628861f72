package perform

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// others returns the other tickets that serve this one's goal, with those that it comes after or before first.
func (t *try) others() (others prompt.Others) {
	const most = 30
	own := t.ticket()
	var near, far []*ledger.Ticket
	for _, other := range t.run.Tickets {
		switch {
		case own.Goal == "" || other.Goal != own.Goal || other.ID == own.ID || other.Kind == tickets.Scout || other.State == ledger.Cancelled:
		case slices.Contains(own.After, other.ID) || slices.Contains(other.After, own.ID):
			near = append(near, other)
		default:
			far = append(far, other)
		}
	}
	all := slices.Concat(near, far)
	for _, other := range all[:min(len(all), most)] {
		others.Listed = append(others.Listed, prompt.Other{
			ID: other.ID, Title: text.Line(other.Title), Task: text.Clip(text.Line(other.Section("TASK")), 300),
			Paths: text.Clip(text.Line(strings.Join(other.WriteSet, ", ")), 200),
		})
	}
	others.More = len(all) - len(others.Listed)
	return others
}

// instructions returns the repository's files of instructions for agents, from its root and from the folders
// above the changed files. They are read from the base, so that a change cannot instruct its own verifier.
func (t *try) instructions(changes []verify.Change) (found []prompt.Material, err error) {
	const mostFolders, mostBytes = 100, 16 << 10
	folders := []string{"."}
	for _, c := range changes {
		for dir := path.Dir(c.Path); len(folders) < mostFolders && !slices.Contains(folders, dir); dir = path.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	paths := []string{".github/copilot-instructions.md"}
	for _, dir := range folders {
		paths = append(paths, path.Join(dir, "AGENTS.md"), path.Join(dir, "CLAUDE.md"), path.Join(dir, "GEMINI.md"))
	}
	entries, err := t.Repo.Entries(t.ctx, t.Base, paths...)
	if err != nil {
		return nil, err
	}
	room, seen := mostBytes, map[string]bool{}
	for _, entry := range entries {
		if !entry.IsFile() || seen[entry.ID] || !slices.Contains(paths, entry.Path) { // one is often a link to another, or a copy
			continue
		}
		seen[entry.ID] = true
		data, err := t.Repo.Show(t.ctx, t.Base, entry.Path)
		if err != nil {
			return nil, err
		}
		m := prompt.Material{Name: text.Line(entry.Path)}
		if m.Text, err = text.Decode(entry.Path, data, room); err != nil { // it is too long to quote, or no text
			m.Text, m.Path = "", path.Join(t.materialDir(), "instructions", entry.Path)
			if err := t.workspace.Machine().WriteFile(m.Path, data); err != nil {
				return nil, err
			}
		}
		room -= len(m.Text)
		found = append(found, m)
	}
	return found, nil
}

// generated returns the changed files that a tool wrote, and whose diff is long enough to bury the rest.
func (t *try) generated(changes []verify.Change) (files []verify.Change, err error) {
	const longDiff = 40 // lines
	for _, c := range changes {
		if c.Special || c.Binary || c.From != "" || c.Plus+c.Minus < longDiff && !strings.Contains(c.Path, ".min.") {
			continue
		}
		// What the file says of itself counts only if it said so before the change.
		before, err := t.content(t.Base, c.Path)
		if err != nil {
			return nil, err
		}
		if verify.IsGenerated(c.Path, before) {
			files = append(files, c)
		}
	}
	return files, nil
}

// content returns a file of a commit, or nil if there is none.
func (t *try) content(commit, file string) ([]byte, error) {
	data, err := t.Repo.Show(t.ctx, commit, file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}
