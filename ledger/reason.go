package ledger

import (
	"encoding/json"
	"slices"
	"strings"
	"unicode"
	"unique"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/foreman/foreman/tickets"
)

// Reason says why something stopped or waits, and what the user can do next.
// Make one that has next actions with NewReason. Two reasons that say the same are ==.
type Reason struct {
	Code Code   `json:"code"`
	Text string `json:"text,omitempty"` // the whole sentence: the cause, then the next actions as commands
	Wait Wait   `json:"-"`              // set while time alone is to mend it; never stored

	parts unique.Handle[reasonParts] // zero if there is no next action; a slice would make Reason incomparable
}

// maxActions is how many next actions a reason can hold.
const maxActions = 6

type reasonParts struct {
	cause string
	next  [maxActions]Action
	count int
}

// NewReason returns a reason whose Text is the cause followed by the next actions, of which it keeps the first six.
func NewReason(code Code, cause string, next ...Action) Reason {
	if len(next) == 0 {
		return Reason{Code: code, Text: cause}
	}
	return Reason{Code: code, Text: cause + "; " + advice(next)}.withParts(cause, next)
}

func (r Reason) withParts(cause string, next []Action) Reason {
	if len(next) > 0 {
		parts := reasonParts{cause: cause}
		parts.count = copy(parts.next[:], next)
		r.parts = unique.Make(parts)
	}
	return r
}

func (r Reason) hasActions() bool { return r.parts != unique.Handle[reasonParts]{} }

// Cause returns what happened, without the next actions.
func (r Reason) Cause() string {
	if !r.hasActions() {
		return r.Text
	}
	return r.parts.Value().cause
}

// Next returns what the user can do about it, in the order in which Text names them.
func (r Reason) Next() []Action {
	if !r.hasActions() {
		return nil
	}
	parts := r.parts.Value()
	return parts.next[:parts.count]
}

type reasonJSON struct {
	Code  Code     `json:"code"`
	Text  string   `json:"text,omitempty"`
	Cause string   `json:"cause,omitempty"`
	Next  []Action `json:"next,omitempty"`
}

// MarshalJSON writes code and text, and also cause and next if there are next actions.
func (r Reason) MarshalJSON() ([]byte, error) {
	j := reasonJSON{Code: r.Code, Text: r.Text, Next: r.Next()}
	if r.hasActions() {
		j.Cause = r.Cause()
	}
	return json.Marshal(j)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (r *Reason) UnmarshalJSON(data []byte) error {
	var j reasonJSON
	err := fastjson.Unmarshal(data, &j) // as the rest of a journal is read
	*r = Reason{Code: j.Code, Text: j.Text}.withParts(j.Cause, j.Next)
	return err
}

// Action is something that the user can do. The command line shows it as a command, and the dashboard as a key.
type Action struct {
	Kind   ActionKind   `json:"kind"`
	Target string       `json:"target,omitempty"` // a ticket's id, or "baseline" for its logs; empty for the whole run
	Option ActionOption `json:"option,omitempty"`

	First string `json:"first,omitempty"` // what the user must do outside foreman before it, such as "log in"
	Goal  string `json:"goal,omitempty"`  // what it is for, such as "do it by hand"
	Then  bool   `json:"then,omitempty"`  // it follows the action before it, and is no alternative to that one

	Question string `json:"question,omitempty"` // what the lead asks, if a tell is to answer that
	Paths    string `json:"paths,omitempty"`    // what a widen is to add, if that is known, as a write set on one line
}

// PathList returns the paths that a widen is to add.
func (a Action) PathList() []string {
	paths, _ := tickets.ParseWriteSet(a.Paths) // it was written from a write set
	return paths
}

// shellWord returns a path as one word that no shell expands and no command takes for a flag.
func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./@+-", r)
	}
	if strings.ContainsFunc(path, special) {
		return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return path
}

// ActionKind is the name of the command that carries out an action.
type ActionKind string

// The kinds of action. Show, logs, diff and doctor only look.
const (
	ActionShow     ActionKind = "show"
	ActionLogs     ActionKind = "logs"
	ActionDiff     ActionKind = "diff"
	ActionDoctor   ActionKind = "doctor"
	ActionRetry    ActionKind = "retry"
	ActionTell     ActionKind = "tell"
	ActionWiden    ActionKind = "widen"
	ActionAccept   ActionKind = "accept"
	ActionCancel   ActionKind = "cancel"
	ActionEdit     ActionKind = "edit"
	ActionTakeover ActionKind = "takeover"
	ActionApprove  ActionKind = "approve"
	ActionResume   ActionKind = "resume"
	ActionPause    ActionKind = "pause"
	ActionAnswer   ActionKind = "answer" // its target is a workflow
	ActionLand     ActionKind = "land"
	ActionSync     ActionKind = "sync"
	ActionAdd      ActionKind = "add"
	ActionClean    ActionKind = "clean"
)

// ActionOption picks a variant of an action. Its value is the command's flags.
type ActionOption string

// The options of retry and of resume.
const (
	RetryUp    ActionOption = "--up"
	RetryGates ActionOption = "--gates"

	ResumeAllowRed     ActionOption = "--allow-red"
	ResumeAdopt        ActionOption = "--adopt"
	ResumeRestore      ActionOption = "--restore"
	ResumeBudgetUSD    ActionOption = "--budget-usd N"
	ResumeBudgetTokens ActionOption = "--budget-tokens N"
	ResumeBudgetBoth   ActionOption = "--budget-usd N --budget-tokens N"
)

// Command returns the action as the user would type it, such as "foreman tell T1 TEXT".
func (a Action) Command() string {
	words := []string{"foreman", string(a.Kind), a.Target, string(a.Option)}
	switch a.Kind {
	case ActionTell, ActionAnswer:
		words = append(words, "TEXT")
	case ActionAdd:
		words = append(words, "FILE")
	case ActionWiden:
		if a.Paths == "" {
			words = append(words, "PATH")
		}
		for _, path := range a.PathList() {
			words = append(words, shellWord(path))
		}
	default:
	}
	return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
}

func (a Action) onlyLooks() bool {
	return a.Kind == ActionShow || a.Kind == ActionLogs || a.Kind == ActionDiff || a.Kind == ActionDoctor
}

// advice words a list of actions, as in "see foreman logs T1, then run foreman retry T1, or do it by hand with foreman takeover T1".
func advice(next []Action) string {
	if choices := next[1:]; len(choices) > 1 && next[0].Kind == ActionShow &&
		!slices.ContainsFunc(choices, func(a Action) bool { return a != Action{Kind: a.Kind, Target: next[0].Target} }) {
		verbs := make([]string, len(choices))
		for i, a := range choices {
			verbs[i] = string(a.Kind)
		}
		last := len(verbs) - 1
		return "see " + next[0].Command() + ", then " + strings.Join(verbs[:last], ", ") + " or " + verbs[last] + " it"
	}
	var b strings.Builder
	for i, a := range next {
		if i > 0 && (a.Then || next[i-1].onlyLooks()) {
			b.WriteString(", then ")
		} else if i > 0 {
			b.WriteString(", or ")
		}
		switch {
		case a.Goal != "":
			b.WriteString(a.Goal + " with ")
		case a.First != "" && i == 0:
			b.WriteString(a.First + ", then run ")
		case a.First != "":
			b.WriteString(a.First + " and run ")
		case a.Kind == ActionDiff:
			b.WriteString("read ")
		case a.onlyLooks():
			b.WriteString("see ")
		default:
			b.WriteString("run ")
		}
		b.WriteString(a.Command())
	}
	return b.String()
}
