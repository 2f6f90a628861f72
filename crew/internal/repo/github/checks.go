package github

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	api "github.com/google/go-github/v93/github"
)

// CheckState is how a check stands.
type CheckState int

// The states of a check.
const (
	Pending CheckState = iota
	Green
	Red
	Unfinished // cancelled, or waiting for a person: it says nothing of the code
)

// Check is a check run or a commit status.
type Check struct {
	Name, URL string
	State     CheckState
	Summary   string // what it says of itself
	job       int64  // set if it is a job of GitHub Actions, which has a log
	suite     int64
}

// Checks returns the latest result of each of a commit's checks. A token may be allowed only
// the check runs, or only the statuses. hidden then says what was refused, and checks has the rest.
func (c *Client) Checks(ctx context.Context, commit string) (checks []Check, hidden []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	failure := func(what string, err error) error {
		if err == nil {
			return nil
		}
		if err = c.explain("read the "+what, err); !is(err, Forbidden) {
			return err
		}
		hidden = append(hidden, what)
		return nil
	}
	checks, err = collect(c.api.Checks.ListCheckRunsForRefIter(ctx, c.Repo.Owner, c.Repo.Name, commit,
		&api.ListCheckRunsOptions{Filter: new("latest"), ListOptions: wholePage}), fromRun)
	if err == nil {
		checks, err = c.current(ctx, commit, checks)
	}
	if err = failure("checks", err); err != nil {
		return nil, nil, err
	}
	statuses, err := collect(c.api.Repositories.ListStatusesIter(ctx, c.Repo.Owner, c.Repo.Name, commit, &wholePage), fromStatus)
	if err = failure("commit statuses", err); err != nil {
		return nil, nil, err
	}
	for i, s := range statuses { // newest first
		if !slices.ContainsFunc(statuses[:i], func(newer Check) bool { return strings.EqualFold(newer.Name, s.Name) }) {
			checks = append(checks, s)
		}
	}
	return checks, hidden, nil
}

// current drops each job that a later run of its workflow has repeated, as after an edit of the pull request.
// GitHub's "latest" holds only within one run. The name does not show a repeat, since two workflows may share it.
func (c *Client) current(ctx context.Context, commit string, checks []Check) ([]Check, error) {
	follows := func(later, old Check) bool { return old.job != 0 && later.Name == old.Name && later.suite > old.suite }
	if !slices.ContainsFunc(checks, func(old Check) bool {
		return slices.ContainsFunc(checks, func(later Check) bool { return follows(later, old) })
	}) {
		return checks, nil
	}
	runs, err := collect(c.api.Actions.ListRepositoryWorkflowRunsIter(ctx, c.Repo.Owner, c.Repo.Name,
		&api.ListWorkflowRunsOptions{HeadSHA: commit, ListOptions: wholePage}), func(r *api.WorkflowRun) *api.WorkflowRun { return r })
	if err != nil && !is(c.explain("read the workflow runs", err), Forbidden, NotFound) { // a token that may not ask sees every job
		return nil, err
	}
	bySuite := map[int64]*api.WorkflowRun{}
	for _, r := range runs {
		bySuite[r.GetCheckSuiteID()] = r
	}
	return slices.DeleteFunc(slices.Clone(checks), func(old Check) bool {
		return slices.ContainsFunc(checks, func(later Check) bool {
			a, b := bySuite[old.suite], bySuite[later.suite]
			return follows(later, old) && a != nil && b != nil && a.GetWorkflowID() == b.GetWorkflowID() && a.GetEvent() == b.GetEvent()
		})
	}), nil
}

func fromRun(r *api.CheckRun) Check {
	out := r.GetOutput()
	c := Check{Name: r.GetName(), URL: r.GetHTMLURL(), Summary: strings.TrimSpace(out.GetTitle() + "\n" + out.GetSummary() + "\n" + out.GetText())}
	if r.GetApp().GetSlug() == "github-actions" {
		c.job, c.suite = r.GetID(), r.GetCheckSuite().GetID()
	}
	switch conclusion := r.GetConclusion(); {
	case r.GetStatus() != "completed":
	case conclusion == "success" || conclusion == "neutral" || conclusion == "skipped":
		c.State = Green
	case conclusion == "failure" || conclusion == "timed_out":
		c.State = Red
	default:
		c.State = Unfinished
	}
	return c
}

func fromStatus(s *api.RepoStatus) Check {
	states := map[string]CheckState{"success": Green, "failure": Red, "error": Red}
	return Check{Name: s.GetContext(), URL: s.GetTargetURL(), Summary: s.GetDescription(), State: states[s.GetState()]}
}

const maxLog = 8 << 20

// readEnd returns a reader's last bytes, at most limit of them.
func readEnd(r io.Reader, limit int) ([]byte, error) {
	var end bytes.Buffer
	for {
		_, err := io.CopyN(&end, r, int64(limit))
		end.Next(max(0, end.Len()-limit))
		if errors.Is(err, io.EOF) {
			return end.Bytes(), nil
		} else if err != nil {
			return nil, err
		}
	}
}

var logStamp = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^\x{feff}?\d{4}-\d\d-\d\dT[\d:.]+Z `) })

// Log returns a job's log up to its last error, without the time on each line. A very long one loses its start. Other checks have none.
// GitHub redirects to a storage host, which is asked without the token.
func (c *Client) Log(ctx context.Context, check Check) (string, error) {
	if check.job == 0 {
		return "", nil
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	// These errors leave out the address, whose query is a credential.
	at, _, err := c.api.Actions.GetWorkflowJobLogs(ctx, c.Repo.Owner, c.Repo.Name, check.job, 1)
	if err != nil {
		return "", fail(Rejected, "GitHub did not give the job's log; the token needs to read Actions in "+c.Repo.String())
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, at.String(), nil)
	if err != nil || at.Scheme != "https" && (!loopback(at.Hostname()) || !strings.HasPrefix(c.api.BaseURL(), "http:")) {
		return "", fail(Rejected, "the job's log is not at an https address")
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", fail(Unavailable, "the host of the job's log did not answer")
	}
	defer resp.Body.Close()
	data, err := readEnd(resp.Body, maxLog)
	if err != nil || resp.StatusCode != http.StatusOK {
		return "", fail(Unavailable, fmt.Sprintf("the job's log could not be read (status %d)", resp.StatusCode))
	}
	log := logStamp().ReplaceAllString(string(data), "")
	if last := strings.LastIndex(log, "##[error]"); last >= 0 { // what follows is the runner cleaning up
		line, _, _ := strings.Cut(log[last:], "\n")
		log = log[:last] + line
	}
	return log, nil
}
