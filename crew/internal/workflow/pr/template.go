package pr

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/tickets/text"
)

const maxTemplate = 10000

// template returns the repository's pull request template as the base has it, or "". It looks where GitHub does.
func template(ctx context.Context, repo *git.Repo, base string) string {
	files, _ := repo.Files(ctx, base) // a body can do without
	for _, dir := range []string{".github", ".", "docs"} {
		i := slices.IndexFunc(files, func(file string) bool {
			name := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path.Base(file)), ".md"), ".txt")
			return name == "pull_request_template" && path.Dir(file) == dir
		})
		if i < 0 {
			continue
		}
		if data, err := repo.Show(ctx, base, files[i]); err == nil && len(data) <= maxTemplate {
			plain := text.Plain(strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n"))
			return strings.TrimSpace(redact.KeepOpen(redact.Unmarked(plain))) // its examples must close no issue
		}
	}
	return ""
}

var (
	hidden         = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)<!--.*?-->`) })
	summaryHeading = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^(?:#{1,6} |\*\*).*\b(?:summary|description|overview|what|why|motivation|changes?)\b.*$`)
	})
)

// fillTemplate puts the goal under the template's heading for it, and the tickets at the end.
// The rest stays as it is: foreman ticks no box and answers no question for the user.
func fillTemplate(template, goal string, rows, risks []string) string {
	if template == "" {
		return body(goal, rows, risks)
	}
	visible := hidden().ReplaceAllStringFunc(template, func(s string) string { return strings.Repeat(" ", len(s)) })
	at := summaryHeading().FindStringIndex(visible)
	if at == nil || goal == "" || len(quoted(goal))+len(strings.Join(rows, "")) > maxBody {
		return body(goal, rows, risks) + "\n\n---\n\n" + template
	}
	end := at[0] + len(strings.TrimRight(visible[at[0]:at[1]], " "))
	return template[:end] + "\n\n" + quoted(goal) + "\n" + template[end:] + "\n\n" + body("", rows, risks)
}
