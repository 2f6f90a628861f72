package site

import (
	"context"
	"slices"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/project"
	"github.com/foreman/foreman/tickets/config"
)

// Commands lists the commands of a config that build and test the project.
func Commands(c config.Config) []string { return slices.Concat(c.Setup, c.Gates, c.FinalGates) }

// Siblings lists what a checkout and its config name outside the repository.
func Siblings(ctx context.Context, checkout *git.Repo, c config.Config) []project.Sibling {
	entries, _ := checkout.Entries(ctx, "HEAD") // none before the first commit
	files := slices.Clone(c.Copy)
	for _, e := range entries {
		if e.Symlink() || project.IsManifest(e.Path) {
			files = append(files, e.Path)
		}
	}
	return project.Siblings(checkout.Root, checkout.Root, files, Commands(c))
}
