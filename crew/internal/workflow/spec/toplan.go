package spec

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/service/client"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
)

// ToPlan returns the spec in a file, with those of its goals that no plan covers yet.
// A spec that foreman wrote must be signed off. A file of the user's own needs no sign-off.
func ToPlan(c *client.Client, name string) (*plan.Spec, error) {
	file, err := cleanPath(name)
	if err != nil {
		return nil, err
	}
	runs, err := plan.BranchRuns(c)
	if err != nil {
		return nil, err
	}
	s, signedIn, unsigned := &plan.Spec{Path: file}, 0, ""
	for i, run := range runs {
		for _, f := range run.Flows {
			if in, _ := Kind().Input(f); f.Kind != Kind().Name || in.Path != file {
				continue
			}
			switch out, _ := Kind().Output(f); {
			case out.Signed != nil:
				s, signedIn = out.Signed, i
			case f.End == nil:
				return nil, refuse.Input("%s is not signed off yet: %s is still at work on it, or waits for you", file, f.ID)
			default:
				unsigned = f.ID
			}
		}
	}
	if _, live := plan.Trace(runs[signedIn:], s.Ticket); !live { // no ticket brings it, so it must be in the checkout
		switch s.Text, err = readText(filepath.Join(c.Root(), file), maxFile); {
		case errors.Is(err, fs.ErrNotExist) && s.Ticket != "":
			return nil, refuse.Input("%s is not here, and ticket %s no longer brings it; restore it from .foreman/drafts, and plan again", file, s.Ticket)
		case errors.Is(err, fs.ErrNotExist) && unsigned != "":
			return nil, refuse.Input("%s was never signed off: %s ended first", file, unsigned)
		case err != nil:
			return nil, err
		case strings.TrimSpace(s.Text) == "":
			return nil, refuse.Input("%s is empty", file)
		}
		s.Ticket = ""
	}
	if len(s.Goals) == 0 {
		return s, nil
	}
	made := plan.History(runs)
	s.Goals = slices.DeleteFunc(s.Goals, func(g plan.Goal) bool {
		// A later spec at the same path numbers its goals afresh, so their words must match too.
		return slices.ContainsFunc(made, func(m plan.Made) bool {
			return m.Holds && m.In.Spec != nil && m.In.Spec.Path == file && slices.Contains(m.Out.Covers, g.ID) && slices.Contains(m.In.Spec.Goals, g)
		})
	})
	if len(s.Goals) == 0 {
		return nil, refuse.Input("every goal of %s is planned already; go on with foreman run, or change a proposed plan with foreman plan --revise TEXT", file)
	}
	return s, nil
}
