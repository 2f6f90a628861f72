package gate

import (
	"fmt"
	"testing"
)

const (
	securityClean = "### Codex Security Review\n\nSecurity review completed. No security issues were found in this pull request.\n\n" + named
	limitReached  = "You have reached your Codex usage limits for code reviews. You can see your limits in the dashboard."
)

// state adds the summary comment, which is older than any trigger and was edited since.
func (s *scene) state(commit, status, findings string) {
	c := s.comment(fmt.Sprintf(`%s {"code_review":{"commit_sha":%q,"has_any_findings":%s,"status":%q}} -->`+"\n| Security Review |",
		stateMarker, commit, findings, status))
	c.At, c.Edited = at(2), at(20)
}

func inBody(commit, path string, level int) string {
	return fmt.Sprintf("https://github.com/acme/shop/blob/%s/%s#L7-L9\n%s\n\n---\n\n", commit, path, badge(level))
}

func TestOnlyACodeReviewPasses(t *testing.T) {
	for _, c := range []struct {
		name, want string
		play       func(*scene)
	}{
		{"a security comment", "waiting", func(s *scene) { s.comment(securityClean) }},
		{"a security review", "waiting", func(s *scene) { s.review(securityClean) }},
		{"a security review with findings", "findings", func(s *scene) { s.review(securityClean); s.finding(badge(1)) }},
		{"both reviews", "clean", func(s *scene) { s.comment(securityClean); s.review(usual + "<details>a security review") }},
		{"a thumbs-up while it runs", "waiting", func(s *scene) { s.thumb(); s.state(head, "running", "null") }},
		{"a thumbs-up with no code review", "waiting", func(s *scene) { s.thumb(); s.state("", "", "null") }},
		{"a thumbs-up for an older commit", "waiting", func(s *scene) { s.thumb(); s.state(older, "completed", "false") }},
		{"findings that have not appeared", "waiting", func(s *scene) { s.thumb(); s.state(head, "completed", "true") }},
		{"findings that have", "findings", func(s *scene) { s.finding(badge(1)); s.state(head, "completed", "true") }},
		{"a broken state", "waiting", func(s *scene) { s.thumb(); s.state(head, "completed", "{") }},
		{"a state that agrees", "clean", func(s *scene) { s.thumb(); s.state(head, "completed", "false") }},
		{"a failed review", refused, func(s *scene) { s.comment(securityClean); s.state(head, "failed", "null") }},
		{"a usage limit", refused, func(s *scene) { s.comment(limitReached); s.thumb() }},
		{"a limit on security reviews", "clean", func(s *scene) {
			s.comment("You have reached your Codex usage limits for security reviews.")
			s.thumb()
		}},
		{"a person who quotes the limit", "waiting", func(s *scene) { s.comment(limitReached).Actor = "visitor" }},
		{"a body finding with no priority", badCommit, func(s *scene) { s.review(inBody(head, "a.go", 1) + inBody(head, "b.go", 7)) }},
		{"a body finding on an older commit", "waiting", func(s *scene) { s.review(inBody(older, "a.go", 1)).Commit = older }},
	} {
		expect(t, c.name, false, c.play, c.want)
		expect(t, c.name, true, c.play, c.want)
	}
	alone := func(s *scene) { s.state(head, "completed", "false") }
	expect(t, "the summary alone", false, alone, "clean")
	expect(t, "the summary alone", true, alone, "waiting")
}

func TestFindingsInAReviewsBodyAreForwarded(t *testing.T) {
	s := newScene(false)
	s.review("\n### Codex Review\n\n" + inBody(head, "a%20b.go", 2) + inBody(head, "c.go", 1) + "<details>About</details>").Commit = head
	s.finding(badge(3))
	d := Judge(s.Stage, s.Evidence)
	var got []string
	for _, f := range d.Findings {
		got = append(got, f.Severity+" "+f.Target)
	}
	if d.Outcome != Findings || fmt.Sprint(got) != "[P2 a b.go:7 P1 c.go:7 P3 a.go:7]" {
		t.Errorf("%s: %q", d.Outcome, got)
	}
}
