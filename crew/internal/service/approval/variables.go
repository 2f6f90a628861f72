package approval

import (
	"fmt"
	"os"
	"slices"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/tickets/config"
)

// describeVariables lists `env` as it is written. The journal keeps it so, which is why a key belongs there only by name.
func (s *Sheet) describeVariables(c config.Config) {
	var lines []string
	for _, v := range c.Env {
		lines = append(lines, Exact(v.Name+"="+v.Value))
		if holdsKey(v.Name + "=" + os.Expand(v.Value, func(string) string { return "" })) {
			s.Warnings = append(s.Warnings, fmt.Sprintf("the value of %s under `env` looks like a key, and approving it writes it to the journal; "+
				"export it in your shell, and write `%[1]s: $%[1]s` in the config", v.Name))
		}
	}
	s.AddFact(Environment, lines...)
}

func holdsKey(s string) bool {
	_, found := redact.Text(s, redact.Options{Private: true})
	return slices.ContainsFunc(found, func(r redact.Replacement) bool { return r.Category == redact.Credential })
}
