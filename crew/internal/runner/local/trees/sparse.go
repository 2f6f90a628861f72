package trees

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner"
)

// sparsePatterns returns those of the user's checkout, widened to take in what s.Include covers.
// It returns nothing if that checkout is not sparse.
func sparsePatterns(ctx context.Context, repo *git.Repo, l *layout, s runner.State) string {
	gitDir, _ := git.Dir(s.From)
	patterns, err := os.ReadFile(filepath.Join(gitDir, "info", "sparse-checkout"))
	if err != nil {
		return ""
	}
	// The file stays after git sparse-checkout disable.
	if on, _ := repo.In(s.From).Run(ctx, "config", "--type=bool", "core.sparseCheckout"); on != "true" {
		return ""
	}
	var wanted []string
	for name, dir := range l.isDir {
		if !dir && s.Include.Covers(name) {
			wanted = append(wanted, name)
		}
	}
	for _, sub := range l.submodules {
		wanted = append(wanted, sub.Path)
	}
	slices.Sort(wanted)
	lines := strings.Split(strings.TrimSpace(strings.ReplaceAll(string(patterns), "\r\n", "\n")), "\n")
	if cone, _ := repo.In(s.From).Run(ctx, "config", "--type=bool", "core.sparseCheckoutCone"); cone == "true" && len(lines) >= 2 {
		// A new file is not in the tree yet, and needs its neighbours too.
		lines = widenCone(lines, slices.Concat(wanted, s.Include), l)
	} else {
		for _, name := range wanted {
			lines = append(lines, "/"+patternEscapes.Replace(name))
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

var patternEscapes = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// widenCone adds to a cone's patterns the files that lie beside each path, or in a folder above it.
// In a cone, "/a/" is all of a folder, unless "!/a/*/" follows and leaves only its own files.
func widenCone(lines, paths []string, l *layout) []string {
	has := map[string]bool{}
	for _, line := range lines {
		has[line] = true
	}
	var added []string
	for _, name := range paths {
		parts := strings.Split(name, "/")
		for n := 1; n < len(parts) && l.isDir[path.Join(parts[:n]...)]; n++ {
			folder := "/" + patternEscapes.Replace(path.Join(parts[:n]...)) + "/"
			shallow := "!" + folder + "*/"
			if !has[folder] {
				has[folder], has[shallow], added = true, true, append(added, folder, shallow)
			} else if !has[shallow] {
				break
			}
		}
	}
	return append(lines, added...)
}

// writeSparse gives a worktree's git directory its sparse patterns, if there are any.
func writeSparse(gitDir, patterns string) error {
	if patterns == "" {
		return nil
	}
	if err := os.MkdirAll(filepath.Join(gitDir, "info"), 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(gitDir, "info", "sparse-checkout"), []byte(patterns), 0o644)
}
