package adapter

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"

	fastjson "github.com/segmentio/encoding/json"
)

// MaxFastLine is the longest line for the fast decoder, which stops at the first
// unexpected value and has no bound on nesting. Every line is read by three processes.
const MaxFastLine = 32 << 10

// Decode reads a line of JSON into v, even one whose end was cut off, and
// reports whether it was whole. A value of an unexpected type is left zero:
// the CLIs add events freely.
func Decode[T any](line []byte, v *T) (whole bool) {
	if len(line) <= MaxFastLine {
		if fastjson.Unmarshal(line, v) == nil {
			return true
		}
		*v = *new(T)
	}
	// Unmarshal checks the syntax of the whole line before it sets anything.
	_, cut := errors.AsType[*json.SyntaxError](json.Unmarshal(line, v))
	if cut {
		_ = json.Unmarshal(CloseJSON(line), v)
	}
	return !cut
}

// CloseJSON returns cut JSON up to its last complete value, with its brackets closed.
func CloseJSON(line []byte) []byte {
	var closers []byte
	keep, quoted := 0, false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{':
			closers, keep = append(closers, '}'), i+1
		case c == '[':
			closers, keep = append(closers, ']'), i+1
		case (c == '}' || c == ']') && len(closers) > 0:
			closers, keep = closers[:len(closers)-1], i+1
		case c == ',':
			keep = i
		}
	}
	slices.Reverse(closers)
	return slices.Concat(line[:keep], closers)
}

// IsObject tells an event from the other lines that a CLI may print between its events.
func IsObject(line []byte) bool { return bytes.HasPrefix(line, []byte("{")) }
