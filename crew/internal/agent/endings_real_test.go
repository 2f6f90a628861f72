//go:build realcli

package agent

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/ledger"
	ms "github.com/foreman/foreman/testdata/modelserver"
)

// Each provider's error passes through its real CLI, and must come out as the right fault in the CLI's own last words.
func TestRealEndings(t *testing.T) {
	t.Parallel()
	const invalid, unified = "invalid_request_error", "anthropic-ratelimit-unified-"
	reset := strconv.FormatInt(time.Now().Add(72*time.Hour).Unix(), 10)
	limit := func(claim string) ms.Step {
		return ms.Fail(429, "limited").As("rate_limit_error", unified+"status", "rejected", unified+"reset", reset, unified+"representative-claim", claim)
	}
	overloaded := ms.Fail(529, "Overloaded").As("overloaded_error")
	oneRetry := func(r *rig) { r.Env = append(r.Env, "CLAUDE_CODE_MAX_RETRIES=1") }
	subscribed := func(r *rig) {
		r.Unset("ANTHROPIC_API_KEY")
		r.Env = append(r.Env, "CLAUDE_CODE_OAUTH_TOKEN=dummy", "HTTPS_PROXY="+r.server.URL, "NO_PROXY=127.0.0.1") // it asks about the account
	}
	chatGPT := func(r *rig) { r.LoginChatGPT(1) }
	for name, c := range map[string]struct {
		setUp  func(*rig)
		steps  []ms.Step
		fault  ledger.Code
		words  string
		covers string // "model" or a family, if other models are spared
	}{
		"claude overload":   {oneRetry, []ms.Step{overloaded}, ledger.Outage, "529", "model"},
		"claude opus limit": {subscribed, []ms.Step{limit("seven_day_opus")}, ledger.UsageLimit, "limit", "opus"},
		"claude week limit": {subscribed, []ms.Step{limit("seven_day")}, ledger.UsageLimit, "limit", ""},
		"claude full":       {nil, []ms.Step{ms.Fail(400, "prompt is too long: 1200000 tokens > 1000000 maximum").As(invalid)}, ledger.ContextFull, "too long", ""},
		"claude spend cap": {
			nil, []ms.Step{ms.Fail(400, "You have reached your specified API usage limits.").As(invalid)}, ledger.NoCredit, "specified API usage", "",
		},
		"claude disabled": {nil, []ms.Step{ms.Fail(400, "This organization has been disabled.").As(invalid)}, ledger.AccountBlocked, "disabled", ""},
		"claude too old": {
			nil,
			[]ms.Step{ms.Fail(400, "Claude Code 2.1.1 does not support this model; version 9.0.0 or newer is required.").As(invalid)},
			ledger.Outdated, "9.0.0", "",
		},
		"claude unknown after a retry": {nil, []ms.Step{overloaded, ms.Fail(400, "NEW-WORDS").As(invalid)}, ledger.Misconfigured, "NEW-WORDS", ""},
		"codex free plan":              {chatGPT, []ms.Step{ms.Fail(429, "").As("usage_not_included")}, ledger.AccountBlocked, "upgrade to Plus", ""},
		"codex model limit": {
			chatGPT,
			[]ms.Step{ms.Fail(429, "").As("usage_limit_reached", "x-codex-active-limit", "spark", "x-spark-limit-name", "gpt-5.3-spark")},
			ledger.UsageLimit, "usage limit", "gpt-5.3-spark",
		},
		"codex unknown": {nil, []ms.Step{ms.Fail(400, "NEW-WORDS")}, ledger.Misconfigured, "NEW-WORDS", ""},
		"gemini full": {
			nil,
			[]ms.Step{ms.Fail(400, "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).")},
			ledger.ContextFull, "token", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, strings.Fields(name)[0])
			if c.setUp != nil {
				c.setUp(r)
			}
			res := r.run(r.call("Verify."), c.steps[0], c.steps[1:]...)
			covers := res.Family
			if res.OnlyModel && covers == "" {
				covers = "model"
			}
			if res.Fault != c.fault || !strings.Contains(res.Detail, c.words) || covers != c.covers {
				t.Errorf("fault %q, covering %q: %s", res.Fault, covers, res.Detail)
			}
			if name == "claude overload" && res.requests > 3 {
				t.Errorf("%d requests: the user's own number of retries was overridden", res.requests)
			}
		})
	}
}

func TestRealCodexBehindAProxy(t *testing.T) {
	t.Parallel()
	r := newRig(t, "codex")
	r.LoginChatGPT(1)
	r.server.BehindProxy.Store(true)
	res := r.run(r.call("Verify."), ms.Say("PASS"))
	r.answered(res, "PASS")
	if res.Usage.OutputTokens != ms.Tokens-ms.InputTokens {
		t.Errorf("usage %+v", res.Usage)
	}
}
