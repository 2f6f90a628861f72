package tickets

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/foreman/foreman/tickets/internal/form"
	"github.com/foreman/foreman/tickets/text"
)

const (
	maxID    = 100 // an id is part of file names and refs
	maxTitle = 500
)

// reader turns a file or a draft into a ticket, so that both obey one set of rules.
type reader struct {
	Draft
	entries []entry        // the write set as typed
	lines   map[string]int // where each key was typed
	first   int            // the line for a fault with no key; zero without a file
	faults  *form.Faults
}

func frontKeys() []string {
	return []string{"id", "title", "kind", "class", "seat", "after", "write_set", "shared", "gates", "attach", "commit", "network", "shell", "verify", "revise"}
}

func (r *reader) fail(key, format string, args ...any) {
	r.faults.Add(cmp.Or(r.lines[key], r.first), "%s: %s", key, fmt.Sprintf(format, args...))
}

func (r *reader) read(root form.Value, keys []string) {
	for key, v := range root.Fields(keys...) {
		r.lines[key] = v.Line()
		switch key {
		case "id":
			r.ID = v.Text()
		case "title":
			r.Title = v.Sentence()
		case "kind":
			r.Kind = Kind(v.Text())
		case "class":
			r.Class = Class(v.Text())
		case "seat":
			r.Seat = v.Text()
		case "after":
			r.After = v.Texts()
		case "write_set", overrideKey:
			if r.lines["write_set"] > 0 && r.lines[overrideKey] > 0 {
				v.Fail("write_set and %s are both set; keep one", overrideKey)
			}
			for _, item := range v.Items() {
				e := entry{text: item.Text(), line: item.Line(), bare: !item.IsQuoted()}
				r.WriteSet, r.entries = append(r.WriteSet, e.text), append(r.entries, e)
			}
		case "shared":
			r.Shared = v.Bool()
		case "gates":
			r.Gates = v.Commands()
		case "attach":
			r.Attach = v.Texts()
		case "commit":
			r.Commit = v.Sentence()
		case "network":
			r.Network = new(v.Bool())
		case "shell":
			r.Shell = Shell(v.Text())
		case "verify":
			r.Verify = Verification(v.Text())
		case "revise":
			r.Revise = Revision(v.Text())
		default:
			*r.sections()[slices.Index(sectionKeys, key)] = prose(v)
		}
	}
}

// prose reads a section, making bullets of a list.
func prose(v form.Value) string {
	if !v.IsList() {
		return v.Raw()
	}
	var bullets []string
	for _, item := range v.Items() {
		bullets = append(bullets, "- "+strings.ReplaceAll(item.Phrase(), "\n", "\n  "))
	}
	return strings.Join(bullets, "\n")
}

func (r *reader) writeSet(entries []entry) WriteSet {
	var c collector
	for _, e := range entries {
		if err := c.add(e); err != nil {
			r.faults.Add(e.line, "write set: %v", err)
			if errors.Is(err, errTooManyPatterns) {
				break
			}
		}
	}
	return c.set
}

// ticket checks the fields and fills in the defaults.
func (r *reader) ticket(body string, sections []section, w WriteSet) (Ticket, error) {
	faultless := r.faults.Err() == nil // else the write set may be empty only for that
	t := Ticket{
		ID:       r.ID,
		Title:    text.Clip(cmp.Or(text.Line(r.Title), titleOf(sections), r.ID), maxTitle),
		Kind:     cmp.Or(word(r, "kind", r.Kind, Build, Scout), Build),
		Class:    cmp.Or(word(r, "class", r.Class, classes...), Workhorse),
		After:    r.after(),
		WriteSet: w,
		Shared:   r.Shared,
		Commit:   strings.TrimSpace(text.Plain(r.Commit)),
		Network:  r.Network,
		Shell:    word(r, "shell", r.Shell, shellConfined, shellOpen),
		Verify:   word(r, "verify", r.Verify, Blind, Panel),
		Revise:   word(r, "revise", r.Revise, ReviseNever, ReviseOnce),
		Body:     body,
	}
	if !isID(t.ID) {
		cure := ""
		if r.first > 0 {
			cure = "; the id is the file's name, so rename the file"
		}
		r.fail("id", "%s%s", notAnID(t.ID), cure)
	}
	if err := t.Seat.UnmarshalText([]byte(strings.TrimSpace(r.Seat))); err != nil {
		r.fail("seat", "%v", err)
	}
	for _, gate := range r.Gates {
		t.Gates = append(t.Gates, strings.TrimSpace(strings.ToValidUTF8(gate, "\x00")))
		if err := form.CheckCommand(t.Gates[len(t.Gates)-1]); err != nil {
			r.fail("gates", "%v", err)
		}
	}
	for _, path := range r.Attach {
		if path = strings.TrimSpace(path); path == "" || text.Line(path) != path {
			r.fail("attach", "%s is not a path; name a file or remove the entry", form.Quote(path))
		}
		t.Attach = append(t.Attach, path)
	}
	if sectionText(sections, taskSection) == "" {
		r.fail("task", "there is no TASK; say what is to be done")
	}
	switch {
	case t.Kind == Scout && len(w) > 0:
		r.fail("write_set", "a scout changes nothing; remove the write set, or make it kind: build")
	case t.Kind == Build && len(w) == 0 && faultless:
		r.fail("write_set", "a build ticket needs a write set; list the paths it may change in write_set or a WRITE SET section, or make it kind: scout")
	}
	if err := r.faults.Err(); err != nil {
		return Ticket{}, err
	}
	return t, nil
}

func (r *reader) after() []string {
	var ids []string
	seen := map[string]bool{"-": true, "–": true, "—": true} // a dash is how a table says none
	separates := func(c rune) bool { return c == ',' || c == ';' || c == '`' || unicode.IsSpace(c) }
	for id := range strings.FieldsFuncSeq(strings.Join(r.After, ","), separates) {
		if seen[foldID(id)] {
			continue
		}
		if !isID(id) {
			r.fail("after", "%s", notAnID(id))
		}
		ids, seen[foldID(id)] = append(ids, id), true
	}
	return ids
}

// word returns the standard spelling of an optional word.
func word[W ~string](r *reader, key string, typed W, words ...W) W {
	if typed == "" {
		return ""
	}
	w, err := form.OneOf(typed, words...)
	if err != nil {
		r.fail(key, "%v", err)
	}
	return w
}

func isID(s string) bool { return isName(s) && len(s) <= maxID }

func foldID(id string) string { return strings.ToLower(id) }

func notAnID(s string) string {
	return fmt.Sprintf("%s is not an id, which is 1 to %d letters (a to z), digits, _ and -, not starting with -", form.Quote(s), maxID)
}
