//go:build realcli

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foreman/foreman/testdata/modelserver"
)

// TestRealReview has the real Codex review uncommitted work, and then stand before a landing.
func TestRealReview(t *testing.T) {
	t.Parallel()
	reader := modelserver.NewScript(
		modelserver.Run("git status --porcelain; cat draft.txt"),
		modelserver.Review("One fault.\nREVIEW_COMPLETE", "draft.txt", "[P1] Unfinished draft"),
		modelserver.Review("I could not read the change.", ""),
		modelserver.Review("Nothing is wrong.\nREVIEW_COMPLETE", ""),
	)
	r := newRealRig(t, modelserver.Always(reader), "codex")
	r.LoginChatGPT(40)
	r.Write(filepath.Join(r.repo, "draft.txt"), "only-in-the-draft\n")

	out, _ := r.foreman(3, "review", "--consent", "codex", "--json")
	r.must(match(out, []string{"outcome=findings", "findings.len=1", "findings.0.severity=P1", "findings.0.target~^draft.txt:1"}))
	r.holds("what Codex saw", strings.Join(reader.Last().Results, "\n"), "?? draft.txt", "only-in-the-draft")
	r.holds("what Codex was told", reader.Requests()[0].Text, "REVIEW_COMPLETE", "untracked")

	out, _ = r.foreman(3, "review", "--prompt", "Look at the draft.", "--json")
	r.must(match(out, []string{"outcome=findings", "findings.0.key=unstructured", "summary=I could not read the change."}))
	r.holds("what Codex was told", reader.Last().Text, "Look at the draft.", "REVIEW_COMPLETE")

	r.config(`gates: "true"
review: codex
seats: {workhorse: scribe}
agents: {scribe: {command: [sh, -c, "echo text >notes.md; echo DONE"], family: other}}
`)
	baseline := strings.TrimSpace(r.Sh(r.repo, "git rev-parse HEAD"))
	_, said := r.foreman(0, "do", "--yes", "Write the notes.", "notes.md")
	r.holds("the landing", said, "Codex review: due", "Codex review: clean at")
	r.holds("what Codex was told", reader.Last().Text, "git diff "+baseline)
	r.holds("the repository's journal", r.Sh(r.repo, "cat .git/foreman/journal.jsonl"), `"used_percent":40`)
}

// TestRealLoop seats all three families. Gemini objects, is outvoted in its own
// resumed conversation, and tries in vain to edit what it reads.
func TestRealLoop(t *testing.T) {
	t.Parallel()
	vote := func(verdict, position, reason string) modelserver.Step {
		return modelserver.Say(verdict + "\n```yaml\nverification_summary: I read it.\nfindings: [{key: greeting, position: " +
			position + ", reason: " + reason + "}]\n```")
	}
	builder := modelserver.NewScript(modelserver.Write("hello.txt", "hello\n"), modelserver.Say("DONE\nHANDOFF-words"))
	panel := map[string]*modelserver.Script{
		"claude": modelserver.NewScript(modelserver.Run(`wc -c hello.txt; grep -r HANDOFF "$(git rev-parse --git-common-dir)"`), vote("PASS", "no_fix", "claude-likes-it")),
		"codex":  modelserver.NewScript(vote("PASS", "no_fix", "codex-likes-it")),
		"gemini": modelserver.NewScript(
			modelserver.Write("hello.txt", "spoilt\n"), modelserver.Read("hello.txt"),
			vote("FAIL", "needs_fix", "too-curt"), vote("PASS", "no_fix", "persuaded"),
		),
	}
	r := newRealRig(t, func(request modelserver.Request) *modelserver.Script {
		if strings.Contains(request.Text, "independent reviewers") {
			return panel[request.Agent]
		}
		return builder
	})
	r.config("gates: grep -q sample go.mod\n")
	r.Write(filepath.Join(r.repo, "web/CLAUDE.md"), "NESTED-RULE\n")
	r.Write(filepath.Join(r.repo, "web/AGENTS.md"), "RULE-FOR-CODEX\n")
	r.Sh(r.repo, "git add web && git commit -qm rules")
	r.Write(filepath.Join(r.repo, "CLAUDE.local.md"), "LOCAL-RULE\n")
	r.Write(filepath.Join(r.repo, ".claude/settings.local.json"), `{"permissions": {"deny": ["Bash(git push:*)"]}}`)
	const unknown = "11111111-1111-4111-8111-111111111111"
	job := filepath.Join(r.Root, "job.yaml")
	r.Write(job, `builder: {model: sonnet, task_prompt: Greet., session_id: `+unknown+`}
reviewers: {codex-ultra: {session_id: `+unknown+`}, gemini-ultra: {session_id: sess_gemini}, claude-ultra: }
review_prompt: Find faults.
verification_prompt: Run `+"`wc -c hello.txt | tee size.txt`"+`.
done_criteria: It greets.
max_loop_rounds: 1
artifacts_dir: rounds
`)
	out, sheet := r.foreman(0, "loop", job, "--yes", "--json")
	r.holds("the sheet", sheet, "wc -c hello.txt | tee size.txt", "codex cannot be held to: run git push *")
	r.holds("the builder's prompt", builder.Last().Text, "NESTED-RULE", "LOCAL-RULE", "!RULE-FOR-CODEX")
	r.holds("what foreman ran for Gemini", panel["gemini"].Requests()[0].Text, "6 hello.txt")
	r.holds("what Claude ran", panel["claude"].Last().Results[0], "6 hello.txt", "!HANDOFF-words")
	const session = "session_id~^[0-9a-f-]{36}$"
	r.must(match(out, []string{
		"status=completed", "contradiction_rounds=1", "loop_rounds=1", "builder." + session,
		"reviewers.codex-ultra." + session, "reviewers.gemini-ultra." + session, "reviewers.claude-ultra." + session,
	}))
	r.holds("the result", out, "!"+unknown)
	for name, script := range panel {
		r.holds(name+"'s conversation", script.Last().Text, "HANDOFF-words", "How to judge", "Reconsider these", "too-curt", "codex-likes-it")
	}
	r.holds("what Gemini read", strings.Join(panel["gemini"].Last().Results, "\n"), "hello\n", "!spoilt")
	merged, err := os.ReadFile(filepath.Join(r.repo, "rounds", "round-1", "merged-findings.yaml"))
	r.must(err)
	r.holds("the merged findings", string(merged), "findings: []", "resolution: converged", "persuaded")
	r.foreman(0, "land", "--yes")
	r.holds("the landed file", r.Sh(r.repo, "cat hello.txt"), "hello")
}
