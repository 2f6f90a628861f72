package kubernetes

import (
	"encoding/json"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/remote"
	"github.com/foreman/foreman/tickets/config"
)

func TestJob(t *testing.T) {
	for name, c := range map[string]struct {
		template string
		holds    []string // a leading ! for what it must not hold
	}{
		"by default": {"", []string{
			`"automountServiceAccountToken":false`, `"runAsNonRoot":true`, `"drop":["ALL"]`, `"backoffLimit":0`, `"activeDeadlineSeconds":259200`,
			`"ttlSecondsAfterFinished":300`, `"secretRef":{"name":"keys"}`, `"foreman/run":"r1"`, `$$(date`,
		}},
		"the template wins, but not over the labels": {
			"metadata: {labels: {team: a, foreman/run: other}}\nspec: {automountServiceAccountToken: true, runtimeClassName: gvisor, securityContext: {runAsUser: 0}}",
			[]string{`"automountServiceAccountToken":true`, `"runtimeClassName":"gvisor"`, `"team":"a"`, "!runAsNonRoot", "!other"},
		},
		"a sidecar, with an alias": {
			"spec:\n  containers:\n  - {name: db, image: pg, resources: &r {limits: {cpu: 2}}}\n  - {name: workspace, resources: *r}",
			[]string{
				`"initContainers":[{"image":"pg","name":"db","resources":{"limits":{"cpu":2}},"restartPolicy":"Always"}]`,
				`"name":"workspace","resources":{"limits":{"cpu":2}}`,
			},
		},
	} {
		manifest, err := job(runner.Place{Image: "dev", Kubernetes: config.Kubernetes{Secret: "keys"}, Pod: c.template}, remote.Box{Name: "box", Run: "r1"})
		var read map[string]any
		if err != nil || yaml.Unmarshal([]byte(manifest), &read) != nil {
			t.Fatalf("%s: %v\n%s", name, err, manifest)
		}
		flat, _ := json.Marshal(read)
		for _, want := range c.holds {
			if part, not := strings.CutPrefix(want, "!"); strings.Contains(string(flat), part) == not {
				t.Errorf("%s: %s in\n%s", name, want, flat)
			}
		}
	}
}

func TestBadTemplates(t *testing.T) {
	for text, want := range map[string]string{
		"kind: Deployment\nspec: {}":                            "does not describe a Pod",
		"spec: {containers: [{name: main}]}":                    `name it "workspace"`,
		"spec: {containers: [{name: workspace, image: other}]}": "foreman sets the image",
		"spec: [":                "line 1",
		"spec: &a {volumes: *a}": "too large",
	} {
		if err := CheckTemplate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
