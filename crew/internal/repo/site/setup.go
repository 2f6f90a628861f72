package site

import (
	"os"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/tickets/config"
)

// AgentSetup reads the user's own set-up for their agents. The config's variables count, since they may move an agent's settings.
func (e Env) AgentSetup(checkout string, c config.Config) agent.Setup {
	for _, v := range c.Env {
		e = e.With(v.Name, os.Expand(v.Value, e.Get))
	}
	return agent.FindSetup(e, checkout, c)
}
