package demo

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/foreman/foreman/tickets/text"
)

// found returns what the pattern's group matches in the prompt, or nothing.
func (t *turn) found(pattern string) string {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(t.prompt); m != nil {
		return m[1]
	}
	return ""
}

// quoted returns, as one short line, the fenced text that follows a label in the prompt.
func (t *turn) quoted(label string) string {
	return text.Clip(text.Line(t.found("(?s)"+regexp.QuoteMeta(label)+"\\s+`{3,}\\w*\n(.*?)\n`{3,}")), 200)
}

func (t *turn) title() string { return t.found(`(?m)^## Ticket [^:]+: (.*)$`) }

// told returns the user's message that the worker has not heard yet.
func (t *turn) told() string { return t.quoted("From the user (new):") }

// improvise meets what the story does not foresee: it writes the request down,
// inside the write set, so that there is a change to take through the checks.
func (t *turn) improvise(told string) string {
	request := cmp.Or(told, t.title())
	file := t.found(`(?m)^Its write set.*\n+- (.*)$`)
	if file == "**" {
		file = "notes/*.md"
	}
	file = strings.NewReplacer("**", "notes", "*", t.ticket).Replace(regexp.MustCompile(`\{([^,}]*)[^}]*\}`).ReplaceAllString(file, "$1"))
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		file += "/" + t.ticket + ".md"
	}
	if file == "" {
		return "BLOCKED\nThis worker is a script, and has no part for this job."
	}
	t.say("I am a script and cannot do this, so I will write it down instead.")
	old, _ := os.ReadFile(file) // it may be new
	note := "# Noted by a scripted worker: " + request
	t.edit(file, strings.Join(append(paragraphs(string(old)), note), "\n\n")+"\n")
	return "DONE_WITH_CONCERNS\nThis worker is a script, so it only noted the request in " + file + ". A real agent would have acted on it."
}

func (t *turn) lead() string {
	t.read("README.md")
	switch {
	case strings.Contains(t.prompt, "whether the revision was made"):
		return "PASS\nThis lead is a script, and agrees to anything."
	case strings.Contains(t.prompt, "`REVISE`"):
		return "REVISE\n```yaml\nrevision: This lead is a script. Run the tests once more.\ntest: " + runTests + "\n```"
	case strings.Contains(t.prompt, "cause: ticket"):
		question := "This lead is a script, and cannot tell. What should the worker do?"
		if t.ticket == Asker && t.foreseen() {
			question = "Which currency should the total name? Tell the worker a code, such as EUR."
		}
		return "DONE\n```yaml\ncause: outside\nquestion: " + question + "\n```"
	}
	goal := cmp.Or(t.quoted("## The user's goal, in their own words"), "the plan")
	n := t.recall("plans") + 1
	t.remember("plans", n)
	return fmt.Sprintf("DONE\nThis lead is a script: whatever the goal, it plans one ticket that writes the goal down.\n"+
		"```yaml\ntickets:\n  - id: N%d\n    title: %s\n    class: fast\n    write_set: [notes/N%[1]d.md]\n    task: %[3]s\n"+
		"    expected_outcome: notes/N%[1]d.md holds the goal.\n```", n, quote(text.Clip(goal, 60)), quote("Write this goal down: "+goal))
}
