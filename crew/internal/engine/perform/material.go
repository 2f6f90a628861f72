package perform

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"unicode/utf8"

	"github.com/foreman/foreman/crew/internal/engine/prompt"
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

// diff returns the job's whole change. It may be huge, so it goes through a file.
func (t *try) diff() (prompt.Material, error) {
	f, err := os.Create(filepath.Join(t.steps, "change.diff"))
	if err != nil {
		return prompt.Material{}, err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	err = t.Repo.Diff(t.ctx, f, t.Base, t.Commit)
	head, readErr := io.ReadAll(io.NewSectionReader(f, 0, inlineBytes+1))
	if err := errors.Join(err, readErr, f.Close()); err != nil || len(head) <= inlineBytes && utf8.Valid(head) {
		return prompt.Material{Text: string(head)}, err
	}
	path := filepath.Join(t.materialDir(), "change.diff")
	return prompt.Material{Path: path}, t.workspace.CopyIn(t.ctx, path, f.Name())
}

// attach copies the ticket's attachments, so that no agent has reason to enter the user's checkout.
func (t *try) attach() (paths []string, err error) {
	for i, name := range t.ticket().Attach {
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
