package perform

import (
	"errors"
	"testing"

	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

func TestAStepLostWithItsContainerIsAnEviction(t *testing.T) {
	for _, where := range []config.Runner{config.RunnerContainer, config.RunnerKubernetes} {
		e := &executor{config: config.Config{Runner: where}, stop: t.Context()}
		err := e.cutShort(runner.Exit{Code: -1, End: runner.Lost, Detail: "its container was restarted"})
		if f, ok := errors.AsType[*fault](err); !ok || f.Code != ledger.Evicted || f.Text != "its container was restarted" {
			t.Errorf("with the runner %s, got %#v", where, err)
		}
	}
}
