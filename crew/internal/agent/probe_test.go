package agent

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/agent/adapter/adaptertest"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
)

// fakeCodex answers a probe, and logs each start. Its app server gives models in two pages.
const fakeCodex = `#!/bin/sh
echo "$*" >>"$HOME/log"
case "$*" in
--version) echo codex-cli 1.2.3 ;;
"exec --help") echo "$FLAGS" ;;
"exec review --help") echo "--json --base-branch --commit <SHA> --uncommitted" ;;
"login status") echo "Logged in using ChatGPT" >&2 ;;
"app-server --help") echo --strict-config ;;
*--strict-config*) [ "$UNKNOWN" = none ] || { echo "unknown configuration field ${UNKNOWN:-features.zz_foreman_probe}"; exit 1; } ;;
app-server)
	id=0
	while read -r line; do
		case "$line" in
		*initialized*) echo '{"method":"note"}'; continue ;;
		*rateLimits*) answer=$LIMITS ;;
		*'"cursor":null'*) answer='"result":{"data":[{"id":"one"}],"nextCursor":"2"}' ;;
		*cursor*) answer='"result":{"data":[{"id":"two","hidden":true}],"nextCursor":null}' ;;
		*) answer='"result":{}' ;;
		esac
		id=$((id + 1))
		echo "{\"id\":$id,$answer}"
	done ;;
esac
`

func fakeMachine(t *testing.T) (home string, env []string) {
	home = t.TempDir()
	adaptertest.WriteFile(t, filepath.Join(home, "codex"), fakeCodex, 0o700)
	return home, []string{"HOME=" + home, "PATH=" + home, "FLAGS=" + builtinNamed("codex").adapter.Requirements().Call.Names}
}

func TestProbeIsCached(t *testing.T) {
	home, env := fakeMachine(t)
	cache := filepath.Join(home, "cache")
	probe := func(fresh bool) (found []Found, started string) {
		_ = os.Remove(filepath.Join(home, "log"))
		found = Probe(t.Context(), cache, env, nil, fresh)
		log, _ := os.ReadFile(filepath.Join(home, "log"))
		return found, string(log)
	}
	cold, _ := probe(false)
	if len(cold) != 1 {
		t.Fatalf("found %+v", cold)
	}
	f := cold[0]
	if f.Version != "1.2.3" || f.Problem != "" || f.Billing != ledger.Subscription || !f.Consent || !f.Sandbox ||
		fmt.Sprint(f.Models, f.Hidden) != "[one two] [two]" || !strings.Contains(f.NoReview, "lacks --base:") {
		t.Errorf("found %+v", f)
	}
	if warm, started := probe(false); started != "" || !reflect.DeepEqual(warm, cold) {
		t.Errorf("a warm probe started %q and found %+v", started, warm)
	}
	if _, started := probe(true); !strings.Contains(started, "--version") {
		t.Errorf("a fresh probe started %q", started)
	}

	env = append(env, "CODEX_API_KEY=secret")
	if found, started := probe(false); strings.Contains(started, "--version") || found[0].Billing != ledger.APIKey {
		t.Errorf("with a new key it started %q and found %+v", started, found)
	}
	adaptertest.WriteFile(t, filepath.Join(cache, "probe-codex.json"), "{", 0o600)
	if found, _ := probe(false); found[0].Version != "1.2.3" {
		t.Errorf("with a torn cache it found %+v", found)
	}
	adaptertest.WriteFile(t, filepath.Join(home, "codex"), strings.Replace(fakeCodex, "$FLAGS", "--json-schema --cd", 1), 0o700)
	if found, _ := probe(false); !strings.Contains(found[0].Problem, "lacks --json, --ignore-rules") || found[0].Cure == "" {
		t.Errorf("with another program it found %+v", found)
	}
}

func TestACodexThatIgnoresItsSettingsIsNotUsed(t *testing.T) {
	for unknown, want := range map[string]string{"`features.apps`": "ignores -c features.apps,", "none": "ignores -c,"} {
		_, env := fakeMachine(t)
		f := Probe(t.Context(), "", append(env, "UNKNOWN="+unknown), nil, false)[0]
		if !strings.Contains(f.Problem, want) || !strings.Contains(f.Cure, "@openai/codex@0.") {
			t.Errorf("with %s unknown, the problem is %q, and the cure %q", unknown, f.Problem, f.Cure)
		}
	}
}

func TestProbeFailuresAreNotCached(t *testing.T) {
	home, env := fakeMachine(t)
	adaptertest.WriteFile(t, filepath.Join(home, "gemini"), "#!/bin/sh\necho no node here >&2\nexit 127\n", 0o700)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if found := Probe(ctx, home, env, nil, false); found[0].Problem == "" {
		t.Errorf("a cancelled probe found %+v", found)
	}
	found := Probe(t.Context(), home, env, nil, false)
	if found[0].Problem != "" || !strings.Contains(found[1].Problem, "no node here") {
		t.Errorf("found %+v", found)
	}
}

