package crew

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/pagesync"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/crew/internal/workflow/plan"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// Role is who would play a part under the config as it reads now.
type Role struct {
	Name    tickets.Role   `json:"name"`
	Seats   []tickets.Seat `json:"seats"`         // in order of preference
	Waiting []tickets.Seat `json:"needs_consent"` // those of them that stay out until then
	Served  string         `json:"served"`        // the model that last answered in this role, in this branch's run
}

// Roles returns the roles that have seats of their own. It changes nothing.
func (c *Crew) Roles(ctx context.Context) ([]Role, error) {
	survey, err := c.site.Survey(ctx, c.client.Checkout(), false)
	if err != nil {
		return nil, err
	}
	v, err := c.View()
	if err != nil {
		return nil, err
	}
	var roles []Role
	for _, name := range []tickets.Role{tickets.RoleLead, tickets.RoleAuthor, tickets.RoleVerifier, tickets.RoleReviewer, tickets.RoleWorker} {
		r := Role{Name: name, Seats: append([]tickets.Seat{}, survey.Terms.Config.SeatsFor(name)...)}
		if name == tickets.RoleVerifier {
			r.Seats = append(r.Seats[:0], approval.Verifiers(&survey.Terms, approval.WithAllConsent(&survey.Terms))...)
		}
		allowed := sched.Allowed(r.Seats, &survey.Terms, v.Repo)
		r.Waiting = slices.DeleteFunc(slices.Clone(r.Seats), func(s tickets.Seat) bool { return slices.Contains(allowed, s) })
		if v.Run != nil {
			for _, j := range v.Run.Jobs {
				if j.Call != nil && j.Call.Role == name && j.Result != nil && j.Result.Model != "" {
					r.Served = j.Result.Model
				}
			}
		}
		roles = append(roles, r)
	}
	return roles, nil
}

// SetRole writes a role's seats to the repository's config; none puts it back at its default.
// What is approved or under way keeps its seats. The remark, if any, is for the user.
func (c *Crew) SetRole(ctx context.Context, role tickets.Role, seats ...tickets.Seat) (remark string, err error) {
	if err := c.mayRequest(); err != nil {
		return "", err
	}
	checkout := c.client.Checkout()
	path := site.ConfigPath(checkout)
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	data, err := site.ReadInput(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	role = tickets.Role(strings.ToLower(strings.TrimSpace(string(role))))
	if data, err = config.SetRole(data, role, seats); err != nil {
		return "", refuse.AsInput(err)
	}
	survey, err := c.site.Survey(ctx, checkout, false)
	if err != nil {
		return "", err
	}
	for _, seat := range seats {
		if err := agent.CheckSeat(survey.Found, seat); err != nil {
			return "", refuse.AsInput(err)
		}
	}
	if err := pagesync.Ensure(checkout); err != nil {
		return "", err
	}
	if err := renameio.WriteFile(path, data, 0o644, renameio.WithExistingPermissions()); err != nil || role != tickets.RoleLead {
		return "", err
	}
	return plan.WeakLead(c.site.Store, survey.Terms.Config.Seats, seats)
}
