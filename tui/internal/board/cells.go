package board

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/tui/internal/theme"
	"github.com/foreman/foreman/verify"
)

// seat returns who worked last, or for a workflow who was called last.
// It drops the effort and then the model if they do not fit in width.
func (r *Row) seat(width int) string {
	for _, j := range slices.Backward(r.Jobs(0)) {
		switch seat := j.Last().Seat; {
		case j.Kind == ledger.JobManual:
			return "you"
		case r.Ticket != nil && j.Purpose != ledger.ForWork:
		case r.Ticket != nil && seat.IsZero():
			seat = r.Ticket.Last().Seat
			fallthrough
		case !seat.IsZero():
			if len(seat.String()) > width {
				seat.Effort = ""
			}
			if len(seat.String()) > width && width < len(seat.Agent)+5 {
				seat.Model = ""
			}
			return short(seat.String())
		}
	}
	return ""
}

func (r *Row) usage() (u ledger.Usage) {
	if r.Ticket != nil {
		return r.Ticket.Usage()
	} else if r.Flow != nil {
		return r.Flow.Usage()
	}
	return u
}

// cost returns what the row has spent. With no column heading above it, an unknown cost is left out.
func (r *Row) cost(headed bool) string {
	u := r.usage()
	if u.Calls == 0 || !headed && u.UnknownUSD >= u.Calls {
		return ""
	}
	return u.Cost()
}

func (r *Row) lines(t *theme.Theme, live Live) string {
	changes := r.Changes(live)
	if len(changes) == 0 {
		return ""
	}
	var plus, minus int
	for _, c := range changes {
		plus, minus = plus+c.Plus, minus+c.Minus
	}
	figure := func(n int) string {
		if n >= 1000 {
			return fmt.Sprint(n/1000, "k")
		}
		return fmt.Sprint(n)
	}
	return t.Paint(theme.Good, "+"+figure(plus)) + " " + t.Paint(theme.Bad, "-"+figure(minus))
}

// Outcome draws an attempt's status, verdict and assurance, in fewer letters if they would not fit in width.
// With a width of zero it has them all, in their short forms.
func Outcome(t *theme.Theme, a *ledger.Attempt, width int) string {
	if a == nil {
		return ""
	}
	status, verdict := string(a.Status()), string(a.Verdict())
	if len(Join(" ", status, verdict, string(a.Assurance))) > width {
		status, verdict = strings.TrimPrefix(status, "DONE_WITH_"), strings.Replace(verdict, "_WITH_", "+", 1)
	}
	claim := cmp.Or(map[verify.Status]theme.Role{verify.Done: theme.Muted, verify.Lost: theme.Bad}[a.Status()], theme.Warn)
	judged := cmp.Or(map[verify.Verdict]theme.Role{verify.Pass: theme.Good, verify.Fail: theme.Bad}[a.Verdict()], theme.Warn)
	assured := theme.Warn
	if a.Assurance == verify.CrossFamily || a.Assurance == verify.Exempt {
		assured = theme.Muted
	}
	var flaky string
	if a.Flaky() {
		flaky = t.Paint(theme.Warn, "flaky")
	}
	status, verdict, assurance := t.Paint(claim, short(status)), t.Bold(judged, short(verdict)), t.Paint(assured, short(string(a.Assurance)))
	tooWide := func() bool { return width > 0 && theme.Width(Join(" ", status, verdict, flaky, assurance)) > width }
	if assured == theme.Muted && tooWide() { // what is as it should be gives way to a warning
		assurance = ""
	}
	if claim == theme.Muted && tooWide() {
		status = ""
	}
	return Join(" ", status, verdict, flaky, assurance)
}

// JobWord names what a job does, in a word.
func JobWord(j *ledger.Job) string {
	switch {
	case j.Kind == ledger.JobManual:
		return "by hand"
	case j.Kind == ledger.JobProof:
		return "red proof"
	case j.Kind == ledger.JobOldTests:
		return "old tests"
	case j.Call != nil:
		return short(cmp.Or(j.Call.Reader, string(j.Call.Role)))
	case j.Kind == ledger.JobAdvance:
		return string(ledger.JobIntegrate)
	}
	return string(j.Kind)
}

// Sign returns the sign and the colour of a kind of activity.
func Sign(kind ledger.ActivityKind) (string, theme.Role) {
	switch kind {
	case ledger.Running, ledger.Ran:
		return "$", theme.Accent
	case ledger.Edited:
		return "✎", theme.Warn
	case ledger.Looked:
		return "→", theme.Faint
	case ledger.Warned:
		return "!", theme.Warn
	case ledger.Thought:
		return "~", theme.Faint
	default:
		return "›", theme.Faint
	}
}

func doing(t *theme.Theme, j *ledger.Job, live Live, width int) string {
	pulse, started := live.Pulses[j.Name]
	var who, what string
	switch steps := pulse.Steps(); {
	case j.Last().Stop != "":
		what = t.Paint(theme.Warn, "stopping")
	case pulse.Command != "":
		what = t.Paint(theme.Accent, "$ ") + short(pulse.Command)
	case len(steps) > 0:
		what = drawStep(t, steps[len(steps)-1], theme.Text, width)
	case j.Kind == ledger.JobAgent && started:
		what = t.Paint(theme.Muted, "working")
	case j.Kind == ledger.JobAgent:
		what = t.Paint(theme.Muted, "starting")
	}
	if j.Purpose != ledger.ForWork && j.Purpose != ledger.ForBaseline || what == "" {
		who = t.Paint(theme.Accent, JobWord(j))
	}
	return Join(" ", who, what)
}

