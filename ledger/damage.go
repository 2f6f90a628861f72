package ledger

import (
	"fmt"
	"slices"

	"github.com/foreman/foreman/tickets/text"
)

// Damage is what the baseline's gates said of code that was broken on purpose.
type Damage struct {
	Files   []string `json:"files"`
	Noticed string   `json:"noticed,omitempty"` // the first gate that went red; empty if all stayed green
}

// Damage returns the latest check of the gates on broken code, or nil if there was none.
func (r *Run) Damage() *Damage {
	for _, j := range slices.Backward(r.Jobs) {
		if j.Result != nil && j.Result.Damage != nil {
			return j.Result.Damage
		}
	}
	return nil
}

func (d *Damage) String() string {
	if d.Noticed != "" {
		return fmt.Sprintf("`%s` went red when foreman broke %s", d.Noticed, text.List(d.Files, 3))
	}
	return fmt.Sprintf("the gates stayed green when foreman broke %s, so green may prove nothing. "+
		"Add a gate that runs this code, or see that none names your checkout by its full path", text.List(d.Files, 3))
}
