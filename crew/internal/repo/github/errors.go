package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	api "github.com/google/go-github/v93/github"

	"github.com/foreman/foreman/tickets/text"
)

// Kind is the stable name of a failure, fit for a reason code.
type Kind string

// The kinds of failure.
const (
	Unconfigured Kind = "github_unconfigured" // no repository or host could be named
	NoToken      Kind = "github_no_token"
	Unauthorized Kind = "github_unauthorized" // 401
	Forbidden    Kind = "github_forbidden"    // 403
	NotFound     Kind = "github_not_found"    // 404, which also hides what the token may not see
	Rejected     Kind = "github_rejected"     // 422, and any other 4xx
	Limited      Kind = "github_rate_limited" // a primary or secondary limit
	Unavailable  Kind = "github_unavailable"  // 5xx, or no whole reply: a write may have happened
)

// Error is any failure but the end of the caller's context. It holds no request,
// and no token.
type Error struct {
	Kind Kind
	// Wait is how long to leave GitHub alone before the same call may be repeated.
	// It is zero if repeating it would not help.
	Wait time.Duration

	text string
}

func (e *Error) Error() string { return e.text }

func fail(kind Kind, message string) *Error { return &Error{Kind: kind, text: message} }

// minWait is GitHub's advice for a limit that names no time. It is also well past
// the ten seconds that GitHub gives a request, so a write that is still missing
// after it did not happen.
const minWait = time.Minute

func (c *Client) scrub(s string) string {
	return text.Clip(text.Line(strings.ReplaceAll(s, c.token(), "<redacted>")), 500)
}

// explain turns a failure to do something into an Error.
func (c *Client) explain(doing string, err error) error {
	if _, ok := errors.AsType[*Error](err); ok || errors.Is(err, context.Canceled) {
		return err
	}
	resp, message := reply(err)
	if resp == nil {
		return &Error{Unavailable, minWait, fmt.Sprintf("cannot %s: no answer from GitHub: %s", doing, c.scrub(message))}
	}
	e, cure := &Error{Kind: Rejected}, ""
	switch status := resp.StatusCode; {
	case status == http.StatusTooManyRequests, status == http.StatusForbidden && limited(resp.Header, message):
		e.Kind, e.Wait = Limited, wait(resp.Header)
		cure = "; try again in " + e.Wait.String()
	case status == http.StatusUnauthorized:
		e.Kind, cure = Unauthorized, "; renew the token in your environment, such as GH_TOKEN, or run `gh auth login`"
	case status == http.StatusForbidden:
		e.Kind, cure = Forbidden, "; the token needs to write pull requests and to read issues, contents, checks and commit statuses in "+c.Repo.String()
	case status == http.StatusNotFound:
		e.Kind, cure = NotFound, "; check the name "+c.Repo.String()+", and that the token may see it"
	case status >= http.StatusInternalServerError:
		e.Kind, e.Wait, cure = Unavailable, wait(resp.Header), "; try again later"
	}
	e.text = fmt.Sprintf("cannot %s: GitHub answered %d %s", doing, resp.StatusCode, c.scrub(message))
	e.text = strings.TrimRight(e.text, " .")
	if r := resp.Request; r != nil {
		e.text += fmt.Sprintf(" (%s %s)", r.Method, c.scrub(r.URL.Path))
	}
	e.text += cure
	return e
}

// reply returns GitHub's response, if there was one, and what it said.
func reply(err error) (*http.Response, string) {
	if e, ok := errors.AsType[*api.RateLimitError](err); ok {
		return e.Response, e.Message
	}
	if e, ok := errors.AsType[*api.AbuseRateLimitError](err); ok {
		return e.Response, "secondary rate limit: " + e.Message
	}
	if e, ok := errors.AsType[*api.TwoFactorAuthError](err); ok {
		return e.Response, e.Message
	}
	e, ok := errors.AsType[*api.ErrorResponse](err)
	if !ok {
		return nil, err.Error()
	}
	parts := []string{e.Message}
	for _, detail := range e.Errors {
		if detail.Message == "" {
			detail.Message = detail.Field + " " + detail.Code
		}
		parts = append(parts, detail.Message)
	}
	return e.Response, strings.Join(parts, ": ")
}

func limited(h http.Header, message string) bool {
	return h.Get("Retry-After") != "" || h.Get(api.HeaderRateRemaining) == "0" ||
		strings.Contains(strings.ToLower(message), "rate limit")
}

// wait follows GitHub's order: Retry-After, else the reset of a used-up limit,
// by GitHub's clock, else a minute.
func wait(h http.Header) time.Duration {
	if seconds, err := strconv.ParseInt(h.Get("Retry-After"), 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, minWait)
	}
	reset, err := strconv.ParseInt(h.Get(api.HeaderRateReset), 10, 64)
	now, dateErr := http.ParseTime(h.Get("Date"))
	if err != nil || dateErr != nil || h.Get(api.HeaderRateRemaining) != "0" {
		return minWait
	}
	return max(time.Unix(reset, 0).Sub(now), minWait)
}
