package agent

import (
	"strings"
	"testing"

	"github.com/foreman/foreman/tickets/config"
)

func TestConfiguredACPAgents(t *testing.T) {
	c, _, err := config.Parse("config.yaml", []byte(`agents:
  any: {command: [sh], protocol: ACP}
  acme: {command: [sh], protocol: acp, family: acme}
  opencode: {command: [sh]}
seats: {fast: qwen}`), config.Default())
	if err != nil {
		t.Fatal(err)
	}
	want := map[string]string{"any": "acp of ", "acme": "acp of acme", "opencode": "plain of opencode"}
	for _, a := range c.Agents {
		if f := findCustom(a, nil); string(ProtocolOf(f.Agent))+" of "+f.Family != want[a.Name] || f.AnyModel != (a.Name == "any") {
			t.Errorf("%+v", f.Agent)
		}
	}
	found := Expect(c)
	for _, f := range found {
		if refused := strings.Contains(f.Problem, "cannot run in a container"); refused != (f.Name != "opencode") || len(found) != 4 {
			t.Errorf("in an image, %s of %d has the problem %q", f.Name, len(found), f.Problem)
		}
	}
}
