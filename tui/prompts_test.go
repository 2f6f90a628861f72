package tui

import (
	"strings"
	"testing"
)

func TestALeadsQuestionsAndARevisedPlan(t *testing.T) {
	s := newSite(t)
	s.write("lead", `p=$WORK/prompt.$FOREMAN_TICKET.lead.$FOREMAN_ATTEMPT; f='`+"```"+`'
if grep -q 'Call it T7' "$p"; then printf "DONE\n${f}yaml\ntickets: [{id: T7, expected_outcome: It works, task: Revised, write_set: [T7.txt]}]\n$f\n"
elif grep -q Enormous "$p"; then cp "$p" $WORK/answered; printf "DONE\n${f}yaml\ntickets: [{id: T1, expected_outcome: It works, task: First, write_set: [T1.txt]}]\n$f\n"
else printf "NEEDS_CONTEXT\n${f}yaml\nquestions:\n- {question: Which colour, choices: [Red, Teal]}\n- {question: Which size, choices: [Small, Large]}\n$f\n"; fi`)
	c := s.dashboard()
	c.press("P", "What should the crew do?")
	c.press("\r", "write something first")
	c.press("Paint it\nwell", "Paint it", "▌ well")
	c.press(esc, "no:What should the crew do?")
	c.press("P", "Paint it", "▌ well") // esc kept the words
	c.press("\r", "sent to the lead", "NEEDS_USER Which colour")
	c.press("t", "plan-1 asks", "2  Teal")
	c.press("2", "answered plan-1", "NEEDS_USER Which size")
	c.press("t", "plan-1 asks", "in my own words")
	c.press("t", "Answer plan-1")
	c.press("Enormous\r", "answered plan-1", "COMPLETED", "1 ticket to approve")
	s.holds("answered", "Paint it\nwell")
	s.holds("answered", "Teal")
	c.press("a", "T1.txt", "y approve")
	c.press("t", "What should change in the plan?")
	c.press("Call it T7\r", "sent to the lead, as plan-2", "the lead proposes T7", "no:RUNNING")
	c.quit()
}

func TestTheGoalBoxAttachesAFile(t *testing.T) {
	s := newSite(t)
	s.write("my trace.log", "panic: no total")
	s.write("lead", `cat "$(sed -n 's|^- \(/.*/attached/.*\)|\1|p' $WORK/prompt.$FOREMAN_TICKET.lead.$FOREMAN_ATTEMPT)" >$WORK/read; echo 'BLOCKED: it is read'`)
	c := s.dashboard()
	c.press("P", "What should the crew do?", "ctrl+t attach")
	c.press("Mend it\x14", "Attach a file")
	c.press(s.path("my")+"\r", "is not a file", "▌ Mend it")
	c.press("\x14", "Attach a file")
	c.press(`\ trace.log`+"\r", "Attached: my trace.log", "▌ Mend it")
	c.press("\r", "STOPPED", "it is read")
	s.holds("read", "panic: no total")
	c.press("P", "Attached: my trace.log", "▌ Mend it") // for another try
	c.press("\x14", "Attach a file")
	c.press("\r", "▌ Mend it", "no:Attached:")
	c.press("\x03")
	c.ended()
}

func TestAPlanThatStopsSaysSoAndKeepsItsGoal(t *testing.T) {
	s := newSite(t)
	s.write("lead", "hold go; echo 'BLOCKED: it is painted already'")
	c := s.dashboard()
	c.press("P", "What should the crew do?")
	c.press("Paint it\r", "sent to the lead", "RUNNING") // what a run's first view shows is no news
	s.write("go", "")
	c.see("STOPPED", "painted already")
	c.sent("\x1b]9;foreman: plan-1 needs you")
	c.press("P", "What should the crew do?", "▌ Paint it")
	c.press("\x03")
	c.ended()
}

// scripted has the demo's agent answer foreman's questions about a CLI's version and account.
const scripted = `exec foreman __scripted "${0##*/}" "$@"`

func TestConsentOnTheFanOut(t *testing.T) {
	s := newSite(t)
	s.write(configFile, strings.Replace(s.read(configFile), "beta]", "beta, codex]", 1))
	s.write("codex", "#!/bin/sh\n"+scripted)
	s.install("codex")
	s.add("T1")
	c := s.dashboard("PROPOSED")
	const asks = "codex bills another account"
	c.press("a", asks, "y approve")
	c.press("c", "Let foreman call codex?")
	c.press("\r", asks, "no:Let foreman call") // the default is No
	c.press("c", "Let foreman call codex?")
	c.press("y", "y approve", "no:"+asks, "no:c consent")
	c.press("n", "no:Fan-out")
	c.quit()
}

func TestASpentBudgetAsksForAnother(t *testing.T) {
	s := newSite(t)
	s.write(configFile, strings.Replace(s.read(configFile), "workhorse: alpha", "workhorse: claude", 1)+"budget: {usd: 1}\nshell: open\n")
	s.write("claude", `#!/bin/sh
[ "$FOREMAN_ROLE" ] || `+scripted+`
cat >/dev/null; echo one >T1.txt
echo '{"type":"result","subtype":"success","session_id":"s","result":"DONE","total_cost_usd":2,"usage":{"input_tokens":9,"output_tokens":9}}'
`)
	s.install("claude")
	s.add("T1")
	s.run("foreman approve --yes")
	c := s.dashboard("$2.00 of $1.00", "p decide")
	c.press("p", "The run's new budget, in dollars")
	c.press("x\r", "write a plain number")
	c.press("\x7f$25\r", "✓ resumed", "of $25.00", "ready for main")
	c.quit()
}
