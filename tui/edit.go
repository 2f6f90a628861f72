package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets"
)

// source is the origin of what the dashboard proposes.
const source = "dashboard"

const blankTicket = `---
class: workhorse   # or fast, or frontier
write_set: []      # the paths that it may change, such as [store/booking.go, "store/**/*_test.go"]
after: []          # the tickets that must be in first
---
## TASK

`

// draft is a ticket in the user's editor. Its file stays until it is proposed or
// discarded, and is what opens the next time, so that a faulty edit is never lost.
type draft struct {
	id       string // empty for a new ticket, which takes its id when it is proposed
	path     string
	original string
}

func (m *model) newTicket() {
	m.edit(draft{path: filepath.Join(m.store.Dir, "drafts", "new.md"), original: blankTicket})
}

func (m *model) editTicket(t tickets.Ticket) {
	m.edit(draft{id: t.ID, path: filepath.Join(m.store.Dir, "drafts", m.runID(), t.ID+".md"), original: t.Markdown()})
}

func userEditor() string { return cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi") }

// editorOn returns the user's editor, and the command that runs it. As in git, the variable is a command line.
func editorOn(args ...string) (editor string, cmd *exec.Cmd) {
	editor = userEditor()
	return editor, exec.Command("/bin/sh", append([]string{"-c", editor + ` "$@"`, editor}, args...)...)
}

func (m *model) edit(d draft) {
	m.request("opening the editor", func(context.Context, *crew.Crew) (func(*model), error) {
		_, err := os.Stat(d.path)
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.Join(os.MkdirAll(filepath.Dir(d.path), 0o700), os.WriteFile(d.path, []byte(d.original), 0o600))
		}
		if err != nil {
			return nil, err
		}
		editor, cmd := editorOn(d.path)
		return func(m *model) {
			m.handOver(foreground{Cmd: cmd}, func(m *model, err error) {
				if err != nil {
					m.fail(fmt.Errorf("nothing is proposed, since %s failed (%w); the text is in %s, and opens again next time", editor, err, d.path))
					return
				}
				m.propose(d)
			})
		}, nil
	})
}

func (m *model) propose(d draft) {
	id := cmp.Or(d.id, m.view.FreeID())
	m.request("proposing "+id, func(ctx context.Context, c *crew.Crew) (func(*model), error) {
		data, err := os.ReadFile(d.path)
		if err != nil {
			return nil, err
		}
		if string(data) == d.original {
			return func(m *model) { m.remark("nothing was changed") }, os.Remove(d.path)
		}
		t, err := tickets.Parse(id+".md", data)
		if err == nil {
			err = c.Propose(ctx, []tickets.Ticket{t}, "", source)
		}
		if err != nil {
			return func(m *model) { m.offerToEditAgain(d, err) }, nil
		}
		return func(m *model) { m.seek(id); m.succeed("proposed " + id); m.refreshFanout() }, os.Remove(d.path)
	})
}

func (m *model) offerToEditAgain(d draft, fault error) {
	m.quitting = false
	m.open(&menu{title: "The ticket is not proposed", about: fault.Error(), choices: []choice{
		{"e", "Edit it again", func(m *model) { m.edit(d) }},
		{key: "n", label: "Keep the text for the next time that I open it"},
		{"D", "Discard the text", func(m *model) {
			m.ask("discarding", "discarded", func(context.Context, *crew.Crew) error { return os.Remove(d.path) })
		}},
	}})
}
