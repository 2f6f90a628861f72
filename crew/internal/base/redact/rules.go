package redact

import (
	_ "embed"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:generate go -C gen run .

// gitleaks holds the rules of github.com/gitleaks/gitleaks, under gitleaks.LICENSE.
// The file's name is one that they exempt, since some rules match their own text.
//
//go:embed gitleaks.toml.json
var gitleaks []byte

var ruleSet = sync.OnceValue(func() (set rules) {
	if err := json.Unmarshal(gitleaks, &set); err != nil {
		panic("redact: gitleaks.toml.json: " + err.Error())
	}
	// The rules are written for code, where a quote or a space ends a token. In
	// a sentence, a list or a URL, punctuation ends it too.
	const end = `(?:[\x60'"\s;]|\\[nr]|$)`
	for _, r := range set.Rules {
		if r.Regex != nil && r.ID != genericRule {
			r.Regex.source = strings.ReplaceAll(r.Regex.source, end, `(?:[\x60'"\s;,.:!?&@*|<>)\]}]|\\[nr]|$)`)
		}
	}
	set.Rules = append(set.Rules, rule{ID: shapeRule, Regex: lazy(shapes), Entropy: 2, Keywords: strings.Fields("ghp_ gho_ ghs_ ghu_ ghr_ github_pat_ glpat- akia asia sk- sk_ rk_ xox aiza npm_")})
	return set
})

// shapeRule takes whatever opens as a well-known key does. The rule set wants the exact
// length and passes over what looks made up, which is too bold for what cannot be taken back.
const (
	shapeRule = "key-prefix"
	shapes    = `\b(gh[opsur]_[A-Za-z0-9]{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}|A[KS]IA[A-Z0-9]{16}\b|sk-(?:ant|proj)-[\w-]{20,}|sk-[A-Za-z0-9]{20,}|` +
		`[sr]k_live_[A-Za-z0-9]{16,}|xox[abeprs]-\d[\w-]{10,}|AIza[\w-]{30,}|npm_[A-Za-z0-9]{30,})`
)

// genericRule takes any random-looking value near a word such as "key".
const genericRule = "generic-api-key"

type rules struct {
	Allowlist allowlist
	Rules     []rule
}

type rule struct {
	ID          string
	Regex, Path *expr
	SecretGroup int
	Entropy     float64
	Keywords    []string
	Allowlists  []allowlist
}

type allowlist struct {
	Condition, RegexTarget string
	Paths, Regexes         []*expr
	Stopwords              []string
}

// expr is a regular expression that is compiled on first use. Keywords rule out
// nearly every rule before that.
type expr struct {
	source string
	get    func() *regexp.Regexp
}

func lazy(source string) *expr {
	return &expr{source, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(source) })}
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (e *expr) UnmarshalText(source []byte) error {
	e.source = string(source)
	e.get = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(e.source) })
	return nil
}

func matchAny(list []*expr, s string) bool {
	return slices.ContainsFunc(list, func(e *expr) bool { return e.get().MatchString(s) })
}

func containsAny(lower string, words []string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(lower, w) })
}

// hit is one match of a rule.
type hit struct {
	span
	rule                string
	secret, match, line string
}

// scan returns the secrets in s, which is part of the file at path, or prose if
// path is empty.
func (set rules) scan(path, s string) (hits []hit) {
	lower := strings.ToLower(s)
	for _, r := range set.Rules {
		if r.Regex == nil || !containsAny(lower, r.Keywords) || r.Path != nil && !r.Path.get().MatchString(path) {
			continue
		}
		for _, m := range r.Regex.get().FindAllStringSubmatchIndex(s, -1) {
			h := r.hit(s, m)
			allows := func(a allowlist) bool { return a.allows(path, h) }
			exempt := r.ID != shapeRule && (allows(set.Allowlist) || slices.ContainsFunc(r.Allowlists, allows) || h.mention())
			if entropy(h.secret) > r.Entropy && !exempt {
				hits = append(hits, h)
			}
		}
	}
	return hits
}

func (r rule) hit(s string, m []int) hit {
	group := r.SecretGroup
	for g := 1; group == 0 && 2*g < len(m); g++ {
		if m[2*g] < m[2*g+1] {
			group = g
		}
	}
	v := span{m[2*group], m[2*group+1]}
	rest, _, _ := strings.Cut(s[v.to:], "\n")
	line := s[strings.LastIndexByte(s[:v.from], '\n')+1 : v.to+len(rest)]
	return hit{span: v, rule: r.ID, secret: s[v.from:v.to], match: s[m[0]:m[1]], line: line}
}

func (a allowlist) allows(path string, h hit) bool {
	target := h.secret
	switch a.RegexTarget {
	case "match":
		target = h.match
	case "line":
		target = h.line
	}
	byPath := path != "" && matchAny(a.Paths, path)
	byRegex := matchAny(a.Regexes, target)
	byWord := containsAny(strings.ToLower(h.secret), a.Stopwords)
	if a.Condition == "AND" {
		return (byPath || a.Paths == nil) && (byRegex || a.Regexes == nil) && (byWord || a.Stopwords == nil)
	}
	return byPath || byRegex || byWord
}

var (
	// identifier is a commit id, a dated run id, a version or a source file's name.
	identifier = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:\w+=)?(?:[0-9a-f]{7,40}(?:\.\.+[0-9a-f]{7,40})?|(?:\w+-)?20\d{6}-[\w-]+|v?\d+\.\d+\.\d[\w.-]*|` +
			`[\w.-]+\.(?:go|py|rs|[jt]sx?|md|json|ya?ml|toml|sql|sh)|(?:Test|Benchmark|Fuzz|test_)\w+)\.?$`)
	})
	assignment = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:key|token|secret|passw(?:or)?d|credentials?)["']?[ \t]*(?::=|=>|[:=])[ \t]*["'\x60]?$`)
	})
)

// mention reports whether the hit is an identifier that only stands near a
// keyword, as in "Revert the token refresh, 23652c4dac", and is not assigned to one.
func (h hit) mention() bool {
	if h.rule != genericRule && h.rule != "sourcegraph-access-token" {
		return false // only these two take a value with no shape of its own
	}
	before, _, _ := strings.Cut(h.line, h.secret)
	return identifier().MatchString(h.secret) && !assignment().MatchString(before)
}

// entropy is Shannon's, in bits a byte.
func entropy(s string) (bits float64) {
	var counts [256]int
	for i := range len(s) {
		counts[s[i]]++
	}
	for _, n := range counts {
		if p := float64(n) / float64(len(s)); n > 0 {
			bits -= p * math.Log2(p)
		}
	}
	return bits
}

func secretsInProse(s string) (found []span) {
	for _, h := range ruleSet().scan("", s) {
		found = append(found, h.span)
	}
	return found
}
