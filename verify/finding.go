package verify

// Position is a reader's stand on one finding.
type Position string

// The positions.
const (
	NeedsFix Position = "needs_fix"
	NoFix    Position = "no_fix"
)

// Finding is one point that a verifier, reviewer or person makes about a change.
type Finding struct {
	Key      string   `json:"key"          yaml:"key"`
	Position Position `json:"position"     yaml:"position"`
	Severity string   `json:"severity"     yaml:"severity"`
	Target   string   `json:"target"       yaml:"target"` // often path, path:line or path:from-to
	Reason   string   `json:"reason"       yaml:"reason"`
	Fix      string   `json:"fix"          yaml:"fix"`
	By       string   `json:"by,omitempty" yaml:"by,omitempty"` // set by foreman, never by the reader
}

// Review is one reader's answer, or a panel's merged one.
type Review struct {
	Verdict    Verdict   `json:"verdict"`
	Summary    string    `json:"verification_summary,omitempty"`
	NotChecked []string  `json:"not_checked,omitempty"`
	Findings   []Finding `json:"findings,omitempty"`
	Excused    []Excuse  `json:"excused,omitempty"`
}
