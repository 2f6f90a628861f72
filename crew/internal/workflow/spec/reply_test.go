package spec

import "testing"

func TestASpecInTheReplyIsTaken(t *testing.T) {
	const (
		spec    = "# Greeting\n\n```yaml\nname: x\n```\n\n## Acceptance criteria\n\nG1 holds.\n"
		verdict = "```yaml\naudit: [{command: ls, showed: little}]\n```\n"
	)
	for reply, want := range map[string]string{
		"SHIP\nHere it is.\n\n" + spec + verdict:                  spec,
		"SHIP\n" + verdict + "\n" + spec:                          spec,
		"SHIP\n````markdown\n" + spec + "````\nDone.\n" + verdict: spec,
		"SHIP\nI met the acceptance criteria.\n" + verdict:        "",
		"SHIP\n# Summary\nI wrote it.\n" + verdict:                "",
	} {
		if got := specIn(reply); got != want {
			t.Errorf("from %q\n got %q\nwant %q", reply, got, want)
		}
	}
}
