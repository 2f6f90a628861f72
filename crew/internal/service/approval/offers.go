package approval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// The facts about paths that tickets share or may take. A sheet has them only where they differ from the default.
const (
	Shared      Kind = "Shared"
	Regenerated Kind = "Regenerated"
	Widening    Kind = "Widening"
)

// Offers says what choosing each option would gain. One is empty if it is in force already, or would gain nothing.
type Offers struct {
	ShareAll, AutoWiden string
}

// termsUnder returns the terms that a yes with those options records.
func (s *Sheet) termsUnder(how Options) *ledger.Terms {
	terms := s.Survey.Terms
	if how.OneAtATime {
		terms.Config.Crew = 1
	}
	terms.ShareAll, terms.WidenAuto = terms.ShareAll || how.ShareAll, terms.WidenAuto || how.AutoWiden
	return &terms
}

// keepChoices lets what the user chose on an earlier fan-out stand for the run, until the config's own key changes.
func (s *Sheet) keepChoices(was *ledger.Terms) {
	now := &s.Survey.Terms
	now.ShareAll = was.ShareAll && slices.Equal(was.Config.Shared, now.Config.Shared)
	now.WidenAuto = was.WidenAuto && was.Config.Widen == now.Config.Widen
}

// WavesUnder returns the waves as they will be if the sheet is approved with those options.
func (s *Sheet) WavesUnder(how Options) [][]string {
	if how.ShareAll && s.sharedWaves != nil {
		return s.sharedWaves
	}
	return s.Waves
}

// Moot reports whether those options do away with what a warning is about.
func (s *Sheet) Moot(warning string, how Options) bool {
	return how.ShareAll && slices.Contains(s.turnWarnings, warning)
}

// OffersUnder returns the offers that are left once those options are chosen.
func (s *Sheet) OffersUnder(how Options) (o Offers) {
	if s.Survey == nil || s.sharedWaves == nil {
		return o
	}
	if now, then := len(s.WavesUnder(how)), len(s.sharedWaves); then < now && !how.OneAtATime {
		o.ShareAll = fmt.Sprintf("share every path: %s in place of %d; a conflict costs another worker call", text.Count(then, "wave"), now)
	}
	narrow := func(t Ticket) bool { return t.Kind == tickets.Build && !slices.Contains(t.WriteSet, "**") }
	if s.termsUnder(how).Widening() == config.WidenAsk && slices.ContainsFunc(s.Tickets, narrow) {
		o.AutoWiden = "let a ticket take paths that nobody holds, without asking you"
	}
	return o
}

// pathFacts describes which paths tickets share or may take, and the commands that remake generated files.
func (s *Sheet) pathFacts(how Options) []Fact {
	if s.Survey == nil || !s.Builds {
		return nil
	}
	terms := s.termsUnder(how)
	var shared, unheld, remade, widening []string
	if paths := terms.Shared(); slices.Contains(paths, "**") {
		shared = []string{"every path, so no ticket waits for another's; changes are merged"}
	} else if len(paths) > 0 {
		shared = []string{paths.String()}
	}
	for _, t := range s.Tickets {
		if t.Shared {
			unheld = append(unheld, t.ID)
		}
	}
	if len(unheld) > 0 {
		shared = append(shared, "no path is held by "+strings.Join(unheld, ", "))
	}
	for _, g := range terms.Config.Regenerate {
		remade = append(remade, Exact(g.Command)+"   (for "+g.Files.String()+")")
	}
	if terms.Widening() == config.WidenAuto {
		widening = []string{"a ticket takes paths that nobody holds, but never gates, CI, hooks or agent instructions"}
	}
	return slices.DeleteFunc([]Fact{{Shared, shared}, {Regenerated, remade}, {Widening, widening}}, func(f Fact) bool { return f.Lines == nil })
}

func isPathFact(f Fact) bool { return f.Kind == Shared || f.Kind == Regenerated || f.Kind == Widening }
