package approval

import (
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

const sampleKey = "ghp_" + "Zk3Qw9Lm2Xv7Bn4Rt8Yp1Cs6Df0Gh5JaUe2W"

func TestASpelledOutKeyIsWarnedOf(t *testing.T) {
	for entry, want := range map[string]int{
		"ANY=" + sampleKey:                      1,
		"ANTHROPIC_API_KEY=open-sesame":         1,
		"DATABASE_URL=postgres://app:s3same@db": 1,
		"ANTHROPIC_API_KEY=$ANTHROPIC_API_KEY":  0,
		"NPM_TOKEN=${MY_2ND_NPM_TOKEN}":         0,
		"DATABASE_URL=postgres://app:$PASS@db":  0,
		"DB_NAME=app_$FOREMAN_SLOT":             0,
		"GIT_AUTHOR_EMAIL=test@example.com":     0,
	} {
		name, value, _ := strings.Cut(entry, "=")
		s := &Sheet{}
		s.describeVariables(config.Config{Env: []config.Variable{{Name: name, Value: value}}})
		if len(s.Warnings) != want || want > 0 && strings.Contains(s.Warnings[0], value) {
			t.Errorf("%s has the warnings %q", entry, s.Warnings)
		}
	}
	for value, want := range map[string]int{sampleKey: 1, "trust": 0} {
		s := &Sheet{Survey: &site.Survey{Remote: site.Remote{Examined: true}, Terms: ledger.Terms{Pod: "env: [{name: AUTH_METHOD, value: " + value + "}]"}}}
		if s.describePlace(config.Config{Runner: config.RunnerKubernetes}); len(s.Warnings) != want {
			t.Errorf("a template with %s has the warnings %q", value, s.Warnings)
		}
	}
}
