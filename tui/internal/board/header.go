package board

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/theme"
)

// Header draws the lines above the board. The figures take a second line if they need one.
// countAlarms is for a user who has put their banner away.
func Header(t *theme.Theme, v *crew.View, banner string, countAlarms bool, now time.Time, width int) []string {
	goal, place := "", t.Paint(theme.Muted, short(cmp.Or(v.Branch, "detached HEAD")))
	if run := v.Run; run != nil {
		goal, place = short(run.Goal), t.Paint(theme.Muted, short(run.Branch+" → "+run.Target))
		if goal == "" && len(run.Flows) > 0 {
			goal = short(run.Flows[len(run.Flows)-1].Title)
		}
	}
	var lines []string
	if banner != "" {
		lines = append(lines, t.On(theme.Match, theme.Fit(" "+t.Bold(theme.Text, short(banner)), width)))
	}
	name := " " + t.Bold(theme.Accent, "foreman") + "  " + t.Bold(theme.Text, goal)
	lines = append(lines, t.On(theme.Bar, theme.Spread(name, theme.TruncateLeft(place, width/2)+" ", width)))
	if v.Run == nil {
		return lines
	}
	dot, n := t.Paint(theme.Faint, " · "), v.Overview.Counts
	var alarms string
	if countAlarms {
		alarms = t.Bold(theme.Bad, text.Count(len(v.Overview.Alarms), "alarm"))
	}
	counts := Join(dot, progress(t, n, width/10), trouble(t, n), alarms, crewInUse(t, v.Run, n))
	figures, who := " "+Join(dot, counts, spend(t, v), gates(t, v)), agents(t, v, now)
	if theme.Width(figures)+theme.Width(who)+3 > width && who != "" {
		if theme.Width(figures) > width { // the spend and a warning must not be what is cut
			figures, who = " "+counts, Join(dot, spend(t, v), gates(t, v), who)
		}
		return append(lines, theme.Fit(figures, width), theme.Fit(" "+who, width))
	}
	return append(lines, theme.Spread(figures, who+" ", width))
}

func progress(t *theme.Theme, n overview.Counts, cells int) string {
	if n.Tickets == 0 {
		return t.Paint(theme.Muted, "no tickets")
	}
	done, begun := n.Delivered*cells/n.Tickets, (n.Delivered+n.Begun)*cells/n.Tickets
	return t.Paint(theme.Good, strings.Repeat("━", done)) + t.Paint(theme.Accent, strings.Repeat("━", begun-done)) +
		t.Paint(theme.Faint, strings.Repeat("─", cells-begun)) + fmt.Sprintf(" %d/%d", n.Delivered, n.Tickets) + t.Paint(theme.Muted, " done")
}

// trouble counts what has failed, and what else needs the user.
func trouble(t *theme.Theme, n overview.Counts) string {
	var failed, asking string
	if n.Failed > 0 {
		failed = t.Bold(theme.Bad, fmt.Sprint(n.Failed, " failed"))
	}
	if n.Asking == 1 {
		asking = t.Bold(theme.Needs, "1 needs you")
	} else if n.Asking > 1 {
		asking = t.Bold(theme.Needs, fmt.Sprint(n.Asking, " need you"))
	}
	return Join(t.Paint(theme.Faint, " · "), failed, asking)
}

func crewInUse(t *theme.Theme, run *ledger.Run, n overview.Counts) string {
	if run.Terms == nil || !run.Open() {
		return ""
	}
	return t.Paint(theme.Muted, "crew ") + fmt.Sprintf("%d/%d", n.Workers, run.Terms.Config.Crew)
}

func gates(t *theme.Theme, v *crew.View) string {
	switch damage := v.Run.Damage(); {
	case v.NoGates():
		return t.Paint(theme.Warn, "no gates")
	case damage != nil && damage.Noticed == "":
		return t.Paint(theme.Warn, "gates pass broken code")
	case v.Run.AllowRed:
		return t.Paint(theme.Warn, "red allowed")
	}
	return ""
}

