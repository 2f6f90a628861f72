package daemon

import (
	"context"
	"errors"
	"log"

	"github.com/foreman/foreman/crew/internal/engine/perform"
	"github.com/foreman/foreman/crew/internal/runner"
)

// warmWorkspaces is how many free workspaces are kept for the next run.
const warmWorkspaces = 8

func (d *daemon) trim(ctx context.Context) {
	if err := d.Runner.Trim(ctx, warmWorkspaces); err != nil {
		log.Print(err)
	}
}

// releaseStale frees the workspaces of tries whose result was recorded by a
// scheduler that was killed before it could free them. In doubt a workspace is kept.
func (d *daemon) releaseStale(ctx context.Context) error {
	leases, err := d.Runner.Leases(ctx)
	for _, l := range leases {
		if job, result := perform.FindTry(d.Site, l.Owner); result != nil {
			err = errors.Join(err, perform.Release(ctx, d.Site, runner.Claim{Owner: l.Owner}, job, result))
		}
	}
	return err
}
