package report

import (
	"time"

	"github.com/foreman/foreman/crew/overview"
)

// Runs is a list of runs: a repository's history, or the open ones of all repositories.
type Runs struct {
	Schema int       `json:"schema"`
	Runs   []Summary `json:"runs"`
}

// Summary is one of them.
type Summary struct {
	Repository string         `json:"repository"`
	Problem    string         `json:"problem"` // why it cannot be read; all that follows is empty then
	ID         string         `json:"id"`
	Target     string         `json:"target"`
	Title      string         `json:"title"`
	State      string         `json:"state"` // open, landed or closed
	Phase      overview.Phase `json:"phase"`
	Needs      overview.Need  `json:"needs"`
	Cause      string         `json:"cause"`
	Tickets    int            `json:"tickets"`
	Delivered  int            `json:"delivered"`
	Usage      Usage          `json:"usage"`
	OpenedAt   *time.Time     `json:"opened_at"`
	UpdatedAt  *time.Time     `json:"updated_at"`
	NeedsSince *time.Time     `json:"needs_since"`
}

// RunsOf returns the list.
func RunsOf(all []overview.Summary) Runs {
	out := Runs{Schema, []Summary{}}
	for _, s := range all {
		out.Runs = append(out.Runs, Summary{
			s.Repository, s.Problem, s.ID, s.Target, s.Title, s.State, s.Phase, s.Need, s.Cause, s.Counts.Tickets, s.Counts.Delivered,
			usageOf(s.Usage), orNull(s.Opened), orNull(s.Updated), orNull(s.NeedsSince),
		})
	}
	return out
}
