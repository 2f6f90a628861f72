// Package redact takes private values out of text that leaves the machine, and
// finds secrets in a diff before it is pushed.
package redact

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Category is a kind of private value.
type Category string

// The categories. Credential and Email apply to every repository, the others
// unless it is known to be private.
const (
	Credential Category = "secret"
	Email      Category = "email"
	Name       Category = "name"
	Home       Category = "home path"
	Host       Category = "host"
	User       Category = "ssh user"
	Port       Category = "port"
	Account    Category = "account id"
	Repository Category = "private repository"
	Document   Category = "document id"
)

var placeholders = map[Category]string{
	Credential: "<redacted>", Email: "<email>", Name: "<name>", Home: "~", Host: "<host>", User: "<user>",
	Port: "<port>", Account: "<account-id>", Repository: "<owner>/<repo>", Document: "<id>",
}

// Options names the values that no pattern can recognise. The zero value is the
// strictest setting.
type Options struct {
	Private bool     // the repository is known to be private
	Home    string   // the user's home folder
	Names   []string // people's login names and full names
	Host    string   // this machine's name
	Hosts   []string // other machines; the public forges among them stay
	Repos   []string // unpublished repositories, as owner/name
	Secrets []string // exact credentials, such as the GitHub token

	BareHosts bool // a host with no dot in a URL is private too, though it may be a service of the project's own
}

// Replacement is one value that Text took out.
type Replacement struct {
	Category Category `json:"category"`
	// Old is for the user's confirmation alone and is never serialised. It is
	// empty for a credential.
	Old string `json:"-"`
	New string `json:"new"`
}

// String describes the replacement for a confirmation.
func (r Replacement) String() string {
	if r.Old == "" {
		return string(r.Category) + " -> " + r.New
	}
	return string(r.Category) + ": " + r.Old + " -> " + r.New
}

// maxPasses is far above the three that the longest chain takes: a host, then
// the login and port beside it, then nothing.
const maxPasses = 16

// Text returns s with each private value replaced by its category's placeholder,
// and the replacements in the order made. It repeats until nothing matches, so a
// second call changes nothing. Text that does not settle is withheld whole.
func Text(s string, o Options) (string, []Replacement) {
	finders := o.foundIn(s).finders()
	var made []Replacement
	for range maxPasses {
		before := len(made)
		for _, f := range finders {
			s, made = replace(s, f, made)
		}
		if len(made) == before {
			return s, made
		}
	}
	return placeholders[Credential], []Replacement{{Category: Credential, New: placeholders[Credential]}}
}

// foundIn keeps only the names that occur in s, since a history may hold thousands and each one costs a search.
func (o Options) foundIn(s string) Options {
	s = strings.ToLower(s)
	found := func(names []string) (kept []string) {
		for _, name := range names {
			if strings.Contains(s, strings.ToLower(strings.TrimSpace(name))) {
				kept = append(kept, name)
			}
		}
		slices.SortStableFunc(kept, func(a, b string) int { return len(b) - len(a) }) // one may be part of another
		return kept
	}
	o.Names, o.Hosts, o.Repos = found(o.Names), found(o.Hosts), found(o.Repos)
	return o
}

// span is the half-open byte range of a value in a text.
type span struct{ from, to int }

// finder locates the values of one category.
type finder struct {
	category Category
	find     func(s string) []span
}

var placeholder = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<owner>/<repo>|<(?:redacted|email|name|host|user|port|account-id|id)>`)
})

func replace(s string, f finder, made []Replacement) (string, []Replacement) {
	spans := f.find(s)
	if len(spans) == 0 {
		return s, made
	}
	done := make([]bool, len(s))
	for _, m := range placeholder().FindAllStringIndex(s, -1) {
		for i := m[0]; i < m[1]; i++ {
			done[i] = true
		}
	}
	spans = slices.DeleteFunc(spans, func(v span) bool { return !slices.Contains(done[v.from:v.to], false) })

	var out strings.Builder
	at := 0
	for _, v := range merge(spans) {
		r := Replacement{Category: f.category, New: placeholders[f.category]}
		if f.category != Credential {
			r.Old = s[v.from:v.to]
		}
		made = append(made, r)
		out.WriteString(s[at:v.from] + r.New)
		at = v.to
	}
	return out.String() + s[at:], made
}

// merge joins spans that overlap, so that no end of a value is left behind.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.from - b.from })
	var merged []span
	for _, v := range spans {
		if n := len(merged) - 1; n >= 0 && v.from < merged[n].to {
			merged[n].to = max(merged[n].to, v.to)
		} else {
			merged = append(merged, v)
		}
	}
	return merged
}
