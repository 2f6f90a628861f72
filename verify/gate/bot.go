package gate

import (
	"encoding/json"
	"fmt"
	neturl "net/url"
	"strings"

	"github.com/foreman/foreman/verify"
)

// This file reads what the bot says beside its code review: the summary comment that it
// edits in place, its security review, and its refusals. None of these forms is documented.

const stateMarker = "<!-- codex-review-state:v1"

// codeReview is the summary comment's account of the latest code review.
type codeReview struct {
	Commit   string `json:"commit_sha"`
	Status   string `json:"status"`
	Findings *bool  `json:"has_any_findings"`
}

func isSummary(c Event) bool { return strings.Contains(c.Body, stateMarker) }

// summary judges the bot's summary comment, however old it is, and reports whether there is one.
// It is Clean only if the code review of the head is complete, and found nothing.
func (j judge) summary() (d Decision, found bool) {
	var c Event
	for _, e := range j.evidence.Comments {
		if isBot(e.Actor) && isSummary(e) {
			c, found = e, true
		}
	}
	var state struct {
		Code codeReview `json:"code_review"`
	}
	_, data, _ := strings.Cut(c.Body, stateMarker)
	err := json.NewDecoder(strings.NewReader(data)).Decode(&state)
	switch code := state.Code; {
	case err != nil || strings.Count(c.Body, stateMarker) != 1:
		return ignore(c, "the state in the bot's summary comment cannot be read"), found
	case code.Commit != j.stage.Pull.Head:
		return ignore(c, "the bot's summary shows no code review of the head"), found
	case code.Status == "failed" && (c.At.After(j.since) || c.Edited.After(j.since)):
		return stop(refused, c.URL, "the bot's code review failed"), found
	case code.Status != "completed":
		return ignore(c, "the bot's code review is not complete"), found
	case code.Findings == nil || *code.Findings:
		return ignore(c, "the bot's summary does not say that its code review found nothing"), found
	}
	return Decision{Outcome: Clean, URL: c.URL, Reason: "the bot's summary says that its code review found nothing"}, found
}

// aboutSecurity reports whether the event belongs to the security review, which never stands in for the code review.
func aboutSecurity(e Event) bool {
	said, _, _ := strings.Cut(e.Body, "<details>") // the help that follows names every kind of review
	return patterns().security.MatchString(said)
}

// refusal returns the bot's words if it will not review the code, or "".
func refusal(c Event) string {
	if aboutSecurity(c) {
		return ""
	}
	return patterns().refusal.FindString(strings.TrimSpace(c.Body))
}

// bodyFindings returns the findings in a review's own text, where the bot puts those on lines that GitHub takes
// no comment on. Each opens with a link to its line at the head. There are none unless all are well formed.
func (j judge) bodyFindings(r Event) (findings []verify.Finding) {
	body := r.Body
	if help := strings.LastIndex(body, "<details>"); help >= 0 && !hasPriority(body[help:]) {
		body = body[:help]
	}
	links := patterns().permalink.FindAllStringSubmatchIndex(body, -1)
	if len(links) == 0 || hasPriority(body[:links[0][0]]) {
		return nil
	}
	for i, at := range links {
		end := len(body)
		if i+1 < len(links) {
			end = links[i+1][0]
		}
		part := func(n int) string { return body[at[2*n]:at[2*n+1]] }
		said := strings.TrimSpace(body[at[1]:end])
		level, ok := priority(said)
		path, err := neturl.PathUnescape(part(2))
		if !ok || err != nil || part(1) != j.stage.Pull.Head {
			return nil
		}
		findings = append(findings, verify.Finding{
			Key: strings.TrimSpace(part(0)), Position: verify.NeedsFix, Severity: level,
			Target: fmt.Sprintf("%s:%s", path, part(3)), Reason: said, By: botName + "[bot]",
		})
	}
	return findings
}
