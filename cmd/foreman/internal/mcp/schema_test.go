package mcp

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func TestListsHaveOneType(t *testing.T) {
	schema, err := jsonschema.For[struct{ Tickets []ticket }](nil)
	if err != nil {
		t.Fatal(err)
	}
	plainLists(schema)
	data, err := json.Marshal(schema)
	if s := string(data); err != nil || strings.Contains(s, `"array"]`) || strings.Count(s, `"type":"array"`) < 4 {
		t.Errorf("%s, %v", data, err)
	}
}
