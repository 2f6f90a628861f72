package pr

import (
	"errors"
	"slices"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/service/landing"
)

// requests returns what the workflow asks the scheduler with.
func (s *shipment) requests() *client.Client { return &client.Client{Site: s.f.Site, RunID: s.run} }

// tell shows a step that takes time. If that cannot be recorded, neither can the next save, which reports it.
func (s *shipment) tell(step string) { _ = s.f.Stage(step) }

// reviewed stops unless a head may leave under review: codex. A skip goes into the result.
func (s *shipment) reviewed(base, head string) error {
	run, err := s.f.Run()
	if err != nil {
		return err
	}
	skipped, err := landing.Review(s.ctx, s.requests(), run, base, head, s.tell)
	if skipped, _ = redact.Text(skipped, s.f.Site.Redaction()); skipped != "" && !slices.Contains(s.Skipped, skipped) {
		s.Skipped = append(s.Skipped, skipped)
	}
	return refused(codexReview, err)
}

// refused turns a guard's refusal into a stop with that code.
func refused(code string, err error) error {
	if errors.Is(err, refuse.ErrGuard) || errors.Is(err, refuse.ErrInput) {
		return blocked(code, mend, "nothing was pushed: %v", err)
	}
	return err
}
