// Package gate judges what the Codex bot left on a pull request. Only the
// identity, time, target and markers of an event can pass it; its prose never does.
// It does no I/O and keeps no clock.
package gate

import (
	"time"

	"github.com/foreman/foreman/verify"
)

// Trigger is the whole body of the comment that asks for the final review.
const Trigger = "@codex review"

const markerName = "FOREMAN_GATE_V1"

// PendingLine is the marker in a gated pull request's body. head is the commit
// that the gate began with; the line stays the same after a correction.
func PendingLine(run, head string) string { return markerLine(run, head, "PENDING / DO NOT MERGE") }

// PassLine is the whole body of the comment that certifies head.
func PassLine(run, head string) string { return markerLine(run, head, "PASS") }

func markerLine(run, head, state string) string {
	return markerName + " | run_id=" + run + " | head_sha=" + head + " | " + state
}

// Pull is a pull request at one moment.
type Pull struct {
	Number  int       `json:"number"`
	URL     string    `json:"url"`
	Author  string    `json:"author"`
	Base    string    `json:"base"`
	Branch  string    `json:"branch"`
	Head    string    `json:"head"` // the full commit id
	Open    bool      `json:"open"`
	Draft   bool      `json:"draft"`
	Body    string    `json:"body"`
	Created time.Time `json:"created"`
}

// Event is a comment, review, inline comment or reaction, as GitHub reports it.
type Event struct {
	ID     int64     `json:"id"`
	Actor  string    `json:"actor"` // the login
	At     time.Time `json:"at"`
	Edited time.Time `json:"edited,omitzero"` // when a comment last changed
	URL    string    `json:"url,omitempty"`
	Body   string    `json:"body"` // of a reaction, its content, such as "+1"
	// Parent is an inline comment's review, or the comment that a reaction is on.
	// It is zero for a reaction on the pull request itself.
	Parent int64  `json:"parent,omitempty"`
	State  string `json:"state,omitempty"`  // of a review
	Commit string `json:"commit,omitempty"` // of a review
	Path   string `json:"path,omitempty"`   // of an inline comment
	Line   int    `json:"line,omitempty"`   // of an inline comment
	Reply  bool   `json:"reply,omitempty"`  // an inline comment that answers another
}

// Evidence is one complete reading of a pull request.
type Evidence struct {
	Pull                                 Pull
	Commits                              []string
	Rewrites                             []time.Time // when the branch was force-pushed, deleted or restored
	Comments, Reviews, Inline, Reactions []Event
}

// Stage is what foreman recorded before it began to wait. Its times are GitHub's.
type Stage struct {
	Pull    Pull      `json:"pull"`              // with the head that is to be reviewed
	Marker  string    `json:"marker"`            // the PendingLine in its body
	Ready   time.Time `json:"ready"`             // when it became ready for the automatic review
	Trigger *Event    `json:"trigger,omitempty"` // foreman's Trigger comment; nil in the initial stage
}

// Outcome is the sum of the evidence.
type Outcome string

// The outcomes.
const (
	Waiting  Outcome = "waiting"  // nothing counts yet
	Clean    Outcome = "clean"    // the bot found nothing in this head
	Findings Outcome = "findings" // the bot found something, of any priority
	Stopped  Outcome = "stopped"  // no later evidence can pass this stage
)

// Decision is the judgement of one stage.
type Decision struct {
	Outcome Outcome `json:"outcome"`
	// Code is set when Stopped: pr_changed, pr_closed, pr_draft, marker_changed,
	// head_changed, protocol_drift, commit_marker_invalid, priority_marker_invalid,
	// evidence_invalid or review_refused.
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason"`
	URL    string `json:"url,omitempty"` // of the event that decided
	// Findings have the inline comment's URL as Key, its priority as Severity, its
	// path:line as Target and its body, byte for byte, as Reason. A stop keeps
	// those that were well formed.
	Findings []verify.Finding `json:"findings,omitempty"`
}
