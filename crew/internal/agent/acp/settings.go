package acp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"

	"github.com/tailscale/hujson"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
)

// readSettings lays each file over v. One that is missing or broken adds nothing: the agent reports that itself.
func readSettings[T any](m adapter.Machine, v *T, paths ...string) {
	for _, path := range paths {
		if info, err := m.Lstat(path); err != nil || info.IsDir() {
			continue
		}
		data, _ := m.ReadFile(path)
		parseSettings(data, v)
	}
}

// parseSettings reads JSON that may have comments.
func parseSettings[T any](data []byte, v *T) {
	if data, err := hujson.Standardize(bytes.TrimPrefix(data, []byte("\uFEFF"))); err == nil {
		_ = json.Unmarshal(data, v) // a value of another type is left as it was
	}
}

// deniedPaths returns the call's deny rules of those kinds as absolute patterns, in the worktree and in the user's checkout.
func deniedPaths(c adapter.Call, kinds ...ledger.DenialKind) (paths []string) {
	for _, d := range c.Own.Denials {
		switch {
		case !slices.Contains(kinds, d.Kind):
		case filepath.IsAbs(d.Pattern):
			paths = append(paths, d.Pattern)
		default:
			paths = append(paths, filepath.Join(c.Dir, d.Pattern), filepath.Join(cmp.Or(c.Own.Checkout, c.Dir), d.Pattern))
		}
	}
	return slices.Compact(paths)
}
