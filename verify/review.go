package verify

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

type reviewBlock struct {
	Summary    Lines    `yaml:"verification_summary"`
	NotChecked Lines    `yaml:"not_checked"`
	Findings   *[]point `yaml:"findings"`
	Excused    []excuse `yaml:"excused"`
}

// point is a finding as a reader wrote it.
type point struct{ Key, Position, Severity, Target, Reason, Fix Lines }

var strayFinding = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)(?:^[ \t-]*|[{,]\s*)"?position"?:\s*["']?needs[_ -]fix`)
})

// ParseReview reads a verifier's or reviewer's reply. A pass with a needs_fix
// finding is a Fail. With needBlock, the block and its verification_summary and
// findings are required; without a block, the reply itself is the summary.
func ParseReview(reply string, needBlock bool) (Review, error) {
	word, err := Word(reply, string(Pass), string(PassWithNotes), string(Fail))
	if err != nil {
		return Review{}, err
	}
	block, err := Block[reviewBlock](reply)
	switch {
	case errors.Is(err, ErrNoBlock) && !needBlock:
		block.Summary = Lines{strings.TrimSpace(reply)}
	case err != nil:
		return Review{}, err
	case needBlock && len(block.Summary) == 0:
		return Review{}, errors.New("the yaml block has no verification_summary; say there what you checked")
	case needBlock && block.Findings == nil:
		return Review{}, errors.New("the yaml block has no findings; write `findings: []` if there are none")
	case len(block.Summary) == 0:
		prose, _ := scan(reply)
		prose = slices.DeleteFunc(prose, func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "```") })
		block.Summary = Lines{strings.TrimSpace(strings.Join(prose, "\n"))}
	}

	r := Review{Verdict: Verdict(word), Summary: block.Summary.String(), NotChecked: block.NotChecked}
	for i, p := range *cmp.Or(block.Findings, &[]point{}) {
		f, err := p.finding()
		if err != nil {
			return Review{}, fmt.Errorf("finding %d %w", i+1, err)
		}
		r.Findings = append(r.Findings, f)
	}
	if slices.ContainsFunc(r.Findings, Finding.needsFix) {
		r.Verdict = Fail
	} else if r.Verdict != Fail && strayFinding().MatchString(reply) {
		return Review{}, errors.New("the reply passes, but has a needs_fix finding outside the findings list of its fenced yaml block; put every finding there")
	}
	return r, nil
}

func (f Finding) needsFix() bool { return f.Position == NeedsFix }

// finding returns the point in standard form. Its errors continue a sentence.
func (p point) finding() (Finding, error) {
	typed := p.Position.String()
	f := Finding{
		Key: p.Key.String(), Position: Position(strings.NewReplacer(" ", "_", "-", "_").Replace(fold(typed))),
		Severity: p.Severity.String(), Target: strings.Join(p.Target, ", "), Reason: p.Reason.String(), Fix: p.Fix.String(),
	}
	switch {
	case f.Position != NeedsFix && f.Position != NoFix:
		return f, fmt.Errorf("has the position %.40q; it must be needs_fix or no_fix", typed)
	case f.Key == "" && f.Reason == "":
		return f, errors.New("has no key and no reason; give both")
	}
	return f, nil
}

var placed = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.+?)(?:: *L?|#L|,? \(?lines? )(\d{1,9})(?:$|[-–:,;)\s])`)
})

// Place returns the path and first line that the target names. The line is zero
// if there is none, and the path empty if the target is prose. Whether the path
// exists is for the caller to find out.
func (f Finding) Place() (path string, line int) {
	path = strings.TrimSpace(strings.ReplaceAll(f.Target, "`", ""))
	if m := placed().FindStringSubmatch(path); m != nil {
		line, _ = strconv.Atoi(m[2]) // nine digits always fit
		return strings.TrimPrefix(m[1], "./"), line
	}
	path, _, _ = strings.Cut(path, ":")
	words := strings.Fields(path)
	switch {
	case len(words) > 1 && strings.Contains(words[0], "."):
		path = strings.TrimRight(words[0], ",;")
	case len(words) > 1 && (!strings.Contains(words[0], "/") || !strings.Contains(words[len(words)-1], ".")):
		return "", 0
	}
	return strings.TrimPrefix(path, "./"), 0
}
