package spec

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/workflow/plan"
)

// contention is a critique that has survived two rounds, and is now the user's to settle.
type contention struct {
	Who     string
	Point   plan.Point
	Reply   string // the author's position
	Dropped bool   // its critic has since read a draft without raising it
}

// contend updates the contentions with a round's verdicts, and returns the new ones.
func (d *desk) contend(r *round) (fresh []contention) {
	for _, v := range r.Verdicts[1:] {
		before := d.latest[v.Who]
		d.latest[v.Who] = &v
		for i := range d.Contentions {
			if c := &d.Contentions[i]; c.Who == v.Who {
				c.Dropped = !slices.ContainsFunc(v.Critique, c.Point.Same)
			}
		}
		if v.Word != plan.Revise || before == nil || before.Word != plan.Revise {
			continue
		}
		for _, p := range v.Critique {
			known := slices.ContainsFunc(d.Contentions, func(c contention) bool { return c.Who == v.Who && c.Point.Same(p) })
			if !known && slices.ContainsFunc(before.Critique, p.Same) {
				c := contention{Who: v.Who, Point: p, Reply: r.reply(p)}
				d.Contentions, fresh = append(d.Contentions, c), append(fresh, c)
			}
		}
	}
	return fresh
}

// reply returns what the author said of a point or, failing that, of the draft.
func (r *round) reply(p plan.Point) string {
	v := r.Verdicts[0]
	if i := slices.IndexFunc(v.Critique, p.Same); i >= 0 {
		return v.Critique[i].Text
	}
	return v.Position()
}

// disputes lists all that is not agreed: the contentions and, if the last round did not ship, everyone's position.
func (d *desk) disputes() (lines []string) {
	for _, c := range d.Contentions {
		line := fmt.Sprintf("The %s holds: %s\nThe author: %s", c.Who, c.Point, c.Reply)
		if c.Dropped {
			line += "\nThe " + c.Who + " did not raise it in the last reading."
		}
		lines = append(lines, line)
	}
	if d.Last.ships() {
		return lines
	}
	if d.Last.Fault != "" {
		lines = append(lines, "Nobody read the last draft, since "+d.Last.Fault)
	}
	for i, v := range d.Last.Verdicts {
		if i == 0 || v.Who == lead || !v.Ships() {
			lines = append(lines, fmt.Sprintf("In the last round the %s (%s) said %s: %s", v.Who, v.Seat, v.Word, v.Position()))
		}
	}
	return lines
}

// contested reports whether signing now would overrule someone.
func (d *desk) contested() bool {
	return !d.Last.ships() || slices.ContainsFunc(d.Contentions, func(c contention) bool { return !c.Dropped })
}

// annotated returns the last draft with its disputes. foreman adds that section
// after the rounds, so that the author cannot drop it and it moves no hash under a verdict.
func (d *desk) annotated() string {
	disputes := d.disputes()
	if len(disputes) == 0 {
		return d.Last.text
	}
	return strings.TrimRight(d.Last.text, "\n") + "\n\n## Open Contentions\n\n" + plan.Bullets(disputes) + "\n"
}
