package loop

import (
	"slices"
	"strings"
	"testing"
)

func TestQuotedCommands(t *testing.T) {
	isProgram := func(word string) bool {
		return slices.Contains([]string{"go", "make", "rm", "sort", "./check.sh"}, word)
	}
	for prompt, want := range map[string]string{
		"make sure that it works":                                  "",
		"Run `go test ./...`, then `CI=1 make e2e` and `make`.":    "go test ./...|CI=1 make e2e|make",
		"Read `store.go`, and see that `sort` is stable.":          "",
		"Run `./check.sh`. Never run `make deploy` or `rm -rf x`.": "./check.sh",
		"Do not run\n`make deploy`. Run `go vet ./...` instead.":   "go vet ./...",
		"Don’t run this:\n\n```sh\nmake deploy\n```\nOnly `make`.": "make",
		"```sh\ncd web\nyarn test\n```":                            "cd web\nyarn test",
		"```\n$ go run . 2\n4\n```\n```go\ngo f()\n```":            "go run . 2",
	} {
		if got := quotedCommands(prompt, isProgram); strings.Join(got, "|") != want {
			t.Errorf("%q quotes %q, want %q", prompt, got, want)
		}
	}
}
