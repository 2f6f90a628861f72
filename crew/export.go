package crew

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"sync"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/tickets/text"
)

var jsonString = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`) })

// Redacted returns a copy of a value that is fit to leave the machine, with every string
// of its JSON form redacted as strictly as can be. The replacements, one line each, name
// what was taken out, and are for the user alone.
func Redacted[T any](c *Crew, value T) (clean T, replacements []string, err error) {
	data, err := json.Marshal(value)
	if err != nil {
		return clean, nil, err
	}
	options, seen := c.site.ExportRedaction(), map[string][]byte{}
	data = jsonString().ReplaceAllFunc(data, func(literal []byte) []byte {
		if _, ok := seen[string(literal)]; !ok {
			var s string
			decodeErr := json.Unmarshal(literal, &s)
			s, made := redact.Text(text.Plain(s), options) // a colour code inside a value would hide it
			for _, r := range made {
				replacements = append(replacements, text.Line(r.String()))
			}
			encoded, encodeErr := json.Marshal(s)
			seen[string(literal)], err = encoded, errors.Join(err, decodeErr, encodeErr)
		}
		return seen[string(literal)]
	})
	if err == nil {
		err = json.Unmarshal(data, &clean)
	}
	slices.Sort(replacements)
	return clean, slices.Compact(replacements), err
}
