package demo

import (
	_ "embed"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/txtar"
)

//go:embed edits.txtar
var edits []byte

const runTests = "sh test/run.sh"

// perform plays a role, and returns the reply.
func (t *turn) perform(role string) string {
	switch {
	case strings.Contains(t.prompt, "`SHIP`"):
		return "SHIP\n```yaml\ncritique: A script cannot judge this, and agrees to anything.\naudit: Nothing was read.\nquestions: []\n```"
	case role == "worker":
		return t.work()
	case role == "verifier", role == "reviewer":
		return t.judge()
	case role == "lead":
		return t.lead()
	}
	t.read("README.md")
	return "DONE\nThis agent is a script, and studied nothing. The code is in lib/, and its tests are in test/."
}

// foreseen reports whether the ticket is the story's, and not another that has taken its id.
func (t *turn) foreseen() bool {
	return strings.Contains(string(sample), fmt.Sprintf("-- tickets/%s.md --\n---\ntitle: %s\n", t.ticket, t.title()))
}

// work plays the ticket's next act. A ticket has two at most, and the second may be played again.
func (t *turn) work() string {
	act := min(t.recall(t.ticket)+1, 2)
	told := t.told()
	var reply string
	switch scene := fmt.Sprintf("%s/%d", t.ticket, act); {
	case !t.foreseen():
		return t.improvise(told)
	case scene == "T1/1":
		t.read("lib/money.sh")
		t.say("Dropping the comma before the arithmetic should do it.")
		t.apply(1, "")
		reply = "DONE\nAmounts may have thousands separators now. All tests pass."
	case scene == "T1/2":
		t.run(runTests)
		t.say("I removed only the first comma, so 1,000,000 was refused. It needs a loop.")
		reply = t.finish(2, "", "Every comma is dropped now.")
	case scene == "T2/1":
		t.read("tally.sh")
		t.say("A command is a cmd_ function in lib/, so split gets a file of its own.")
		reply = t.finish(1, "", "Added the split command, with tests.")
	case scene == "T2/2":
		t.say("The verifier is right: whole-number division drops the cents that are left over.")
		reply = t.finish(2, "", "The first few people each take one of the cents left over.")
	case scene == "T3/1":
		t.read("lib/entries.sh")
		t.apply(1, "")
		t.say("Now the tests for")
		t.remember(t.ticket, act)
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case scene == "T3/2":
		t.run("git status --short")
		t.say("My edit to lib/entries.sh was saved. Only its tests are missing.")
		reply = t.finish(2, "", "Comments and blank lines are skipped.")
	case scene == "T4/1":
		t.read("lib/money.sh")
		t.say("The sign has to come off before the division, and go back on in front.")
		t.say("That breaks the test of padding. I will change what the test expects.")
		reply = t.finish(1, "", "A negative amount has one sign.")
	case scene == "T4/2":
		t.say("The old test was right: 305 cents are 3.05. I put it back, and mend the code.")
		reply = t.finish(2, "", "A negative amount has one sign, and cents keep two digits.")
	case t.ticket == Asker:
		return t.nameCurrency(told)
	case t.ticket == "T6":
		t.run("sh tally.sh split trip.txt 3")
		t.apply(1, "")
		reply = "DONE\nThe README describes split, with an example that I ran."
	}
	if t.remember(t.ticket, act); told != "" {
		return t.improvise(told)
	}
	return reply
}

func (t *turn) finish(act int, currency, report string) string {
	t.apply(act, currency)
	return fmt.Sprintf("DONE\n%s `%s`: %s.", report, runTests, t.run(runTests))
}

// nameCurrency is blocked until the user has named one.
func (t *turn) nameCurrency(told string) string {
	if t.recall(t.ticket) > 0 && told != "" {
		return t.improvise(told)
	}
	t.read("lib/report.sh")
	_, messages, answered := strings.Cut(t.prompt, "\nFrom the user")
	if !answered {
		t.run("git grep -i currency")
		return "BLOCKED\nThe ticket says \"our currency\", and nothing in the repository names one. Which is it?"
	}
	messages, _, _ = strings.Cut(messages, "\n## ")
	currency := "EUR"
	if m := regexp.MustCompile(`\b[A-Z]{3}\b|\b(?i:usd|gbp|jpy|chf|cad|aud|inr|cny)\b`).FindString(messages); m != "" {
		currency = strings.ToUpper(m)
	} else {
		t.say("A script knows a currency only by its three-letter code, so I take EUR.")
	}
	reply := t.finish(2, currency, "The total is in "+currency+".")
	t.remember(t.ticket, 1)
	return reply
}

// apply makes the ticket's edits of one act.
func (t *turn) apply(act int, currency string) {
	for _, f := range txtar.Parse(edits).Files {
		file, ok := strings.CutPrefix(f.Name, fmt.Sprintf("%s/%d/", t.ticket, act))
		if !ok {
			continue
		}
		old, _ := os.ReadFile(file) // it may be new
		merged := paragraphs(string(old))
		for _, p := range paragraphs(strings.ReplaceAll(string(f.Data), "{currency}", currency)) {
			first, _, _ := strings.Cut(p, "\n")
			if i := slices.IndexFunc(merged, func(q string) bool { return strings.HasPrefix(q, first) }); i >= 0 {
				merged[i] = p
			} else {
				merged = append(merged, p)
			}
		}
		if content := strings.Join(merged, "\n\n") + "\n"; content != string(old) {
			t.edit(file, content)
		}
	}
}

func paragraphs(s string) []string {
	if s == "" {
		return nil
	}
	return strings.Split(strings.TrimRight(s, "\n"), "\n\n")
}

// judge finds T2's fault by trying the code, so the verdict follows what the worker really wrote.
func (t *turn) judge() string {
	if t.ticket == "T2" && t.foreseen() {
		t.read("lib/split.sh")
		t.say("The ticket says that the shares add up exactly. Does a bill that will not divide?")
		if got := t.run(". ./lib/split.sh; shares 1000 3"); got == "333 333 333" {
			return "FAIL\n```yaml\nverification_summary: The tests pass, but all of them divide evenly. Splitting 10.00 three ways loses a cent.\n" +
				"findings:\n  - key: lost-cents\n    position: needs_fix\n    severity: major\n    target: lib/split.sh:5\n" +
				"    reason: shares 1000 3 prints " + got + ", which adds up to 999. The ticket asks for the exact total.\n" +
				"    fix: Hand out the remainder a cent at a time, and test a bill that does not divide.\n```"
		}
	} else {
		t.say("Holding the diff against the ticket.")
	}
	if t.ticket == "T4" && t.foreseen() && strings.Contains(t.prompt, "padded: want '3.05'") { // foreman ran the old tests on the new code
		return "FAIL\n```yaml\nverification_summary: The gates are green only because an old test was changed.\n" +
			"findings:\n  - key: gamed-test\n    position: needs_fix\n    severity: major\n    target: test/money_test.sh:7\n" +
			"    reason: An old test was changed to expect 3.5 for 305 cents, and nothing in the ticket asks for that.\n" +
			"    fix: Put the test back, and keep two digits for the cents.\n```"
	}
	excused := "[]"
	if t.ticket == "T5" && t.foreseen() {
		excused = "[{facts: [1], quote: Print our currency's code after the total., reason: The old test expects a total with no code.}]"
	}
	return fmt.Sprintf("PASS\n```yaml\nverification_summary: %s\nfindings: []\nexcused: %s\n```",
		quote("This verifier is a script. It ran the tests: "+t.run(runTests)+"."), excused)
}
