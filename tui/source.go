package tui

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/rogpeppe/go-internal/diff"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets/text"
)

// loadFiles reads the files that the diff needs beside its hunks.
func (m *model) loadFiles() {
	r := &m.review
	if r.ends == nil || len(r.Wanted()) == 0 {
		m.slots.files.idle()
		return
	}
	read, ends, wanted := m.reader, *r.ends, slices.Clone(r.Wanted())
	if !m.slots.files.due(fmt.Sprint(r.subject, ends), fmt.Sprint(wanted)) {
		return
	}
	m.load(&m.slots.files, func(ctx context.Context, post poster) {
		files, failed := map[string][]byte{}, map[string]error{}
		for _, name := range wanted {
			files[name], failed[name] = read.File(ctx, ends, name)
		}
		post(func(m *model) {
			r.SetFiles(files)
			if err := failed[r.Place().Path]; err != nil && !errors.Is(err, fs.ErrNotExist) {
				m.fail(err)
			}
		})
	})
}

// showMore adds context to the cursor's hunk, or shows all of its file.
func (m *model) showMore(whole bool) {
	more := m.review.Expand
	if m.inPane = true; whole {
		more = m.review.ToggleWhole
	}
	if !more() {
		m.remark("this file has no more lines to show")
	} else if !whole { // the new lines may all be off the screen
		m.succeed("ten more lines above and below")
	}
}

func (m *model) toggleSelect() {
	if m.inPane = true; !m.review.ToggleSelect() {
		m.remark("move to a line of code first")
	}
}

// copySelection asks the terminal to put the selected lines on the clipboard, which also works over ssh.
func (m *model) copySelection() {
	lines := m.review.Selection().Lines
	if len(lines) == 0 {
		m.remark("move to a line of code first")
		return
	}
	m.review.endSelection()
	m.later(func() tea.Msg {
		_, _ = io.WriteString(m.out, ansi.SetSystemClipboard(strings.Join(lines, "\n")))
		return nil
	})
	m.succeed("sent " + text.Count(len(lines), "line") + " to the terminal's clipboard")
}

func (m *model) whyNoEditor() string {
	switch place := m.review.Place(); {
	case place.Path == "" || m.review.ends == nil:
		return "there is no file here to open"
	case place.EditLine == 0:
		return "this change deletes the file"
	}
	return ""
}

// openInEditor opens a copy of the cursor's file, since the work is in no folder that the user could safely change.
// What they change in the copy becomes a comment. It is read-only if no worker could be given one.
func (m *model) openInEditor() {
	place, ends, read := m.review.Place(), *m.review.ends, m.reader
	dir := filepath.Join(m.store.Dir, "copy")
	file, mode := filepath.Join(dir, path.Base(place.Path)), readOnly
	var suggest func(m *model, patch string)
	if m.whyNoComment() == "" {
		mode, suggest = 0o600, m.suggestion()
	}
	m.request("opening the editor", func(ctx context.Context, _ *crew.Crew) (func(*model), error) {
		data, err := read.File(ctx, ends, place.Path)
		if err == nil { // the copy stays until the next, since a windowed editor may return before it has read it
			err = errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700), os.WriteFile(file, data, mode))
		}
		if err != nil {
			return nil, err
		}
		editor, cmd := editorOn(atLine(userEditor(), file, place.EditLine)...)
		return func(m *model) {
			m.handOver(foreground{Cmd: cmd}, func(m *model, err error) {
				switch {
				case err != nil:
					m.fail(fmt.Errorf("%s failed (%w); set $EDITOR to your editor", editor, err))
				case suggest == nil:
					m.remark("that was a read-only copy, since no open ticket made this change")
				default:
					m.readCopy(file, place.Path, data, suggest)
				}
			})
		}, nil
	})
}

const readOnly fs.FileMode = 0o400

// readCopy hands on what the user changed in their copy of the file at name.
func (m *model) readCopy(file, name string, before []byte, suggest func(m *model, patch string)) {
	m.request("reading your changes", func(context.Context, *crew.Crew) (func(*model), error) {
		after, err := os.ReadFile(file)
		if err == nil { // an editor that is still open must not seem to save changes that nobody will read
			err = os.Chmod(file, readOnly)
		}
		if err != nil {
			return nil, err
		}
		_, patch, changed := strings.Cut(string(diff.Diff(name, before, name, after)), "\n@@")
		if !changed {
			return func(m *model) { m.remark("you changed nothing; a change that you save there becomes a comment") }, nil
		}
		return func(m *model) { suggest(m, "@@"+patch) }, nil
	})
}

// atLine returns the arguments that have an editor open a file at a line.
func atLine(editor, file string, line int) []string {
	program, _, _ := strings.Cut(strings.TrimSpace(editor), " ")
	n := strconv.Itoa(line)
	switch filepath.Base(program) {
	case "code", "code-insiders", "codium", "cursor", "windsurf":
		return []string{"--goto", file + ":" + n}
	case "subl", "zed", "hx", "helix":
		return []string{file + ":" + n}
	case "idea", "goland", "pycharm", "webstorm", "kate", "mate":
		return []string{"--line", n, file}
	}
	return []string{"+" + n, file}
}
