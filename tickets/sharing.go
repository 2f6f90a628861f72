package tickets

import (
	"slices"
	"strings"
)

// Held returns the patterns on which the ticket takes turns with others, when the run shares those paths.
func (t Ticket) Held(shared WriteSet) WriteSet {
	switch {
	case t.Shared:
		return nil
	case len(shared) == 0:
		return t.WriteSet
	}
	return slices.DeleteFunc(slices.Clone(t.WriteSet), shared.includes)
}

// includes reports whether w covers every path that a pattern does. It tries the pattern with a
// stand-in that only a wildcard matches, and with ** as no folder and as many.
func (w WriteSet) includes(pattern string) bool {
	const anyName = "\x00"
	if pattern == "**" || strings.HasSuffix(pattern, "/**") {
		pattern = strings.TrimSuffix(pattern, "*") // a path covers all beneath it
	}
	for _, folders := range []string{"", strings.Repeat(anyName+"/", 8)} {
		if !w.Covers(strings.ReplaceAll(strings.ReplaceAll(pattern, "**/", folders), "*", anyName)) {
			return false
		}
	}
	return true
}

// Waves is the function of that name for a run that shares the paths in w.
func (w WriteSet) Waves(ts []Ticket) [][]string { return Waves(w.unshared(ts)) }

// unshared returns the tickets with only the paths that they hold, when those in w are shared.
func (w WriteSet) unshared(ts []Ticket) []Ticket {
	ts = slices.Clone(ts)
	for i, t := range ts {
		ts[i].WriteSet = t.Held(w)
	}
	return ts
}
