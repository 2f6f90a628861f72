package config

import (
	"strings"
	"testing"
)

// Any file gives a config, or an error that names the file and is safe for a terminal.
func FuzzParse(f *testing.F) {
	f.Add("gates: [go test ./...]\ncrew: 4\nbudget: {usd: 5}\n")
	f.Add("agents:\n  mine: {command: [a, b], family: acme}\nseats: {fast: &s mine, frontier: *s}\n")
	f.Add("\tgates: \"\\e[2J")
	f.Fuzz(func(t *testing.T, file string) {
		_, _, err := Parse("config.yaml", []byte(file), Default())
		if err != nil && (!strings.Contains(err.Error(), "config.yaml") || strings.Contains(err.Error(), "\x1b")) {
			t.Errorf("%q", err)
		}
	})
}
