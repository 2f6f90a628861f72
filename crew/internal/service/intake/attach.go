package intake

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

const maxAttachment = 32 << 20

// Attach keeps a copy of a file in foreman's own state, and returns its path as a ticket names it.
// The same name and content give the same path.
func Attach(s *site.Site, name string, content io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(content, maxAttachment+1))
	switch {
	case err != nil:
		return "", refuse.Input("cannot attach %s: %v", name, err)
	case len(data) == 0:
		return "", refuse.Input("%s is empty, so there is nothing to attach; to catch a command's errors too, add 2>&1", name)
	case len(data) > maxAttachment:
		return "", refuse.Input("%s is over the limit of 32 MiB for an attachment; attach the part that matters", name)
	}
	dir := filepath.Join(attachedDir(s), fmt.Sprintf("%.6x", sha256.Sum256(data)))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(dir, ".part")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.Remove(f.Name()) }()
	_, err = f.Write(data)
	path := filepath.Join(dir, fileName(name, data))
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if rel, _ := filepath.Rel(s.Repo.Root, path); filepath.IsLocal(rel) { // it then outlasts a renaming of the checkout
		path = rel
	}
	return path, err
}

func attachedDir(s *site.Site) string { return filepath.Join(s.Store.Dir(), "attached") }

// DropUnused deletes the copies that no open run names, nor a ticket that waits for the next run. It returns their size.
func DropUnused(s *site.Site, runs []*ledger.Run) (freed int64, err error) {
	var named strings.Builder
	for _, run := range runs {
		for _, t := range run.Tickets {
			if run.Open() || t.AwaitsApproval() {
				fmt.Fprintln(&named, t.Attach, t.Latest().Attach)
			}
		}
		for _, f := range run.Flows {
			if run.Open() {
				named.Write(f.Input)
			}
		}
	}
	folders, _ := os.ReadDir(attachedDir(s)) // nothing may ever have been attached
	for _, folder := range folders {
		if strings.Contains(named.String(), folder.Name()) {
			continue
		}
		dir := filepath.Join(attachedDir(s), folder.Name())
		files, _ := os.ReadDir(dir) // a figure for the user, no more
		for _, f := range files {
			if info, err := f.Info(); err == nil {
				freed += info.Size()
			}
		}
		err = errors.Join(err, os.RemoveAll(dir))
	}
	_ = os.Remove(attachedDir(s)) // only if it is empty
	return freed, err
}

// fileName gives an image the extension of its format, since agents tell an image by that.
func fileName(name string, data []byte) string {
	name = strings.TrimSpace(text.Line(filepath.Base(name)))
	format, isImage := strings.CutPrefix(http.DetectContentType(data), "image/")
	if ext := strings.Replace(strings.ToLower(filepath.Ext(name)), "jpg", "jpeg", 1); isImage && format != "bmp" && ext != "."+format {
		name += "." + format
	}
	return name
}
