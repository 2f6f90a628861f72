package perform

import (
	"fmt"
	"os"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/shortage"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
)

// shortageReruns is how often a command runs again because it complained of a shortage. If it
// still does on a machine that has enough, the command itself uses too much, and its result stands.
const shortageReruns = 2

// executePatiently is execute for a command that is safe to repeat. If a shortage made it fail, it
// waits for that to pass and runs it again. The failed step's record is kept under another name.
func (e *executor) executePatiently(name string, kind runner.Kind, build func(site.Env) (runner.Command, error)) (runner.Exit, error) {
	for n := 1; ; n++ {
		exit, err := e.execute(name, kind, build)
		if err != nil || exit.OK() || exit.End != runner.Exited || e.config.Runner.Remote() {
			return exit, err
		}
		lacking := shortage.In(e.tail(name))
		if lacking == "" {
			return exit, nil
		}
		if err := lacking.Await(e.stop); e.stop.Err() != nil {
			return exit, errStopped
		} else if err != nil {
			return exit, shortOf(lacking)
		}
		aside := e.step(fmt.Sprintf("%s.short-%d", name, n))
		if n > shortageReruns || aside.Started() {
			return exit, nil
		}
		if err := os.Rename(string(e.step(name)), string(aside)); err != nil {
			return exit, err
		}
	}
}

// starved returns a fault if an agent died of a shortage, which counts against no ticket.
func starved(out agent.Outcome) error {
	if lacking := shortage.In(out.Detail); lacking != "" && out.Fault == ledger.Crashed {
		return shortOf(lacking)
	}
	return nil
}

func shortOf(k shortage.Kind) error { return faultf(ledger.Broken, "%s: %s", k.Cause(), k.Cure()) }