func spend(t *theme.Theme, v *crew.View) string {
	u, budget := v.Run.Usage, v.Run.Budget
	against := func(spent string, used, limit float64, limitText string) string {
		role := theme.Text
		switch {
		case limit == 0:
			return spent
		case used >= limit:
			role = theme.Bad
		case used >= 0.8*limit:
			role = theme.Warn
		}
		return t.Paint(role, spent) + t.Paint(theme.Muted, " of "+limitText)
	}
	cost, tokens := u.Cost(), u.Count()
	if u.Calls == 0 {
		cost, tokens = "$0.00", "0"
	} else if u.UnknownUSD >= u.Calls {
		cost = "cost unknown"
	}
	s := against(cost, u.USD, budget.USD, text.Dollars(budget.USD))
	if v.Subscribed() {
		s += t.Paint(theme.Muted, " API-equivalent")
	}
	if budget.Tokens > 0 || u.Tokens > 0 && u.UnknownUSD > 0 {
		limit := ledger.Usage{Calls: 1, Tokens: budget.Tokens}.Count()
		s += t.Paint(theme.Muted, ", ") + against(tokens, float64(u.Tokens), float64(budget.Tokens), limit) + t.Paint(theme.Muted, " tokens")
	}
	return s
}

// Terms returns the terms that say which agents a run has, or nil.
func Terms(run *ledger.Run) *ledger.Terms {
	switch {
	case run == nil:
		return nil
	case run.Terms == nil && len(run.Flows) > 0:
		return &run.Flows[len(run.Flows)-1].Terms
	}
	return run.Terms
}

func agents(t *theme.Theme, v *crew.View, now time.Time) string {
	terms := Terms(v.Run)
	if terms == nil {
		return ""
	}
	c := terms.Config
	seats := slices.Concat(c.Seats.Fast, c.Seats.Workhorse, c.Seats.Frontier, c.Roles.Lead, c.Roles.Verifier, c.Roles.Reviewer, c.Roles.Author)
	var parts []string
	for _, a := range terms.Agents {
		down, isDown := v.Repo.Downtime[a.Name]
		name := short(a.Name)
		for _, key := range slices.Sorted(maps.Keys(v.Repo.Downtime)) {
			if d := v.Repo.Downtime[key]; d.Agent == a.Name && d.Lasts(now) && (!isDown || !down.Lasts(now)) {
				down, isDown, name = d, true, short(key) // only some of its models
			}
		}
		if !isDown && !slices.ContainsFunc(seats, func(s tickets.Seat) bool { return s.Agent == a.Name }) {
			continue
		}
		part := t.Paint(theme.Good, "✓ ") + name
		switch word := downWord(down.Reason.Code); {
		case !v.Repo.May(a):
			part = t.Paint(theme.Muted, "- "+name+" no consent")
		case !isDown || !down.Lasts(now):
		case down.Until.IsZero():
			part = t.Paint(theme.Bad, "✗ "+name+" "+word)
		case !down.Until.After(now):
			part = t.Paint(theme.Warn, "! "+name+" was "+word)
		case down.Misses > 0:
			part = t.Paint(theme.Warn, "! "+name+" "+word+", next try in "+text.Span(down.Until.Sub(now)))
		default:
			part = t.Paint(theme.Warn, "! "+name+" "+word+" for "+text.Span(down.Until.Sub(now)))
		}
		if week, ok := v.Repo.Allowances[a.Name]; ok && (week.Resets.IsZero() || week.Resets.After(now)) {
			role, left := theme.Muted, max(100-week.UsedPercent, 0)
			if left <= 10 {
				role = theme.Warn
			}
			part += t.Paint(role, fmt.Sprintf(" (%.0f%% of week left)", left))
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "  ")
}

func downWord(code ledger.Code) string {
	return cmp.Or(map[ledger.Code]string{ledger.UsageLimit: "limited", ledger.NoLogin: "not logged in", ledger.NoCredit: "no credit"}[code], "down")
}
