// Package intake takes in what comes with a goal: an issue on GitHub, and attached files.
package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// maxComments bounds the bytes of comments that are taken. GitHub itself bounds the body.
const maxComments = 64 << 10

var onlyURL = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^<?(https?://|www\.)\S+$`) })

// Read returns the origin of a goal: the user's words, and the issue if one is named. A goal that is only
// an issue's number or URL names that issue. Any other URL alone is refused.
func Read(ctx context.Context, s *site.Site, goal, issue string) (ledger.Origin, error) {
	words := strings.TrimSpace(goal)
	if _, names := github.ParseIssue(words); names && issue == "" {
		issue, words = words, ""
	}
	if issue == "" && onlyURL().MatchString(words) {
		return ledger.Origin{}, refuse.Input("the goal is only a URL, and agents cannot be relied on to open it; " +
			"say in words what to do, and save the page as a file for --attach")
	} else if issue == "" {
		return ledger.Origin{Goal: goal}, nil
	}
	ref, ok := github.ParseIssue(issue)
	if !ok {
		return ledger.Origin{}, refuse.Input("%q names no issue; give its number, OWNER/NAME#NUMBER, or its URL", text.Clip(issue, 200))
	}
	var remotes []string
	for _, name := range []string{"upstream", "origin"} { // a fork has no issues of its own
		if url, err := s.Repo.RemoteURL(ctx, name); err == nil {
			remotes = append(remotes, url)
		}
	}
	read, err := github.ReadIssue(ctx, s.Env, ref, remotes...)
	if e, ok := errors.AsType[*github.Error](err); ok && e.Wait == 0 {
		return ledger.Origin{}, refuse.AsInput(err)
	} else if err != nil {
		return ledger.Origin{}, err
	}
	o := ledger.Origin{Issue: ledger.Issue{Repo: read.Repo.String(), Number: read.Number, URL: read.URL}, Material: material(read)}
	o.Goal = cmp.Or(words, "Resolve issue "+o.Issue.String())
	return o, nil
}

// material is an issue as its page shows it. Of a very long discussion it keeps the latest comments.
func material(issue github.Issue) string {
	var comments []string
	size := 0
	for i, c := range slices.Backward(issue.Comments) {
		comment := post(c.Actor, c.At, c.Body)
		if size += len(comment); size > maxComments {
			comments = append(comments, fmt.Sprintf("(%s left out, for length)", text.Count(i+1, "earlier comment")))
			break
		}
		comments = append(comments, comment)
	}
	slices.Reverse(comments)
	head := fmt.Sprintf("Issue %s#%d: %s", issue.Repo, issue.Number, text.Line(issue.Title))
	if issue.Closed {
		head += "\nIt is closed."
	}
	opening := post(issue.Opening.Actor, issue.Opening.At, issue.Opening.Body)
	return text.Visible(strings.Join(append([]string{head, opening}, comments...), "\n\n"))
}

// post indents what someone wrote, so that it cannot pass for another person's.
func post(author string, at time.Time, body string) string {
	body = strings.TrimSpace(withoutComments(text.Visible(body)))
	return fmt.Sprintf("%s wrote on %s:\n  %s", cmp.Or(author, "Someone"), at.Format(time.DateOnly), strings.ReplaceAll(cmp.Or(body, "(nothing)"), "\n", "\n  "))
}
