package doctor

import (
	"context"

	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/engine/perform"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/places"
)

// place checks a remote runner and, if that is approved, starts its image and finds the agents in it.
// It reports whether work can be tried there.
func (d *doctor) place(ctx context.Context) (s section.Section, works bool) {
	s.Title = "Runner"
	terms, found := &d.survey.Terms, d.survey.Remote
	if !terms.Config.Runner.Remote() {
		return s, true
	}
	for _, p := range found.Problems {
		s.Add(section.Bad, p.Cure, "%s", p.Cause)
	}
	for _, warning := range found.Warnings {
		s.Add(section.Doubt, "", "%s", warning)
	}
	if len(found.Problems) > 0 || !places.Backend(d.env, runner.PlaceOf(terms)).Examine(ctx, &s) {
		return s, false
	}
	image := terms.Config.Image
	if !d.approved {
		s.Add(section.Plain, "", "the image %s was not started; in a repository, foreman doctor --yes does that, and finds the agents in it", image)
		return s, true
	}
	d.Progress("Starting " + image)
	agents, err := perform.ProbeImage(ctx, d.client.Site, terms, d.Progress)
	if err != nil {
		s.Add(section.Bad, "mend that, or name another `image`; the manual's page on runners says what an image needs", "%v", err)
		return s, false
	}
	s.Add(section.Good, "", "the image %s starts, and has a shell and git", image)
	if err := d.survey.FoundInImage(d.env, agents); err != nil {
		s.Add(section.Doubt, "see that "+d.env.CacheDir()+" can be written", "its agents cannot be noted for later: %v", err)
	}
	return s, true
}
