package gate

import (
	"regexp"
	"strings"
	"sync"
)

// Each marker has a loose pattern, for whatever might be meant as one, and a
// strict one. What only the loose pattern matches is malformed.
type expressions struct {
	trigger, commitID                         *regexp.Regexp
	looseCommit, commit                       *regexp.Regexp
	anyPriority, loosePriority, badge, bullet *regexp.Regexp
	security, refusal, permalink              *regexp.Regexp
	level                                     *regexp.Regexp
}

var patterns = sync.OnceValue(func() expressions {
	// A bracket straight after a name, as in rows[p1], is code.
	const bracketed = `(?i)(?:^|[^\w\])])\[\s*p\s*-?[\d?]+[^\]\n]{0,12}\]|\[[^\]\n]{0,12}badge\s*\]`
	return expressions{
		trigger:       regexp.MustCompile(`(?i)@codex\s+review`),
		commitID:      regexp.MustCompile(`^[0-9a-f]{40}$`),
		looseCommit:   regexp.MustCompile(`(?i)reviewed[\s*_-]*commit`),
		commit:        regexp.MustCompile("(?m)^(?:Reviewed commit: ([[:xdigit:]]{10,40})|\\*\\*Reviewed commit:\\*\\* `([[:xdigit:]]{10,40})`)[ \t\r]*$"),
		anyPriority:   regexp.MustCompile(bracketed + `|(?:\b|_)p-?\d+(?:\b|_)|\[\s*p\w?\s*\]|\bpriority\W{0,4}\d|\bpriority\W{0,2}:`),
		loosePriority: regexp.MustCompile(bracketed),
		badge:         regexp.MustCompile(`!\[(P[0-3]) Badge\]\(([^\s)]+)\)`),
		bullet:        regexp.MustCompile(`(?m)^- \[(P[0-3])\](?:\s|$)`),
		security:      regexp.MustCompile(`(?i)security\s+(?:review|issue|finding)`),
		refusal:       regexp.MustCompile(`(?i)^(?:You have reached your Codex usage limits|Codex usage limits have been reached|To use Codex here)[^.\n]{0,80}`),
		permalink:     regexp.MustCompile(`(?m)^https://\S+?/blob/([0-9a-f]{40})/([^\s#]+)#L(\d+)(?:-L\d+)?[ \t\r]*$`),
		level:         regexp.MustCompile(`(?i)\bP\d+\b`),
	}
})

func fullCommit(id string) bool { return patterns().commitID.MatchString(id) }

// hasMarker reports whether marker is a line of body, and its only marker.
func hasMarker(body, marker string) bool {
	lines := "\n" + strings.ReplaceAll(body, "\r\n", "\n") + "\n"
	return strings.HasPrefix(marker, markerName) && strings.Count(body, markerName) == 1 &&
		strings.Contains(lines, "\n"+marker+"\n")
}

func namesCommit(body string) bool { return patterns().looseCommit.MatchString(body) }

// commitPrefix returns the commit that body names, if it names one, once, and
// not inside a code block or an HTML comment.
func commitPrefix(body string) (string, bool) {
	p := patterns()
	at := p.commit.FindStringIndex(body)
	if at == nil || len(p.looseCommit.FindAllString(body, 2)) != 1 {
		return "", false
	}
	before := body[:at[0]]
	if strings.Count(before, "```")%2 == 1 || strings.Count(before, "~~~")%2 == 1 ||
		strings.LastIndex(before, "<!--") > strings.LastIndex(before, "-->") {
		return "", false
	}
	m := p.commit.FindStringSubmatch(body)
	return strings.ToLower(m[1] + m[2]), true
}

// hasPriority reports whether body holds anything like a priority, well formed or not.
func hasPriority(body string) bool { return patterns().anyPriority.MatchString(body) }

// priority returns a finding's level if it has one marker, from P0 to P3, that
// agrees with its own image.
func priority(body string) (string, bool) {
	p := patterns()
	// The space keeps the second marker of [P1][P2] from passing for code.
	if len(p.loosePriority.FindAllString(strings.ReplaceAll(body, "][P", "] [P"), 2)) != 1 {
		return "", false
	}
	if m := p.bullet.FindStringSubmatch(body); m != nil {
		return m[1], true
	}
	m := p.badge.FindStringSubmatch(body)
	if m == nil {
		return "", false
	}
	for _, drawn := range p.level.FindAllString(m[2], -1) {
		if !strings.EqualFold(drawn, m[1]) {
			return "", false
		}
	}
	return m[1], true
}
