package plan

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// Pairing is who leads and who writes a spec.
type Pairing struct {
	Lead   []tickets.Seat `json:"lead"`
	Author []tickets.Seat `json:"author"`
}

// Pair seats the author in another family than the lead's, where there is one.
// The lead then keeps out of the author's, so that a usage limit cannot make them one.
func Pair(f *flow.Flow) (p Pairing, err error) {
	repo, err := f.Site.Store.Repo()
	if err != nil {
		return p, err
	}
	return PairUnder(&f.Terms, repo), nil
}

// PairUnder is the pairing that a workflow would get under those terms and the repository's consent.
func PairUnder(terms *ledger.Terms, repo *ledger.Repo) Pairing {
	seats := func(role tickets.Role) []tickets.Seat { return sched.Allowed(terms.Config.SeatsFor(role), terms, repo) }
	p := Pairing{Lead: seats(tickets.RoleLead), Author: seats(tickets.RoleAuthor)}
	if len(p.Lead) > 0 && len(p.Author) > 0 {
		p.Author = Unlike(terms, p.Author, p.Lead[0])
		p.Lead = Unlike(terms, p.Lead, p.Author...)
	}
	return p
}

func (p Pairing) oneFamily(terms *ledger.Terms) bool {
	return len(p.Lead) > 0 && len(p.Author) > 0 && sched.SameFamily(terms, p.Lead[0], p.Author[0])
}

// Warning says that one family plays both parts, and what would mend that. It is empty if there are two.
func (p Pairing) Warning(terms *ledger.Terms) string {
	if !p.oneFamily(terms) {
		return ""
	}
	cure := "install an agent of another family, or seat one with foreman role author SEAT"
	if could := PairUnder(terms, approval.WithAllConsent(terms)); !could.oneFamily(terms) {
		other := could.Author[0]
		if sched.SameFamily(terms, other, p.Lead[0]) {
			other = could.Lead[0]
		}
		cure = "start it with --consent " + other.Agent
	}
	return fmt.Sprintf("the author (%s) and the lead (%s) are of one family, so they may share their blind spots; for a second opinion, %s",
		p.Author[0], p.Lead[0], cure)
}

// Unlike returns the seats that share no family with the others, or all if there is none.
func Unlike(terms *ledger.Terms, seats []tickets.Seat, others ...tickets.Seat) []tickets.Seat {
	apart := slices.DeleteFunc(slices.Clone(seats), func(s tickets.Seat) bool {
		return slices.ContainsFunc(others, func(o tickets.Seat) bool { return sched.SameFamily(terms, o, s) })
	})
	if len(apart) == 0 {
		return seats
	}
	return apart
}

// belowFrontier goes by the config's classes and, for a model that they do not list, by its name.
func belowFrontier(c config.Seats, s tickets.Seat) bool {
	lower := slices.Concat(c.Fast, c.Workhorse)
	sameModel := func(o tickets.Seat) bool { return o.Agent == s.Agent && o.Model == s.Model }
	switch {
	case slices.Contains(c.Frontier, s):
		return false
	case slices.Contains(lower, s):
		return true
	case slices.ContainsFunc(c.Frontier, sameModel):
		return s.Effort == "low"
	}
	words := strings.FieldsFunc(strings.ToLower(s.Model), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(lower, sameModel) || slices.ContainsFunc(words, func(w string) bool {
		return slices.Contains([]string{"haiku", "sonnet", "mini", "nano", "flash"}, w)
	})
}

// WeakLead points out a lead below frontier class, once for each seat in a repository. Otherwise it returns nothing.
func WeakLead(store *ledger.Store, classes config.Seats, leads []tickets.Seat) (string, error) {
	if len(leads) == 0 || !belowFrontier(classes, leads[0]) {
		return "", nil
	}
	notice := "lead " + leads[0].String()
	if repo, err := store.Repo(); err != nil || repo.Notices[notice] {
		return "", err
	}
	return fmt.Sprintf("the lead, %s, is below frontier class, and its plans decide the quality of all that follows; change it with foreman role lead SEAT", leads[0]),
		store.Record(ledger.RepoEvent{Notice: notice})
}

// NoteLead adds WeakLead to the run's decisions.
func NoteLead(f *flow.Flow) error {
	remark, err := flow.Remember(f, "weak lead", func() (string, error) {
		leads, err := f.Seats(tickets.RoleLead)
		if err != nil {
			return "", err
		}
		return WeakLead(f.Site.Store, f.Terms.Config.Seats, leads)
	})
	if err != nil || remark == "" {
		return err
	}
	return f.Note(remark)
}