// note draws what the row is doing, what it waits for, or how it came out.
func (r *Row) note(t *theme.Theme, live Live, width int) string {
	var now string
	switch job, outside := r.Running(), r.Outside(live); {
	case r.External():
		return t.Paint(theme.Faint, "external")
	case r.Flow != nil && r.Flow.End != nil:
		first, _, _ := strings.Cut(strings.TrimSpace(r.Flow.End.Summary), "\n")
		return short(first)
	case len(outside) > 0:
		now = t.Paint(theme.Alarm, " outside ") + " " + t.Paint(theme.Bad, theme.TruncateLeft(short(outside[0]), max(width-10, 12)))
	case r.Ticket != nil && r.Ticket.Proposal != nil:
		now = t.Paint(theme.Warn, "a revision waits for approval")
	case job != nil && job.Last().Delay != "":
		now = t.Paint(theme.Warn, Explain(r.Why))
	case job != nil && r.Flow != nil:
		now = Join(" ", t.Paint(theme.Muted, short(r.Flow.Stage)), doing(t, job, live, width))
	case job != nil:
		now = doing(t, job, live, width)
	case r.Need == overview.NeedsApproval:
		now = t.Paint(theme.Muted, "needs approval")
	case r.Why.Text != "":
		now = t.Paint(theme.Muted, Join(": ", overview.Countdown(r.Why, live.Now), Explain(r.Why)))
	case r.Flow != nil:
		now = t.Paint(theme.Muted, short(r.Flow.Stage))
	}
	a := r.Attempt(0)
	if now != "" && a != nil { // what is happening matters more than the long words
		if brief := *a; !r.Ticket.State.Delivered() {
			brief.Assurance, a = "", &brief
		}
		width = 0
	}
	return Join(" ", Outcome(t, a, width), now)
}

// paths returns the write set: if it does not fit in width, its first patterns and a count of the rest.
func (r *Row) paths(width int) string {
	switch {
	case r.Ticket == nil || width < 8:
		return ""
	case len(r.Ticket.WriteSet) == 0:
		return "scout"
	}
	var shown, more string
	for set, i := r.Ticket.WriteSet, 0; i < len(set); i++ {
		next, left := Join(", ", shown, short(set[i:i+1].String())), ""
		if n := len(set) - i - 1; n > 0 {
			left = fmt.Sprint(" +", n)
		}
		if i > 0 && theme.Width(next)+len(left) > min(width, 600) {
			break
		}
		shown, more = next, left
	}
	return theme.TruncateLeft(shown, width-len(more)) + more
}

// leftOut draws, in at most width cells, what the columns leave out of the row or cut short.
func (r *Row) leftOut(t *theme.Theme, live Live, c columns, width int) string {
	dot, parts := t.Paint(theme.Faint, " · "), []string{}
	add := func(cut bool, s string) {
		if cut {
			parts = append(parts, s)
		}
	}
	if r.NeedsUser() { // its cause has taken the columns' place
		c = columns{}
		add(true, Outcome(t, r.Attempt(0), 0))
	} else if a := r.Attempt(0); a != nil {
		add(theme.Width(Outcome(t, a, 0)) >= c.note, t.Paint(theme.Muted, short(string(a.Assurance))))
	}
	if a := r.Attempt(0); a != nil && a.N > 1 && r.Ticket.State.Moving() {
		if before := r.Ticket.Attempt(a.N - 1).End; before != nil && r.Ticket.Attempt(a.N-1).Counted {
			add(true, t.Paint(theme.Warn, "came back: "+Explain(*before)))
		}
	}
	if len(r.Jobs(0)) > 0 {
		add(c.seat == 0, t.Paint(theme.Muted, r.seat(0)))
		add(c.attempt == 0 && r.Retried(), t.Paint(theme.Warn, fmt.Sprint("#", r.attempts())))
		add(c.took == 0, t.Paint(theme.Muted, text.Span(r.took(live.Now))))
		add(c.lines == 0, r.lines(t, live))
		add(c.cost == 0, t.Paint(theme.Muted, r.cost(false)))
	}
	room := width - theme.Width(Join(dot, parts...)) - 3
	add(theme.Width(r.paths(math.MaxInt)) > c.paths, t.Paint(theme.Muted, r.paths(room)))
	rest := Join(dot, parts...)
	if seat := r.seat(math.MaxInt); c.seat > 0 && seat != r.seat(c.seat) && theme.Width(rest)+theme.Width(seat)+3 <= width {
		rest = Join(dot, t.Paint(theme.Muted, seat), rest)
	}
	return theme.Truncate(rest, width)
}

// MessageStatus says what became of the user's latest message.
func (r *Row) MessageStatus(t *theme.Theme) string {
	if r.Ticket == nil {
		return ""
	}
	for _, m := range slices.Backward(r.Ticket.Messages) {
		switch {
		case m.Lead:
		case !m.Delivered:
			return t.Paint(theme.Warn, "message queued")
		default:
			return t.Paint(theme.Good, "message delivered")
		}
	}
	return ""
}
