package acp

import (
	"bytes"
	"encoding/json"

	"github.com/tailscale/hujson"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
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
