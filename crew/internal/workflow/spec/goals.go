package spec

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/tickets/text"
)

// Scope is how much a spec takes on.
type Scope string

// The scopes.
const (
	Feature Scope = "feature" // one plan builds it
	App     Scope = "app"     // it may take several
)

const minAppGoals = 3

// Goals is the block that stays the same through all rounds.
type Goals struct {
	List     []plan.Goal `json:"list"`
	Existing []string    `json:"existing,omitempty"` // code that may serve already
	Intake   []plan.Said `json:"intake,omitempty"`
	File     string      `json:"file,omitempty"` // the user's goals file, verbatim
}

// Check reports why the goals do not make a spec of that scope.
func (g *Goals) Check(scope Scope) error {
	switch {
	case len(g.List) == 0:
		return errors.New("there is no goal; list each outcome that a user can observe on a line of its own")
	case scope == App && len(g.List) < minAppGoals:
		return fmt.Errorf("app scope needs at least %d goals, and there are %d; add goals, or make it a feature", minAppGoals, len(g.List))
	}
	return nil
}

var (
	bullet   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[-*+•]|\d+[.)])\s+(?:\[[ xX]\]\s+)?`) })
	numbered = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^\**(?:goal\s*|g)\d+\**\s*[:.)–—-]\**\s*`) })
	aside    = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(?:non-?\s?goals?|out of scope|existing|prior)\b|\b(?:notes?|context|background|constraints?)\W*$`)
	})
	// unread is front matter, a fenced block or a comment.
	unread = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?ms)\A---\n\w+:.*?^---$|^ *` + "```.*?^ *```" + `|<!--.*?-->`)
	})
	underlined = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^(\pL.*)\n(?:={3,}|-{3,}) *$`) })
)

func number(texts []string) (goals []plan.Goal) {
	for _, s := range texts {
		if s = text.Line(numbered().ReplaceAllString(s, "")); s != "" {
			goals = append(goals, plan.Goal{ID: fmt.Sprintf("G%d", len(goals)+1), Text: s})
		}
	}
	return goals
}

// readGoals reads a goals file. Its goals are its headings such as "Goal 1: ...", else the items of its outermost
// lists, else its lines. What stands under a heading such as Existing code or Non-goals is none.
func readGoals(file string) *Goals {
	var headed, listed, plain []string
	skip, margin, wraps := false, -1, false
	tidy := unread().ReplaceAllString(strings.ReplaceAll(text.Plain(file), "\u00a0", " "), "")
	for line := range strings.Lines(underlined().ReplaceAllString(tidy, "# $1")) {
		bare := strings.TrimSpace(line)
		indent, mark, title := len(line)-len(strings.TrimLeft(line, " \t")), bullet().FindString(bare), strings.TrimLeft(bare, "# ")
		continues := wraps && mark == "" || margin >= 0 && indent > margin+1
		wraps = false
		switch {
		case strings.HasPrefix(bare, "#") && numbered().MatchString(title):
			headed = append(headed, title)
		case strings.HasPrefix(bare, "#") || mark == "" && indent == 0 && isLabel(bare):
			skip, margin = aside().MatchString(bare) && !strings.HasPrefix(strings.ToLower(strings.TrimLeft(title, "*")), "goal"), -1
		case skip || strings.HasPrefix(bare, "<<<") || !strings.ContainsFunc(bare, unicode.IsLetter):
		case continues:
			listed[len(listed)-1], wraps = listed[len(listed)-1]+" "+bare, true
		case mark != "":
			listed, margin, wraps = append(listed, bare[len(mark):]), indent, true
		default:
			plain, margin = append(plain, bare), -1
		}
	}
	goals := number(headed)
	for _, texts := range [][]string{listed, plain} {
		if len(goals) == 0 {
			goals = number(texts)
		}
	}
	return &Goals{List: goals, File: file}
}

// isLabel reports whether a line stands for a heading: it ends in a colon, or is a bold word or aside.
func isLabel(line string) bool {
	return strings.HasSuffix(strings.TrimRight(line, "*"), ":") ||
		strings.HasPrefix(line, "**") && strings.HasSuffix(line, "**") && (len(strings.Fields(line)) == 1 || aside().MatchString(line))
}

// defaultPath returns where a spec on that topic goes.
func defaultPath(topic string, day time.Time) string {
	const most = 48
	slug := ""
	for word := range strings.FieldsFuncSeq(strings.ToLower(topic), separates) {
		if slug != "" && len(slug)+len(word) > most {
			break
		}
		slug += strings.ToValidUTF8(word[:min(len(word), most)], "") + "-"
	}
	return "docs/specs/" + day.Format(time.DateOnly) + "-" + slug + "design.md"
}
