package perform

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/verify"
)

// maxDamaged bounds the files that are broken to try the gates.
const maxDamaged = 100

// tryDamage breaks the code in the baseline's worktree, and runs the green gates until one goes red.
// It is done once a run, and again only if the config's gates change.
func (t *try) tryDamage() error {
	green := slices.DeleteFunc(slices.Clone(t.res.Gates), func(g ledger.Gate) bool { return !g.Green() })
	willStop := len(green) < len(t.res.Gates) && !t.run.AllowRed
	if t.Purpose != ledger.ForBaseline || len(green) == 0 || willStop || t.damageTried() {
		return nil
	}
	files, err := remember(t.steps, "damaged", t.damage)
	if err != nil || len(files) == 0 {
		return err
	}
	found := &ledger.Damage{Files: files}
	for i, g := range green {
		exit, err := t.runProgram(fmt.Sprintf("damaged-%d", i+1), runner.Gate, func(env site.Env) (runner.Command, error) {
			c, err := shell(g.Command)(env)
			c.Timeout = min(3*g.Took+time.Minute, t.config.Timeout) // it may wait for a server that now cannot start
			return c, err
		})
		if err != nil {
			return err
		}
		if !exit.OK() {
			found.Noticed = g.Command
			break
		}
	}
	t.res.Damage = found
	return t.workspace.Undo(t.ctx)
}

func (t *try) damageTried() bool {
	return slices.ContainsFunc(t.run.Jobs, func(j *ledger.Job) bool {
		return j.Result != nil && j.Result.Damage != nil && !slices.ContainsFunc(t.config.Gates, func(g string) bool { return !slices.Contains(j.Gates, g) })
	})
}

// damage breaks the source files in the tickets' write sets or, if those hold none yet, the project's.
func (t *try) damage() (damaged []string, err error) {
	entries, err := t.Repo.Entries(t.ctx, t.Commit)
	if err != nil {
		return nil, err
	}
	gates := strings.Join(t.Gates, "\n")
	var all, written []string
	for _, e := range entries {
		// A script that is itself the gate would go red whatever it tests.
		if !strings.HasPrefix(e.Mode, "100") || !verify.IsSource(e.Path) || slices.Contains(strings.Fields(strings.ReplaceAll(gates, "./", "")), e.Path) {
			continue
		}
		all = append(all, e.Path)
		if len(written) < maxDamaged && slices.ContainsFunc(t.run.Tickets, func(ticket *ledger.Ticket) bool {
			return ticket.State != ledger.Cancelled && ticket.WriteSet.Covers(e.Path)
		}) {
			written = append(written, e.Path)
		}
	}
	if len(written) == 0 {
		written = all
	}
	if len(written) == 0 {
		return nil, nil
	}
	err = t.workspace.Undo(t.ctx)
	machine := t.workspace.Machine()
	// An even spread, since the first files of a large project may all be its tools.
	for i := 0; i < len(written); i += (len(written) + maxDamaged - 1) / maxDamaged {
		path := filepath.Join(t.dir(), written[i])
		if code, absent := machine.ReadFile(path); absent == nil { // a sparse worktree lacks some
			damaged, err = append(damaged, written[i]), errors.Join(err, machine.WriteFile(path, verify.Damage(written[i], code)))
		}
	}
	return damaged, err
}
