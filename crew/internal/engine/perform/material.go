package perform

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"unicode/utf8"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// inlineBytes is the most text of one piece that goes into a prompt itself.
const inlineBytes = 96 << 10

// materialDir holds what an agent is handed by path. It may read nothing else of foreman's.
func (t *try) materialDir() string { return t.scratch("material") }

func (t *try) material(name, file, content string) (prompt.Material, error) {
	if len(content) <= inlineBytes {
		return prompt.Material{Name: name, Text: content}, nil
	}
	path := filepath.Join(t.materialDir(), file)
	return prompt.Material{Name: name, Path: path}, t.workspace.Machine().WriteFile(path, []byte(content))
}

// diffFile writes a diff, which may be huge, to a file that the caller must discard.
func (t *try) diffFile(name, from, to string) (*os.File, error) {
	if err := os.MkdirAll(t.steps, 0o700); err != nil {
		return nil, err
	}
	f, err := os.Create(filepath.Join(t.steps, name))
	if err != nil {
		return nil, err
	}
	if err := t.Repo.Diff(t.ctx, f, from, to); err != nil {
		discard(f)
		return nil, err
	}
	return f, nil
}

func discard(f *os.File) { _, _ = f.Close(), os.Remove(f.Name()) }

func fromStart(f *os.File) io.Reader { return io.NewSectionReader(f, 0, math.MaxInt64) }

// diff returns a diff as text if it has at most that many bytes, and else by path.
func (t *try) diff(name, from, to string, most int) (prompt.Material, error) {
	f, err := t.diffFile(name, from, to)
	if err != nil {
		return prompt.Material{}, err
	}
	defer discard(f)
	head, err := io.ReadAll(io.NewSectionReader(f, 0, int64(most)+1))
	if err != nil || len(head) <= most && utf8.Valid(head) {
		return prompt.Material{Text: string(head)}, err
	}
	path := filepath.Join(t.materialDir(), name)
	return prompt.Material{Path: path}, t.workspace.CopyIn(t.ctx, path, f.Name())
}

// change returns the job's whole change, with the diff of generated files apart.
func (t *try) change(changes []verify.Change) (c prompt.Change, err error) {
	if c.Generated, err = t.generated(changes); err != nil {
		return c, err
	}
	written := t.Commit
	if len(c.Generated) > 0 {
		var paths []string
		for i, file := range c.Generated {
			paths, c.Generated[i].Path = append(paths, file.Path), text.Line(file.Path)
		}
		if written, err = t.Repo.Overlay(t.ctx, t.Commit, t.Base, paths); err != nil {
			return c, err
		}
		rest, err := t.diff("generated.diff", written, t.Commit, 0)
		if err != nil {
			return c, err
		}
		c.GeneratedDiff = rest.Path
	}
	c.Diff, err = t.diff("change.diff", t.Base, written, inlineBytes)
	return c, err
}

// attach copies attachments, so that no agent has reason to enter the user's checkout.
func (t *try) attach(names []string) (paths []string, err error) {
	for i, name := range names {
		to := filepath.Join(t.materialDir(), "attached", strconv.Itoa(i+1), filepath.Base(name))
		if err := t.workspace.CopyIn(t.ctx, to, AttachmentPath(t.run.Checkout, name)); err != nil {
			return nil, fmt.Errorf("cannot attach %s: %w", name, err)
		}
		paths = append(paths, to)
	}
	return paths, nil
}

// AttachmentPath returns where a ticket's attachment is.
func AttachmentPath(checkout, name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(checkout, name)
}
