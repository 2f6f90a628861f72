package verify

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/tickets"
)

// ErrNoBlock means that a reply has no fenced yaml block.
var ErrNoBlock = errors.New("the reply has no fenced yaml block; put the data between a line of ```yaml and a line of ```")

// Block decodes a reply's fenced yaml block. When T is a struct, other yaml
// blocks, which name none of its keys, are taken for quotations. A block that
// was cut short, or two that differ, is an error worded for the agent.
func Block[T any](reply string) (T, error) {
	var value, zero T
	keys := keysOf(reflect.TypeFor[T]())
	_, fences := scan(reply)
	fences = slices.DeleteFunc(fences, func(f fence) bool { return f.info != "yaml" && f.info != "yml" })
	if len(fences) == 0 {
		return zero, ErrNoBlock
	}
	if !fences[len(fences)-1].closed {
		return zero, errors.New("the yaml block is never closed, so it may be cut short; send all of it, and end it with a line of ```")
	}
	if own := slices.DeleteFunc(slices.Clone(fences), func(f fence) bool { return !f.names(keys) }); len(own) > 0 {
		fences = own
	}
	for _, f := range fences[1:] {
		if !slices.Equal(f.lines, fences[0].lines) {
			return zero, errors.New("the reply has more than one yaml block; put all the data in one")
		}
	}

	var doc, more yaml.Node
	dec := yaml.NewDecoder(strings.NewReader(strings.Join(fences[0].lines, "\n") + "\n"))
	if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
		return zero, errors.New("the yaml block is empty")
	} else if err != nil {
		return zero, fmt.Errorf("the yaml block is not valid (%w); quote text that holds a colon or starts with punctuation, or write it after |", err)
	}
	if err := dec.Decode(&more); !errors.Is(err, io.EOF) && (err != nil || more.Content[0].Tag != "!!null") {
		return zero, errors.New("the yaml block goes on after its first document; remove the --- line and check the indentation")
	}
	if err := tickets.CheckAliases(&doc); err != nil {
		return zero, fmt.Errorf("the yaml block is too large: %w", err)
	}
	root, known := doc.Content[0], keys == nil
	for i := 0; root.Kind == yaml.MappingNode && i < len(root.Content); i += 2 {
		if key := strings.ToLower(root.Content[i].Value); slices.Contains(keys, key) {
			root.Content[i].Value, known = key, true
		}
	}
	if !known && (root.Kind != yaml.MappingNode || len(root.Content) > 0) {
		return zero, fmt.Errorf("the yaml block has none of the keys %s", strings.Join(keys, ", "))
	}
	if err := root.Decode(&value); err != nil {
		return zero, fmt.Errorf("the yaml block has the wrong shape: %w", err)
	}
	return value, nil
}

// names reports whether some line of the block opens with one of keys.
func (f fence) names(keys []string) bool {
	return slices.ContainsFunc(f.lines, func(line string) bool {
		key, _, ok := strings.Cut(line, ":")
		return ok && slices.Contains(keys, strings.ToLower(strings.Trim(key, ` {"'`)))
	})
}

// keysOf returns the YAML keys of a struct, or nil if it could have any.
func keysOf(t reflect.Type) []string {
	if t.Kind() != reflect.Struct || t == reflect.TypeFor[yaml.Node]() || reflect.PointerTo(t).Implements(reflect.TypeFor[yaml.Unmarshaler]()) {
		return nil
	}
	var keys []string
	for field := range t.Fields() {
		switch name, options, _ := strings.Cut(field.Tag.Get("yaml"), ","); {
		case strings.Contains(options, "inline"):
			inner := keysOf(field.Type)
			if inner == nil {
				return nil
			}
			keys = append(keys, inner...)
		case field.IsExported() && name != "-":
			keys = append(keys, cmp.Or(name, strings.ToLower(field.Name)))
		}
	}
	return keys
}
