package agent

import (
	"slices"
	"testing"

	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

func TestTheAgentsExpectedInAnImage(t *testing.T) {
	mine := func(program string) []config.Agent { return []config.Agent{{Name: "mine", Command: []string{program}}} }
	for name, c := range map[string]struct {
		config config.Config
		usable []string
	}{
		"none is named":             {config.Config{}, []string{"claude"}},
		"a seat names one":          {config.Config{Roles: config.Roles{Verifier: []tickets.Seat{{Agent: "codex"}}}}, []string{"codex"}},
		"a program in the image":    {config.Config{Agents: mine("/opt/mine")}, []string{"mine"}},
		"a program in the checkout": {config.Config{Agents: mine("./mine.sh")}, nil},
	} {
		var usable []string
		for _, f := range Expect(c.config) {
			if f.Problem == "" && f.Contained && CanWork(f.Agent, config.Confined) {
				usable = append(usable, f.Name)
			}
		}
		if !slices.Equal(usable, c.usable) {
			t.Errorf("%s: got %v, want %v", name, usable, c.usable)
		}
	}
}
