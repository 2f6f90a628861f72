package gate

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/verify"
)

const (
	botName = "chatgpt-codex-connector"

	pullChanged = "pr_changed"
	pullClosed  = "pr_closed"
	pullDraft   = "pr_draft"
	badMarker   = "marker_changed"
	headChanged = "head_changed"
	drift       = "protocol_drift"
	badCommit   = "commit_marker_invalid"
	badPriority = "priority_marker_invalid"
	badEvidence = "evidence_invalid"
	refused     = "review_refused"
)

// Judge decides a stage from the evidence so far. Among the events that count, a
// stop outranks findings and findings outrank a clean sign, in whatever order
// they came.
func Judge(s Stage, e Evidence) Decision {
	j := judge{s, e, s.Ready}
	if s.Trigger != nil {
		j.since = s.Trigger.At
	}
	if d := j.continuity(); d.Outcome == Stopped {
		return d
	}
	sum := Decision{Outcome: Waiting, Reason: "the Codex bot has not answered"}
	add := func(d Decision) {
		findings := append(sum.Findings, d.Findings...)
		if rank(d) > rank(sum) || d.Outcome == Waiting && sum.Outcome == Waiting {
			sum = d
		}
		sum.Findings = findings
	}
	for _, r := range j.fromBot(e.Reactions) {
		add(j.reaction(r))
	}
	for _, c := range j.fromBot(e.Comments) {
		add(j.comment(c))
	}
	// Only the first review can rest on the summary alone: later, it may still speak of that one.
	summary, summed := j.summary()
	if summed && (summary.Outcome != Clean || s.Trigger == nil) {
		add(summary)
	}
	reviews := j.fromBot(e.Reviews)
	for _, r := range reviews {
		add(j.review(r))
	}
	for _, c := range j.fromBot(e.Inline) {
		if sum.Outcome == Clean && !slices.ContainsFunc(reviews, func(r Event) bool { return r.ID == c.Parent }) {
			return ignore(c, "the bot left an inline comment whose review has not appeared")
		}
	}
	if sum.Outcome == Clean && summed && summary.Outcome != Clean {
		return summary
	}
	return sum
}

func rank(d Decision) int {
	return slices.Index([]Outcome{Waiting, Clean, Findings, Stopped}, d.Outcome)
}

type judge struct {
	stage    Stage
	evidence Evidence
	since    time.Time // only later events count
}

func stop(code, url, reason string) Decision {
	return Decision{Outcome: Stopped, Code: code, URL: url, Reason: reason}
}

func ignore(e Event, reason string) Decision {
	return Decision{Outcome: Waiting, URL: e.URL, Reason: reason}
}

// isBot compares the login without case and without a final [bot]. No other code
// point composes or folds to a letter of the name, so NFC would change nothing.
func isBot(login string) bool {
	return strings.TrimSuffix(strings.ToLower(login), "[bot]") == botName
}

// counts requires a later second: GitHub's times are no finer, so a tie has no order.
func (j judge) counts(e Event) bool { return isBot(e.Actor) && e.At.After(j.since) }

func (j judge) fromBot(events []Event) []Event {
	return slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return !j.counts(e) })
}

// canonical reports whether the event's URL places it on this pull request. GitHub's
// documentation also shows a pull request as the issue of the same number.
func (j judge) canonical(e Event, anchors ...string) bool {
	pull := j.stage.Pull
	page, fragment, _ := strings.Cut(e.URL, "#")
	home, isPull := strings.CutSuffix(pull.URL, fmt.Sprint("/pull/", pull.Number))
	anchor, hasID := strings.CutSuffix(fragment, fmt.Sprint(e.ID))
	return e.ID > 0 && hasID && slices.Contains(anchors, anchor) &&
		(page == pull.URL || isPull && page == fmt.Sprint(home, "/issues/", pull.Number))
}

// continuity checks that this is still the pull request that was recorded.
func (j judge) continuity() Decision {
	was, now, trigger := j.stage.Pull, j.evidence.Pull, j.stage.Trigger
	switch {
	case was.Number <= 0 || was.URL == "" || !fullCommit(was.Head) || j.stage.Ready.IsZero() || j.since.Before(j.stage.Ready):
		return stop(badEvidence, was.URL, "the record of the pull request lacks its number, URL, full head or time")
	case now.Number != was.Number || now.URL != was.URL || now.Base != was.Base || now.Branch != was.Branch:
		return stop(pullChanged, was.URL, "the pull request's repository, number, base or branch changed")
	case !now.Open:
		return stop(pullClosed, was.URL, "the pull request is no longer open")
	case now.Draft:
		return stop(pullDraft, was.URL, "the pull request is a draft")
	case now.Head != was.Head:
		return stop(headChanged, was.URL, fmt.Sprintf("the head moved from %.10s to %.10s", was.Head, now.Head))
	case slices.ContainsFunc(j.evidence.Rewrites, func(at time.Time) bool { return at.IsZero() || !at.Before(j.since) }):
		return stop(headChanged, was.URL, "the head moved during the review and came back")
	case !hasMarker(now.Body, j.stage.Marker):
		return stop(badMarker, was.URL, "the body does not hold this run's PENDING line exactly once")
	}
	found := trigger == nil
	for _, c := range j.evidence.Comments {
		switch {
		case trigger != nil && c.ID == trigger.ID:
			if found || c.Body != Trigger || !c.At.Equal(trigger.At) {
				return stop(drift, c.URL, "the comment that asked for the final review was changed")
			}
			if !j.canonical(c, "issuecomment-") {
				return stop(badEvidence, c.URL, "the URL of the comment that asked for the final review is not on this pull request")
			}
			found = true
		case !isBot(c.Actor) && !c.At.Before(j.stage.Ready) && patterns().trigger.MatchString(c.Body):
			return stop(drift, c.URL, "another comment asked Codex for a review")
		}
	}
	if !found {
		return stop(drift, trigger.URL, "the comment that asked for the final review is gone")
	}
	return Decision{Outcome: Waiting}
}

