package config

import (
	"encoding/json"
	"testing"
)

func TestInheritSurvivesTheJournal(t *testing.T) {
	for file, want := range map[string][2]bool{"": {true, false}, "inherit: []": {false, false}, "inherit: MCP": {false, true}} {
		parsed, _, err := Parse("config.yaml", []byte(file), Default())
		if err != nil {
			t.Fatal(err)
		}
		var c Config
		data, _ := json.Marshal(parsed)
		if err := json.Unmarshal(data, &c); err != nil || [2]bool{c.Inherits(InheritSkills), c.Inherits(InheritMCP)} != want {
			t.Errorf("%q is stored as %s: %v", file, data, err)
		}
	}
}
