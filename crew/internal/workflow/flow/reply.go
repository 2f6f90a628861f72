package flow

import (
	"slices"
	"strconv"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/ledger"
)

// Reply records the user's answer to the question that a workflow waits on. The answer is one of
// the choices, by text or by number from 1, or the user's own words if the question allows them.
// With a key, it refuses if the workflow has gone on to another question.
func Reply(tx *ledger.Tx, id, key, answer string) error {
	f := tx.Run.Flow(id)
	if f == nil || f.Asking() == nil || key != "" && f.Asking().Key != key {
		return refuse.Input("%s is not waiting for that answer", id)
	}
	q, answer := f.Asking(), strings.TrimSpace(answer)
	i := slices.IndexFunc(q.Choices, func(choice string) bool { return strings.EqualFold(choice, answer) })
	if n, err := strconv.Atoi(answer); i < 0 && err == nil && n >= 1 && n <= len(q.Choices) {
		i = n - 1
	}
	switch {
	case i >= 0:
		answer = q.Choices[i]
	case answer == "":
		return refuse.Input("the answer is empty")
	case !q.Free:
		return refuse.Input("answer with one of: %s", strings.Join(q.Choices, "; "))
	}
	tx.Add(&ledger.FlowAnswered{Flow: f.ID, Answer: answer})
	return nil
}
