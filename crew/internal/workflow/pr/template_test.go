package pr

import (
	"strings"
	"testing"
)

func TestTheGoalGoesUnderTheTemplatesHeading(t *testing.T) {
	for template, want := range map[string]string{
		"## What and why\n\n## Tests":                      "## What and why\n\n> Add it\n\n\n## Tests\n\n## Tickets",
		"<!--\n# Summary\n-->\n**Description** <!-- a -->": "<!--\n# Summary\n-->\n**Description**\n\n> Add it\n <!-- a -->",
		"- [ ] Signed": "## Goal\n\n> Add it\n\n## Tickets",
	} {
		if got := fillTemplate(template, "Add it", nil, nil); !strings.HasPrefix(got, want) || !strings.Contains(got, template[len(template)-8:]) {
			t.Errorf("%q became %q", template, got)
		}
	}
}
