package adapter

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/foreman/foreman/ledger"
)

// A sign is one fault, and the phrases in lower case by which it is recognised.
type sign struct {
	code    ledger.Code
	phrases []string
}

// firstSign returns the fault of the first sign that message shows.
func firstSign(signs []sign, message string) ledger.Code {
	message = strings.ToLower(message)
	for _, s := range signs {
		for _, phrase := range s.phrases {
			if strings.Contains(message, phrase) {
				return s.code
			}
		}
	}
	return ""
}

// sureSigns mean the same whichever status or kind of error they come with.
var sureSigns = []sign{
	{ledger.ContextFull, []string{
		"prompt is too long", "conversation too long", "input is too long", "request too large (", "context window", "context_length_exceeded",
		"maximum context length", "exceeds the maximum number of tokens", "input_too_large",
	}},
	{ledger.NoCredit, []string{"specified api usage limits", "specified workspace api usage limits", "spend cap", "spending cap", "credit balance"}},
	{ledger.AccountBlocked, []string{
		"organization has been disabled", "organization has disabled", "disabled organization", "account has been deactivated",
		"account_deactivated", "deactivated_workspace", "with your chatgpt plan, upgrade", "code assist for individuals",
	}},
	{ledger.Outdated, []string{
		"or newer is required", "older than the minimum version", "or later is required for your organization", "requires a newer version of",
	}},
	{ledger.Outage, []string{"process is refreshing"}}, // parallel calls share one login
}

// SureFault names the fault in a CLI's error where its words leave no doubt.
func SureFault(message string) ledger.Code { return firstSign(sureSigns, message) }

// providerSigns are matched against a CLI's own errors, never against a model's words.
var providerSigns = []sign{
	{ledger.Refused, []string{
		"usage policy", "content policy", "cyber_policy", "content_filter", "flagged for", "flagged as", "safety",
		"prohibited", "recitation", "policy settings",
	}},
	{ledger.UsageLimit, []string{"usage limit", "daily quota", "resource exhausted", "resource_exhausted", "exhausted your capacity"}},
	{ledger.NoCredit, []string{"quota exceeded. check your plan", "insufficient_quota", "out of credits"}},
	{ledger.NoLogin, []string{
		"missing environment variable", "api key not valid", "api key expired", "could not be refreshed",
		"sign in again", "not logged in", "unauthenticated",
	}},
	{ledger.BadModel, []string{"model is not supported", "model_not_found", "requested entity was not found", "unsupported_value"}},
	{ledger.EmptyReply, []string{"empty response"}},
	{ledger.Outage, []string{
		"high demand", "at capacity", "overloaded", "connection failed", "waiting for network",
		"stream disconnected", "error sending request", "fetch failed", "request timed out",
	}},
}

var httpStatus = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:status|code)\\?"?:? ?([45]\d\d)\b`)
})

// ProviderFault names the fault in an error from a model's provider, if it is known.
func ProviderFault(message string) ledger.Code {
	if code := SureFault(message); code != "" {
		return code
	}
	status := 0
	if m := httpStatus().FindStringSubmatch(message); m != nil {
		status, _ = strconv.Atoi(m[1])
	}
	// A phrase says more than a status, but the phrases of an outage wrap other errors.
	code := firstSign(providerSigns, message)
	if byStatus := StatusFault(status); byStatus != "" && (code == "" || code == ledger.Outage) {
		return byStatus
	}
	return code
}

// StatusFault names the fault in an HTTP status, if it is known.
func StatusFault(status int) ledger.Code {
	switch {
	case status == 401 || status == 403:
		return ledger.NoLogin
	case status == 402:
		return ledger.NoCredit
	case status == 404:
		return ledger.BadModel
	case status == 429:
		return ledger.UsageLimit
	case status == 408 || status >= 500:
		return ledger.Outage
	}
	return ""
}

var startSigns = []sign{
	{ledger.NoLogin, []string{"auth method", "not logged in", "authenticating", "authorization is required"}},
	{ledger.Crashed, []string{"out of memory"}},
}

// CheckStart sets the fault of a CLI that exited before it opened a conversation.
// Short of a signal or a known cause, it refused its flags or its config.
// SessionLost is the CLI's phrases, in lower case, for a session that it cannot resume.
func (t *Tally) CheckStart(end Ending, sessionLost ...string) {
	if t.Succeeded || t.Answered || t.retry.Code != "" || end.Exit <= 0 || end.Stderr == "" {
		return
	}
	if code := SureFault(end.Stderr); code != "" || t.SessionID != "" {
		t.Fault, t.Detail = code, end.Stderr
		return
	}
	code := firstSign(append([]sign{{ledger.SessionLost, sessionLost}}, startSigns...), end.Stderr)
	if code == "" && end.Exit <= 128 {
		code = ledger.Misconfigured
	}
	t.Fault, t.Detail = code, end.Stderr
}

var resetAt = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)try again at (?:(\w{3} \d{1,2})\w\w(, \d{4}) )?(\d{1,2}:\d\d [AP]M)`)
})

var resetAfter = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(?:reset after|retry in) ((?:[\d.]+(?:h|ms|m|s))+)`)
})

// ResetTime reads when a limit lifts from a message, or returns the zero time.
func ResetTime(message string, now time.Time) time.Time {
	if m := resetAfter().FindStringSubmatch(message); m != nil {
		if wait, err := time.ParseDuration(m[1]); err == nil {
			return now.Add(wait)
		}
	}
	m := resetAt().FindStringSubmatch(message)
	if m == nil {
		return time.Time{}
	}
	day := m[1] + m[2]
	if day == "" {
		day = now.Format("Jan 2, 2006")
	}
	at, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", day+" "+m[3], now.Location())
	if err != nil {
		return time.Time{}
	}
	// The message drops the seconds, so the limit may last to the end of that minute.
	return at.Add(time.Minute)
}
