package tickets

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets/internal/form"
	"github.com/foreman/foreman/tickets/text"
)

// overrideKey is write_set for a ticket whose WRITE SET section is out of date.
// It lets a widened ticket keep its author's text.
const overrideKey = "write_set_override"

// Parse reads a ticket file. The id is name's last element without its
// extension. Each line of an error is "name:line: cause".
func Parse(name string, data []byte) (Ticket, error) {
	src, err := text.Decode(name, data, form.MaxFile)
	if err != nil {
		return Ticket{}, err
	}
	id := strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
	r := reader{faults: &form.Faults{Name: name}, lines: map[string]int{}, first: 1}
	front, body, bodyLine := cutFrontMatter(src, r.faults)
	r.read(form.Read(front, r.faults), append(frontKeys(), overrideKey))
	if err := r.faults.Err(); err != nil {
		return Ticket{}, err
	}
	if r.ID != "" && !strings.EqualFold(r.ID, id) {
		r.fail("id", "%s differs from the file's name, which is the id; rename the file or remove the key", form.Quote(r.ID))
	}
	r.ID = id

	sections := split(body)
	w := r.writeSet(r.entries)
	if entries := writeSetEntries(sections, bodyLine); len(entries) > 0 && r.lines[overrideKey] == 0 {
		listed := r.writeSet(entries)
		switch {
		case r.lines["write_set"] == 0:
			w, r.lines["write_set"] = listed, entries[0].line
		case r.faults.Err() == nil && !slices.Equal(slices.Sorted(slices.Values(w)), slices.Sorted(slices.Values(listed))):
			r.faults.Add(entries[0].line, "this WRITE SET differs from write_set on line %d; keep one of them", r.lines["write_set"])
		}
	}
	r.lines["task"] = bodyLine
	t, err := r.ticket(body, sections, w)
	if err == nil {
		t.origin = origin{file: name, after: cmp.Or(r.lines["after"], 1)}
	}
	return t, err
}

// cutFrontMatter returns the front matter, padded so that its lines keep their
// numbers, and the body with the number of its first line.
func cutFrontMatter(src string, faults *form.Faults) (front, body string, bodyLine int) {
	lines := strings.SplitAfter(src, "\n")
	open := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if open < 0 || strings.TrimSpace(lines[open]) != "---" {
		return "", src, 1
	}
	margin := strings.Index(lines[open], "-") + 1 // a deeper --- belongs to a value
	for i := open + 1; i < len(lines); i++ {
		if mark := strings.TrimSpace(lines[i]); (mark == "---" || mark == "...") && strings.Index(lines[i], mark) <= margin {
			return strings.Repeat("\n", open+1) + strings.Join(lines[open+1:i], ""), strings.Join(lines[i+1:], ""), i + 2
		}
	}
	faults.Add(open+1, "the front matter that opens here never ends; close it with a line of ---")
	return "", "", 1
}

// Markdown returns a file that Parse, under the ticket's id, reads back to an equal ticket.
func (t Ticket) Markdown() string {
	var b strings.Builder
	put := func(key, value string) {
		if value != "" {
			fmt.Fprintf(&b, "%s: %s\n", key, form.Scalar(value))
		}
	}
	putList := func(key string, values []string) {
		if len(values) > 0 {
			fmt.Fprintf(&b, "%s:\n", key)
		}
		for _, value := range values {
			fmt.Fprintf(&b, "  - %s\n", form.Scalar(value))
		}
	}
	b.WriteString("---\n")
	put("title", t.Title)
	put("kind", string(t.Kind))
	put("class", string(t.Class))
	put("seat", t.Seat.String())
	if len(t.After) > 0 {
		fmt.Fprintf(&b, "after: %s\n", form.List(t.After))
	}
	r := reader{faults: &form.Faults{}}
	switch entries := writeSetEntries(split(t.Body), 1); {
	case len(entries) == 0:
		putList("write_set", t.WriteSet.quoted())
	case !slices.Equal(r.writeSet(entries), t.WriteSet) || r.faults.Err() != nil:
		b.WriteString("# The WRITE SET section below is out of date. This list counts instead.\n")
		fmt.Fprintf(&b, "%s: %s\n", overrideKey, form.List(t.WriteSet.quoted()))
	}
	if t.Shared {
		b.WriteString("shared: true\n")
	}
	putList("gates", t.Gates)
	putList("attach", t.Attach)
	put("commit", t.Commit)
	if t.Network != nil {
		fmt.Fprintf(&b, "network: %t\n", *t.Network)
	}
	put("shell", string(t.Shell))
	put("verify", string(t.Verify))
	put("revise", string(t.Revise))
	return b.String() + "---\n" + t.Body
}
