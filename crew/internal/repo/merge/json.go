package merge

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// container is a JSON object or array, cut so that its text can be put together again exactly.
type container struct {
	open    byte
	entries []entry
	tail    string // the space before its closing bracket
}

// entry is a member of an object, or an element of an array, whose key is then its value.
type entry struct {
	key   string
	lead  string // the space, name and colon before the value
	value string
}

func (v versions) areJSON() bool {
	return (v.base == "" || json.Valid([]byte(v.base))) && json.Valid([]byte(v.ours)) && json.Valid([]byte(v.theirs))
}

// json merges by keys and keeps the layout. In package.json, for one, a new last entry also puts a comma on the line above.
func (v versions) json() (string, bool) {
	ours := strings.TrimSpace(v.ours)
	merged, ok := mergeValues(strings.TrimSpace(v.base), ours, strings.TrimSpace(v.theirs))
	return strings.Replace(v.ours, ours, merged, 1), ok
}

// mergeValues takes values as text, in which empty means absent.
func mergeValues(base, ours, theirs string) (string, bool) {
	switch {
	case theirs == base || theirs == ours:
		return ours, true
	case ours == base:
		return theirs, true
	}
	b, o, t := cut(base), cut(ours), cut(theirs)
	if o.open == 0 || t.open != o.open || base != "" && b.open != o.open {
		return "", false
	}
	if o.open == '[' && (!o.extends(b) || !t.extends(b)) {
		return "", false // without names, only additions can be told apart
	}
	if b.repeats() || o.repeats() || t.repeats() {
		return "", false
	}
	merged := container{open: o.open, entries: slices.Clone(o.entries), tail: o.tail}
	if len(o.entries) == 0 {
		merged.tail = t.tail
	}
	at := 0 // their new entry goes after the one that it follows on their side, and after our new ones there
	for _, e := range t.entries {
		if i := merged.find(e.key); i >= 0 {
			at = i + 1
			continue
		}
		for at < len(merged.entries) && b.find(merged.entries[at].key) < 0 && t.find(merged.entries[at].key) < 0 {
			at++
		}
		merged.entries = slices.Insert(merged.entries, at, e)
		at++
	}
	for i, e := range merged.entries {
		var ok bool
		if merged.entries[i].value, ok = mergeValues(b.value(e.key), o.value(e.key), t.value(e.key)); !ok {
			return "", false
		}
	}
	merged.entries = slices.DeleteFunc(merged.entries, func(e entry) bool { return e.value == "" })
	if o.open == '{' && slices.IsSortedFunc(o.entries, byKey) && slices.IsSortedFunc(t.entries, byKey) {
		slices.SortFunc(merged.entries, byKey)
	}
	return merged.String(), true
}

func byKey(a, b entry) int { return cmp.Compare(a.key, b.key) }

// cut returns the parts of a valid value. It has no opening bracket if the value is neither object nor array.
func cut(value string) (c container) {
	if value == "" || value[0] != '{' && value[0] != '[' {
		return c
	}
	c.open = value[0]
	dec := json.NewDecoder(strings.NewReader(value))
	_, _ = dec.Token() // the value is valid, here and below
	from := 1
	for dec.More() {
		var e entry
		if c.open == '{' {
			key, _ := dec.Token()
			e.key, _ = key.(string)
		}
		var raw json.RawMessage
		_ = dec.Decode(&raw)
		end := int(dec.InputOffset())
		e.lead, e.value, from = value[from:end-len(raw)], string(raw), end
		if len(c.entries) > 0 {
			_, e.lead, _ = strings.Cut(e.lead, ",")
		}
		if c.open == '[' {
			e.key = e.value
		}
		c.entries = append(c.entries, e)
	}
	c.tail = value[from : len(value)-1]
	return c
}

func (c container) String() string {
	parts := make([]string, len(c.entries))
	for i, e := range c.entries {
		parts[i] = e.lead + e.value
	}
	return string(c.open) + strings.Join(parts, ",") + c.tail + map[byte]string{'{': "}", '[': "]"}[c.open]
}

func (c container) find(key string) int {
	return slices.IndexFunc(c.entries, func(e entry) bool { return e.key == key })
}

func (c container) value(key string) string {
	if i := c.find(key); i >= 0 {
		return c.entries[i].value
	}
	return ""
}

func (c container) repeats() bool {
	seen := map[string]bool{}
	for _, e := range c.entries {
		seen[e.key] = true
	}
	return len(seen) < len(c.entries)
}

// extends reports whether c has all the entries of base, in their order.
func (c container) extends(base container) bool {
	rest := base.entries
	for _, e := range c.entries {
		if len(rest) > 0 && rest[0].key == e.key {
			rest = rest[1:]
		}
	}
	return len(rest) == 0
}
