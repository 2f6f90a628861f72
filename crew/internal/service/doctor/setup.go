package doctor

import (
	"strings"

	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/service/approval"
)

// ownSetup adds what was found of the user's own agent set-up, and what becomes of it.
func (d *doctor) ownSetup(s *section.Section) {
	terms := d.survey.Terms
	headings := map[approval.Kind]string{
		approval.Denied:    "your deny rules are applied to every role",
		approval.NotDenied: "some deny rules cannot be enforced",
		approval.Inherited: "workers inherit from your own set-up",
		approval.LeftOut:   "some of your own set-up is left out",
	}
	for _, f := range approval.SetupFacts(d.survey, terms.Agents, terms.Config.Shell) {
		tone := section.Good
		switch f.Kind {
		case approval.NotDenied:
			tone = section.Doubt
		case approval.LeftOut:
			tone = section.Plain
		default:
		}
		if len(f.Lines) > 0 {
			s.Add(tone, strings.Join(f.Lines, "\n"), "%s", headings[f.Kind])
		}
	}
	for _, u := range d.survey.Setup.Unreadable {
		tone := section.Doubt
		if u.Denies {
			tone = section.Bad
		}
		s.Add(tone, "", "%s", approval.Unreadable(u.Source, u.Err))
	}
}
