package tui

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets/text"
)

// filesKey is where the drafts hold the box's attachments, one path a line, so that they last as long as its words.
func (d *prompt) filesKey() string { return d.title + "\nfiles" }

func (d *prompt) files(m *model) []string {
	return strings.FieldsFunc(m.drafts[d.filesKey()], func(r rune) bool { return r == '\n' })
}

// attached names the box's attachments, if it has any.
func (d *prompt) attached(m *model) string {
	var names []string
	for _, path := range d.files(m) {
		names = append(names, filepath.Base(path))
	}
	if names == nil {
		return ""
	}
	return "Attached: " + text.List(names, 6) + "\n"
}

// askForFile asks which file goes with the words in the box.
func (d *prompt) askForFile(m *model) {
	ask := &prompt{
		title: "Attach a file", short: true, mayBeEmpty: true,
		about: "Type the path of a log or a screenshot, or drop the file here. An empty line takes off all that is attached.",
	}
	ask.submit = func(m *model, typed string, done func(*model)) {
		if typed == "" {
			delete(m.drafts, d.filesKey())
			d.text = scroll{}
			return
		}
		m.request("attaching", func(_ context.Context, c *crew.Crew) (func(*model), error) {
			kept, err := attachFile(c, typed)
			if err != nil {
				return nil, err
			}
			return func(m *model) {
				if done(m); !slices.Contains(d.files(m), kept) {
					m.drafts[d.filesKey()] += kept + "\n"
				}
				d.text = scroll{}
			}, nil
		})
	}
	m.prompt(ask)
}

// attachFile takes a path as it is or, if there is no such file, as a terminal quotes one that is dropped on it.
func attachFile(c *crew.Crew, path string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		path = strings.ReplaceAll(strings.Trim(path, `'"`), `\`, "")
		if rest, ok := strings.CutPrefix(path, "~/"); ok {
			path = filepath.Join(os.Getenv("HOME"), rest)
		}
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%s is not a file, so nothing was attached; ctrl+t has the path, to correct it", path)
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }()
	return c.Attach(path, f)
}
