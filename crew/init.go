package crew

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/repo/pagesync"
	"github.com/foreman/foreman/crew/internal/repo/project"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/tickets/config"
)

// Init writes the checkout's config, with comments, and returns its path and the
// settings that it proposes. A config that is there already is never replaced.
func (c *Crew) Init(ctx context.Context) (path string, proposed config.Config, err error) {
	if err := c.mayRequest(); err != nil {
		return "", proposed, err
	}
	path = site.ConfigPath(c.Root())
	if _, err := os.Lstat(path); err == nil {
		return "", proposed, refuse.Input("%s is there already, and stays as it is; edit it, or move it away to start anew", path)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return "", proposed, err
	}
	survey, err := c.site.Survey(ctx, c.Root(), false)
	if err != nil {
		return "", proposed, err
	}
	// What the user's own file sets is theirs, and is not copied into the repository.
	found := survey.Terms.Config
	for _, key := range survey.Proposed {
		switch key {
		case "gates":
			proposed.Gates = found.Gates
		case "setup":
			proposed.Setup = found.Setup
		case "copy":
			proposed.Copy = found.Copy
		}
	}
	files, _ := c.site.Repo.In(c.Root()).Files(ctx, "HEAD") // none before the first commit
	proposed.Shared, proposed.Regenerate = project.Sharing(files)
	if err := pagesync.Ensure(c.Root()); err != nil {
		return "", proposed, err
	}
	return path, proposed, renameio.WriteFile(path, []byte(config.Template(proposed)), 0o644, renameio.WithTempDir(filepath.Dir(path)))
}