func TestProbeOnlyFindsCustomAgents(t *testing.T) {
	home, env := fakeMachine(t)
	found := Probe(t.Context(), "", env, []config.Agent{
		{Name: "codex", Command: []string{"codex", "-x"}, Family: "Claude"},
		{Name: "gone", Command: []string{"gone"}},
	}, false)
	if _, err := os.Stat(filepath.Join(home, "log")); err == nil {
		t.Error("a custom agent was run")
	}
	want := ledger.Agent{Name: "codex", Family: "anthropic", Command: []string{filepath.Join(home, "codex"), "-x"}, Custom: true}
	if len(found) != 2 || !reflect.DeepEqual(found[0].Agent, want) || found[1].Problem == "" {
		t.Errorf("found %+v", found)
	}
	t.Chdir(home)
	if found := Probe(t.Context(), "", []string{"PATH=.:"}, nil, false); len(found) != 0 {
		t.Errorf("in the working directory it found %+v", found)
	}
}

func TestAllowance(t *testing.T) {
	home, env := fakeMachine(t)
	who := ledger.Agent{Name: "codex", Command: []string{filepath.Join(home, "codex")}}
	const hours, week = `{"usedPercent":42,"windowDurationMins":300}`, `{"usedPercent":7,"windowDurationMins":10080}`
	for answer, want := range map[string]string{
		`"result":{"rateLimits":{"primary":` + hours + `,"secondary":` + week + `}}`: "7",
		`"result":{"rateLimits":{"primary":` + week + `,"secondary":null}}`:          "7",
		`"result":{"rateLimits":{"primary":` + hours + `}}`:                          "unknown",
		`"result":{"rateLimits":{"primary":{"windowDurationMins":10080}}}`:           "unknown",
		`"error":{"code":-32600,"message":"chatgpt authentication required"}`:        "unknown",
		`"error":{"code":-32603,"message":"down"}`:                                   "reading Codex's allowance: down",
	} {
		got := "unknown"
		if allowance, err := Allowance(t.Context(), who, environ.Set(env, "LIMITS="+answer)); err != nil {
			got = err.Error()
		} else if allowance != nil {
			got = fmt.Sprint(allowance.UsedPercent)
		}
		if got != want {
			t.Errorf("%s: %s, want %s", answer, got, want)
		}
	}
}

// installed returns the named agents as found; one marked ! is unusable.
func installed(names string) (found []Found) {
	for name := range strings.FieldsSeq(names) {
		name, broken := strings.CutSuffix(name, "!")
		f := Found{Agent: ledger.Agent{Name: name, Family: name, Custom: name == "mine"}}
		if name == "codex" {
			f.Models = []string{"one", "two"}
		}
		if broken {
			f.Problem, f.Cure = "too old", "update it"
		}
		found = append(found, f)
	}
	return found
}

func TestDefaults(t *testing.T) {
	for names, want := range map[string]string{
		"claude codex gemini mine": "{[claude:haiku@low codex@low] [claude:sonnet codex] [claude:opus@high codex@high]} " +
			"[claude:opus@high codex@high gemini:pro]",
		"claude! gemini": "{[gemini:flash] [gemini] [gemini:pro]} [gemini:pro]",
		"claude qwen":    "{[claude:haiku@low] [claude:sonnet] [claude:opus@high]} [claude:opus@high qwen]",
		"opencode mine":  "{[mine] [mine] [mine]} [mine opencode]",
		"opencode qwen":  "{[opencode qwen] [opencode qwen] [opencode qwen]} [opencode qwen]",
		"codex! mine":    "{[mine] [mine] [mine]} [mine]",
		"":               "{[] [] []} []",
	} {
		if got := fmt.Sprint(DefaultSeats(installed(names)), DefaultReviewers(installed(names))); got != want {
			t.Errorf("%s: %s", names, got)
		}
	}
}

func TestCheckSeat(t *testing.T) {
	for name, want := range map[string]string{
		"codex:two@high": "<nil>",
		"mine:any":       "<nil>",
		"codex:three":    "it has one, two",
		"claude":         "too old; update it",
		"gemini":         "npm install -g @google/gemini-cli",
		"cluade":         "no agent is named cluade",
	} {
		seat, _ := tickets.ParseSeat(name)
		if got := fmt.Sprint(CheckSeat(installed("claude! codex mine"), seat)); !strings.Contains(got, want) {
			t.Errorf("%s: %s", name, got)
		}
	}
}
