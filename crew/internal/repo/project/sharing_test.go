package project

import (
	"fmt"
	"strings"
	"testing"
)

func TestSharing(t *testing.T) {
	for files, want := range map[string]string{
		"README.md main.go":                 " []",
		"go.mod CHANGELOG.md":               "CHANGELOG.md, go.mod, go.sum [{go.sum go mod tidy}]",
		"api/go.mod api/go.sum $(x)/go.sum": "api/go.mod, api/go.sum [{api/go.sum cd api && go mod tidy}]",
		"package.json a/package.json b/package.json c/package.json package-lock.json test/fixtures/yarn.lock": "package-lock.json, **/package.json " +
			"[{package-lock.json npm install --package-lock-only --ignore-scripts}]",
	} {
		if shared, regenerate := Sharing(strings.Fields(files)); fmt.Sprint(shared, " ", regenerate) != want {
			t.Errorf("%s: got %v %v", files, shared, regenerate)
		}
	}
}
