package ledger

import (
	"slices"
	"time"
)

// TargetSeen records where the target branch was found, and how that differs from what the run holds.
type TargetSeen struct {
	Head      string `json:"head"`
	Synced    string `json:"synced"`              // the run's Synced commit when this was counted
	Ahead     int    `json:"ahead,omitempty"`     // commits that the run neither took in nor put there
	Rewritten bool   `json:"rewritten,omitempty"` // it lacks a commit that the run took in or put there
}

func (e *TargetSeen) apply(r *Run) error { r.Seen = *e; return nil }

// Behind reports whether the target, as it was last seen, has changes that the open run has not taken in.
func (r *Run) Behind() bool { return r.Open() && (r.Seen.Ahead > 0 || r.Seen.Rewritten) }

// tookIn notes that the run branch now stands on that commit of the target.
func (r *Run) tookIn(commit string) {
	r.Synced, r.Common, r.Made = commit, commit, nil
	r.Syncs = append(slices.Clip(r.Syncs), commit)
	if r.Seen.Head == commit || r.Seen.Head == "" {
		r.Seen = TargetSeen{Head: commit, Synced: commit}
	}
}

// Resolution is what a ticket needs in order to redo commits of the run that conflict with the target.
type Resolution struct {
	Target    string   `json:"target"`    // the target's commit
	Base      string   `json:"base"`      // that commit, with all of the run's work that does not conflict
	Start     string   `json:"start"`     // merged onto Base, it gives the rest of the work, with conflict markers
	Replaces  []string `json:"replaces"`  // the commits of the run branch that hold that work
	Paths     []string `json:"paths"`     // all that they change
	Conflicts []string `json:"conflicts"` // the paths that conflict

	Remote bool `json:"remote,omitempty"` // Target is a pull request's base, which the user's branch may not have yet
}

// Resolving reports whether the ticket resolves a conflict with the target, and has yet to deliver that.
func (t *Ticket) Resolving() bool { return t.Resolves != nil && len(t.Deliveries) == 0 }

// redTarget returns the job that gated the commits which a resolving ticket builds on, if
// the user has allowed those to be red. Until the run has taken them in, it is a second baseline.
func (r *Run) redTarget() *Job {
	if !r.AllowRed {
		return nil
	}
	for _, t := range r.Tickets {
		if !t.Resolving() || t.State == Cancelled {
			continue
		}
		for _, j := range slices.Backward(r.Jobs) {
			if j.AllowRed && j.Kind == JobIntegrate && j.Commit == t.Resolves.Target {
				return j
			}
		}
	}
	return nil
}

// Landing is recorded before the target moves, so that a crash cannot hide that it did.
type Landing struct {
	Tip     string   `json:"tip"`     // of the run branch
	Commit  string   `json:"commit"`  // where the target goes
	Commits []string `json:"commits"` // the commits of the run branch whose work it takes

	From    string   `json:"from,omitempty"`    // where the target was; earlier releases did not record it
	Made    []string `json:"made,omitempty"`    // the commits that the target gains, oldest first
	Partial bool     `json:"partial,omitempty"` // some work of Tip stays behind
	Noticed bool     `json:"noticed,omitempty"` // the work was found on the target, and foreman moved nothing
	Undo    bool     `json:"undo,omitempty"`    // it takes back the run's last landing
}

func (e *Landing) apply(r *Run) error { r.Landing = e; return nil }

// LandingEnded says whether the target moved.
type LandingEnded struct {
	Moved bool `json:"moved"`
}

func (e *LandingEnded) apply(r *Run) error {
	l := r.Landing
	if l == nil || l.Undo && r.Landed == nil {
		return errUnknown("landing in run", r.ID)
	}
	if r.Landing = nil; !e.Moved {
		return nil
	}
	if l.Undo {
		undone := r.Landed
		if r.unland(); len(l.Made) == 0 { // the target lost its commits
			r.Made = slices.DeleteFunc(slices.Clone(r.Made), func(commit string) bool { return slices.Contains(undone.Made, commit) })
			if r.Synced == undone.Commit {
				return nil // to the run, which took those in, the target is now rewritten
			}
		}
	} else {
		r.landedAt = append(slices.Clip(r.landedAt[:len(r.Landings)]), r.updated)
		r.Landed, r.Landings = l, append(slices.Clip(r.Landings), l)
		r.settle(l.Commits, func(d *Delivery) { d.Landing = l })
	}
	if !l.Noticed {
		r.Common, r.Made = l.Commit, slices.Concat(r.Made, l.Made)
		if r.Seen.Head == l.From {
			r.Seen.Head = l.Commit
		}
	}
	return nil
}

// LandedAt returns when Landed ended, or the zero time if there is none.
func (r *Run) LandedAt() time.Time {
	if len(r.Landings) == 0 {
		return time.Time{}
	}
	return r.landedAt[len(r.Landings)-1]
}

// unland makes the deliveries of the last landing landable again.
func (r *Run) unland() {
	for _, t := range r.Tickets {
		all := slices.Clone(t.Deliveries)
		for i := range all {
			if all[i].Landing == r.Landed {
				all[i].Landing = nil
			}
		}
		t.setDeliveries(all)
	}
	r.Landings, r.Landed = r.Landings[:len(r.Landings)-1], nil
	if n := len(r.Landings); n > 0 {
		r.Landed = r.Landings[n-1]
	}
}

// RunReopened opens a closed run again, so that its last landing can be undone.
type RunReopened struct{}

func (*RunReopened) apply(r *Run) error { r.Closed = time.Time{}; return nil }
