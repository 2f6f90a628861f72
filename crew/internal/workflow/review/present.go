package review

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

func present(_ *ledger.Run, f *ledger.Flow, usual flow.Result, next string) flow.Result {
	return Of(f, usual.Text).Present(next)
}

// Present returns the result as the command prints it, with what to do next.
func (r Result) Present(next string) flow.Result {
	said := flow.WithNext(fmt.Sprintf("%s: %s", strings.TrimSpace(fmt.Sprintf("%s %s", r.Outcome, r.Detail)), r.Reason), next)
	if len(r.LeftOut) > 0 {
		said += "\nYour uncommitted work was not reviewed (" + text.List(r.LeftOut, 6) + "); for that, give foreman review --uncommitted"
	}
	declined := flow.List{Title: "Declined by its worker"}
	for _, d := range r.Declined {
		declined.Items = append(declined.Items, flow.Item{Text: text.Line("finding " + d.Finding), Detail: text.Plain(d.Evidence)})
	}
	return flow.Result{
		Ending: r.Ending(), Text: text.Plain(strings.TrimSpace(said + "\n\n" + r.Summary)),
		Lists: []flow.List{{Title: "Given to " + r.Ticket, Items: items(r.Earlier)}, declined, {Title: "Findings", Faults: true, Items: items(r.Findings)}},
		JSON: flow.Encode(struct {
			Schema int `json:"schema"`
			Result
			Next string `json:"next_action,omitempty"`
		}{1, r, next}),
	}
}

func items(findings []verify.Finding) (list []flow.Item) {
	for _, f := range findings {
		list = append(list, flow.Item{
			Text: text.Line(f.Severity + " " + cmp.Or(f.Target, f.Key)), Detail: text.Plain(strings.TrimSpace(f.Reason + "\n" + f.Fix)),
		})
	}
	return list
}
