package agent

import (
	"os"
	"strings"
	"testing"

	"github.com/foreman/foreman/ledger"
)

func TestTestedVersions(t *testing.T) {
	ci, err := os.ReadFile("../../../.ci/run")
	if err != nil {
		t.Fatal(err)
	}
	for _, b := range builtins {
		if !strings.Contains(string(ci), b.npm+"@"+b.tested[1]) {
			t.Errorf(".ci/run does not pin %s at %s", b.npm, b.tested[1])
		}
	}
	for version, untested := range map[string]bool{"0.99.0": true, "0.169.0": false, "0.170.12-alpha.1": false, "10.0.0": true} {
		if got := Untested(ledger.Agent{Name: "codex", Version: version}); (got != "") != untested {
			t.Errorf("for %s: %q", version, got)
		}
	}
}
