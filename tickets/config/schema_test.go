package config

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/foreman/foreman/tickets"
)

var update = flag.Bool("update", false, "rewrite the config's JSON Schema")

// TestSchema keeps the published schema as the config's types have it.
func TestSchema(t *testing.T) {
	const path = "../../docs/config.schema.json"
	want := fileSchema()
	if *update {
		if err := os.WriteFile(path, want, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != string(want) {
		t.Error("docs/config.schema.json is stale; run go test ./tickets/config -update")
	}
}

// schema is the part of JSON Schema that the config needs.
type schema struct {
	Dialect     string             `json:"$schema,omitempty"`
	Title       string             `json:"title,omitempty"`
	Description string             `json:"description,omitempty"`
	Type        []string           `json:"type,omitempty"`
	Enum        []string           `json:"enum,omitempty"`
	Pattern     string             `json:"pattern,omitempty"`
	Minimum     *int               `json:"minimum,omitempty"`
	Maximum     int                `json:"maximum,omitempty"`
	MinItems    int                `json:"minItems,omitempty"`
	Items       *schema            `json:"items,omitempty"`
	Properties  map[string]*schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
	Others      any                `json:"additionalProperties,omitempty"` // false, or a *schema
}

// fileSchema returns a JSON Schema of the config file in its standard spelling, for editors.
func fileSchema() []byte {
	s := schemaOf(reflect.TypeFor[Config]())
	s.Dialect, s.Title = "https://json-schema.org/draft/2020-12/schema", "foreman config"
	s.Type = append(s.Type, "null") // a file of comments alone
	for _, setting := range settings {
		s.Properties[setting.key].Description = setting.about
	}
	s.Properties["crew"].Minimum = new(1)
	s.Properties["crew"].Maximum, s.Properties["gate_jobs"].Maximum = maxCrew, maxCrew
	s.Properties["gate_retries"].Maximum = maxGateRetries
	data, _ := json.MarshalIndent(s, "", "  ") // strings, numbers and maps of them cannot fail
	return append(data, '\n')
}

func schemaOf(t reflect.Type) *schema {
	typed := func(names ...string) *schema { return &schema{Type: names} }
	scalar := typed("string", "number", "boolean")
	switch t {
	case reflect.TypeFor[Shell]():
		return enum(shells)
	case reflect.TypeFor[Inheritance]():
		return enum(inheritances)
	case reflect.TypeFor[Protocol]():
		return enum(protocols)
	case reflect.TypeFor[Runner]():
		return enum(runners)
	case reflect.TypeFor[Outages]():
		return enum(outages)
	case reflect.TypeFor[Widening]():
		return enum(widenings)
	case reflect.TypeFor[[]Generator]():
		return &schema{Type: []string{"object"}, Others: typed("string")}
	case reflect.TypeFor[Review]():
		return enum(reviews)
	case reflect.TypeFor[tickets.Verification]():
		return enum(verifications)
	case reflect.TypeFor[tickets.Revision]():
		return enum(revisions)
	case reflect.TypeFor[tickets.Seat]():
		return typed("string")
	case reflect.TypeFor[time.Duration]():
		return &schema{Type: []string{"string"}, Pattern: `^([0-9.]+(ms|s|m|h))+$`}
	case reflect.TypeFor[[]Variable]():
		return &schema{Type: []string{"object"}, Others: scalar}
	case reflect.TypeFor[[]Price]():
		price := schemaOf(t.Elem())
		delete(price.Properties, "seat") // it is the key
		price.Required = []string{"input", "output"}
		return &schema{Type: []string{"object"}, Others: price}
	case reflect.TypeFor[[]Agent]():
		agent := schemaOf(t.Elem())
		delete(agent.Properties, "name") // it is the key
		agent.Required = []string{"command"}
		agent.Properties["command"].MinItems, agent.Properties["command"].Items = 1, scalar
		return &schema{Type: []string{"object"}, Others: agent}
	}
	switch t.Kind() {
	case reflect.Struct:
		s := &schema{Type: []string{"object"}, Properties: map[string]*schema{}, Others: false}
		for field := range t.Fields() {
			s.Properties[keyOf(field)] = schemaOf(field.Type)
		}
		return s
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice: // a single value may stand for a list
		item := schemaOf(t.Elem())
		if t.Elem().Kind() == reflect.Int {
			return &schema{Type: []string{"array", "integer"}, Items: item}
		}
		return &schema{Type: []string{"array", "string"}, Items: item}
	case reflect.Int, reflect.Int64:
		return &schema{Type: []string{"integer"}, Minimum: new(0)}
	case reflect.Float64:
		return &schema{Type: []string{"number"}, Minimum: new(0)}
	case reflect.Bool:
		return typed("boolean")
	default:
		return typed("string")
	}
}

func enum[W ~string](words []W) *schema {
	s := &schema{}
	for _, w := range words {
		s.Enum = append(s.Enum, string(w))
	}
	return s
}
