package ledger

// Denial is a deny rule from the user's or the project's settings for an agent CLI. It holds for every agent that can be held to it.
type Denial struct {
	Kind DenialKind `json:"kind"`
	// Pattern is a glob for files, from the top of the project unless it is absolute. For a command
	// it is the whole line, where * is any text and a last " *" is any arguments, or none.
	Pattern string `json:"pattern"`
	Agent   string `json:"agent"`  // in whose settings it stands
	Source  string `json:"source"` // the file, from the top of the project unless it is absolute
}

// DenialKind says what a Denial forbids.
type DenialKind string

// The kinds of denial.
const (
	DenyRead  DenialKind = "read" // and edit
	DenyEdit  DenialKind = "edit"
	DenyRun   DenialKind = "run"
	DenyOther DenialKind = "other" // Pattern is in the agent's own syntax, and means nothing to another
)
