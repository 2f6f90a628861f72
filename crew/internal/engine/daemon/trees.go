package daemon

import (
	"context"
	"errors"
	"log"

	"github.com/foreman/foreman/crew/internal/engine/perform"
)

// warmTrees is how many free worktrees stay on disk for the next run.
const warmTrees = 8

func (d *daemon) trim(ctx context.Context) {
	if err := d.Pool.Trim(ctx, warmTrees); err != nil {
		log.Print(err)
	}
}

// releaseStaleTrees frees the worktrees of tries whose result was recorded by a
// scheduler that was killed before it could free them. In doubt a tree is kept.
func (d *daemon) releaseStaleTrees() error {
	leases, err := d.Pool.Leases()
	for _, lease := range leases {
		id, name, n, ok := perform.ParseOwner(lease.Owner)
		if !ok {
			continue
		}
		run, readErr := d.Store.Journal(id).Read()
		if readErr != nil {
			continue
		}
		if job := run.Job(name); job != nil && n <= len(job.Tries) && job.Tries[n-1].Result != nil {
			err = errors.Join(err, perform.Release(d.Site, lease.Owner, job, job.Tries[n-1].Result))
		}
	}
	return err
}
