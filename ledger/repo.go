package ledger

import (
	"maps"
	"slices"
)

// Repo is the state folded from a repository's own journal: what outlasts a run.
type Repo struct {
	Consent    map[string]bool      // by agent
	Downtime   map[string]Downtime  // by name
	Allowances map[string]Allowance // by agent, as last read
	Notices    map[string]bool      // things that are pointed out once, and were

	runs []RunEntry // oldest first
}

// RunEntry lists a run. Its own journal says whether it is open.
type RunEntry struct {
	ID      string `json:"id"`
	Target  string `json:"target"`
	Retired bool   `json:"retired,omitempty"` // it is closed and nothing of it runs, so no scheduler need read it
}

// RepoEvent is one change to a Repo. Exactly one field is set.
type RepoEvent struct {
	Run       *RunEntry       `json:"run,omitempty"`
	Consent   string          `json:"consent,omitempty"`
	Down      *Downtime       `json:"down,omitempty"`
	Up        string          `json:"up,omitempty"`
	Allowance *AgentAllowance `json:"allowance,omitempty"`
	Notice    string          `json:"notice,omitempty"`
}

// AgentAllowance is a reading of one agent's allowance.
type AgentAllowance struct {
	Agent string `json:"agent"`
	Allowance
}

// May reports whether the user lets foreman call the agent.
func (r *Repo) May(a Agent) bool { return !a.Consent || r.Consent[a.Name] }

// With returns the state after the events. The receiver, which may be a zero Repo, is left as it is.
func (r *Repo) With(events ...RepoEvent) (*Repo, error) {
	c := &Repo{
		runs: slices.Clone(r.runs), Consent: copyMap(r.Consent), Downtime: copyMap(r.Downtime),
		Allowances: copyMap(r.Allowances), Notices: copyMap(r.Notices),
	}
	if err := c.apply(events); err != nil {
		return nil, err
	}
	return c, nil
}

func (r *Repo) apply(events []RepoEvent) error {
	for _, e := range events {
		switch {
		case e.Run != nil:
			same := func(run RunEntry) bool { return run.ID == e.Run.ID }
			if i := slices.IndexFunc(r.runs, same); i >= 0 && e.Run.Retired {
				r.runs[i] = *e.Run
			} else { // one that is opened again becomes the latest
				r.runs = append(slices.DeleteFunc(r.runs, same), *e.Run)
			}
		case e.Consent != "":
			r.Consent[e.Consent] = true
		case e.Down != nil:
			r.Downtime[e.Down.Name()] = *e.Down
		case e.Up != "":
			delete(r.Downtime, e.Up)
		case e.Allowance != nil:
			r.Allowances[e.Allowance.Agent] = e.Allowance.Allowance
		case e.Notice != "":
			r.Notices[e.Notice] = true
		default:
			return errNewerEvent
		}
	}
	return nil
}

func copyMap[V any](m map[string]V) map[string]V {
	c := make(map[string]V, len(m))
	maps.Copy(c, m)
	return c
}
