package spec

import (
	"regexp"
	"strings"
	"sync"
)

var (
	fencedSpec = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?ms)^`{3,}(?:markdown|md) *\n(.*\n)`{3,} *$") })
	yamlBlock  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?ms)^```ya?ml *\n.*?^``` *$") })
	heading    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^#{1,2} \S`) })
)

// specIn returns the spec that an author put in its reply, in a fence or from the first heading
// on. It returns nothing if there is no such text with acceptance criteria, or if that is too long.
func specIn(reply string) string {
	reply = strings.ReplaceAll(reply, "\r\n", "\n")
	reply = yamlBlock().ReplaceAllStringFunc(reply, func(block string) string {
		if strings.Contains(block, "\naudit:") || strings.Contains(block, "\ncritique:") {
			return "" // the author's verdict, which is no part of the spec
		}
		return block
	})
	var content string
	if fenced := fencedSpec().FindStringSubmatch(reply); fenced != nil {
		content = fenced[1]
	} else if at := heading().FindStringIndex(reply); at != nil {
		content = reply[at[0]:]
	}
	if len(content) >= maxBytes || !heading().MatchString(content) || !strings.Contains(strings.ToLower(content), "acceptance criteria") {
		return ""
	}
	return strings.TrimSpace(content) + "\n"
}
