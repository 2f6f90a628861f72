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
func (t *try) materialDir() string { return filepath.Join(scratchDir(t.Site, t.owner), "material") }

func (t *try) material(name, file, content string) (prompt.Material, error) {
	if len(content) <= inlineBytes {
		return prompt.Material{Name: name, Text: content}, nil
	}
	path := filepath.Join(t.materialDir(), file)
	return prompt.Material{Name: name, Path: path}, os.WriteFile(path, []byte(content), 0o600)
}

// diff returns the job's whole change.
func (t *try) diff() (prompt.Material, error) {
	path := filepath.Join(t.materialDir(), "change.diff")
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return prompt.Material{}, err
	}
	err = t.Repo.Diff(t.ctx, f, t.Base, t.Commit)
	head, readErr := io.ReadAll(io.NewSectionReader(f, 0, inlineBytes+1))
	if err := errors.Join(err, readErr, f.Close()); err != nil || len(head) > inlineBytes || !utf8.Valid(head) {
		return prompt.Material{Path: path}, err
	}
	return prompt.Material{Text: string(head)}, nil
}

// attach copies the ticket's attachments, so that no agent has reason to enter the user's checkout.
func (t *try) attach() (paths []string, err error) {
	for i, name := range t.ticket().Attach {
		to := filepath.Join(t.materialDir(), "attached", strconv.Itoa(i+1), filepath.Base(name))
		if err := copyAll(AttachmentPath(t.run.Checkout, name), to); err != nil {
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

func copyAll(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(to), os.MkdirAll(filepath.Dir(to), 0o700)); err != nil {
		return err
	}
	if info.IsDir() {
		return os.CopyFS(to, os.DirFS(from))
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is neither a file nor a folder")
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Close())
}