func (j judge) reaction(r Event) Decision {
	target := Event{URL: j.stage.Pull.URL}
	if j.stage.Trigger != nil {
		target = *j.stage.Trigger
	}
	switch {
	case r.Body != "+1":
		return ignore(target, "the bot has reacted, but not with a thumbs-up")
	case r.Parent != target.ID:
		return ignore(target, "the bot's thumbs-up is not on what this stage asked about")
	}
	return Decision{Outcome: Clean, URL: target.URL, Reason: "the bot gave a thumbs-up"}
}

func (j judge) comment(c Event) Decision {
	if words := refusal(c); words != "" {
		return stop(refused, c.URL, fmt.Sprintf("the bot will not review: %q", words))
	}
	if isSummary(c) {
		return ignore(c, "the bot's summary is no review")
	}
	if j.stage.Trigger == nil {
		return ignore(c, "the bot commented, but a comment is no evidence of the automatic review")
	}
	flagged := hasPriority(c.Body)
	if !flagged && !namesCommit(c.Body) {
		return ignore(c, "the bot commented without naming a reviewed commit")
	}
	d := j.reviewedCommit(c)
	switch {
	case d.Outcome == Waiting:
		return d
	case flagged:
		return stop(badPriority, c.URL, "the bot's comment looks like a finding, but has no path and line")
	case !j.canonical(c, "issuecomment-"):
		return stop(badEvidence, c.URL, "the bot's comment is not on this pull request")
	case d.Outcome == Clean && aboutSecurity(c):
		return ignore(c, "the bot's security review is no code review")
	}
	return d
}

func (j judge) review(r Event) Decision {
	inline := slices.DeleteFunc(slices.Clone(j.evidence.Inline), func(c Event) bool { return c.Parent != r.ID })
	if strings.TrimSpace(r.Body) == "" && !slices.ContainsFunc(inline, func(c Event) bool { return !c.Reply || hasPriority(c.Body) }) {
		return ignore(r, "the bot's review is empty") // GitHub wraps each reply to a thread in one
	}
	d, findings := j.reviewedCommit(r), j.bodyFindings(r)
	if len(findings) > 0 && !namesCommit(r.Body) {
		d = Decision{Outcome: Findings} // their links name the head
	} else if !namesCommit(r.Body) && hasPriority(r.Body) && r.Commit != "" && r.Commit != j.stage.Pull.Head {
		return ignore(r, "the bot reviewed a commit that is not the head")
	}
	switch {
	case d.Outcome == Waiting:
		return d
	case d.Outcome == Stopped:
	case !j.canonical(r, "pullrequestreview-"):
		d = stop(badEvidence, r.URL, "the bot's review is not on this pull request")
	case r.Commit != "" && r.Commit != j.stage.Pull.Head:
		d = stop(badCommit, r.URL, "the bot's review names the head, but GitHub has it on another commit")
	case hasPriority(r.Body) && len(findings) == 0:
		d = stop(badPriority, r.URL, "the body of the bot's review looks like a finding, but has no path and line")
	case len(inline)+len(findings) > 0:
		d = Decision{Outcome: Findings, URL: r.URL, Reason: "the bot's review has findings"}
	case r.State != "COMMENTED" && r.State != "APPROVED":
		d = stop(badEvidence, r.URL, fmt.Sprintf("the bot's review has no findings, but its state is %q", r.State))
	case aboutSecurity(r):
		return ignore(r, "the bot's security review is no code review")
	}
	for _, c := range inline {
		switch level, ok := priority(c.Body); {
		case !j.counts(c) || !j.canonical(c, "discussion_r", "discussion-diff-") || c.Path == "" || c.Line <= 0:
			d = stop(badEvidence, c.URL, "an inline comment of the bot's review lacks its actor, time, URL, path or line")
		case !ok:
			d = stop(badPriority, c.URL, "an inline comment does not have exactly one marker from P0 to P3")
		default:
			findings = append(findings, verify.Finding{
				Key: c.URL, Position: verify.NeedsFix, Severity: level,
				Target: fmt.Sprintf("%s:%d", c.Path, c.Line), Reason: c.Body, By: botName + "[bot]",
			})
		}
	}
	d.Findings = findings
	return d
}

// reviewedCommit is Clean if the event names the head beyond doubt, and Waiting
// if it is about another commit.
func (j judge) reviewedCommit(e Event) Decision {
	prefix, ok := commitPrefix(e.Body)
	if !ok {
		return stop(badCommit, e.URL, "the bot did not name exactly one reviewed commit of at least 10 hex digits")
	}
	if !strings.HasPrefix(j.stage.Pull.Head, prefix) {
		return ignore(e, "the bot reviewed "+prefix+", which is not the head")
	}
	matches := slices.DeleteFunc(slices.Clone(j.evidence.Commits), func(c string) bool { return !strings.HasPrefix(c, prefix) })
	if !slices.Equal(matches, []string{j.stage.Pull.Head}) {
		return stop(badCommit, e.URL, prefix+" does not match exactly one commit of the pull request")
	}
	return Decision{Outcome: Clean, URL: e.URL, Reason: "the bot reviewed " + prefix + " and left no finding"}
}
