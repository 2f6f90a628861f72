package suite

import (
	"bufio"
	"io"
	"regexp"
	"strings"
	"sync"

	"github.com/foreman/foreman/tickets/text"
)

const (
	excerptBefore = 5
	excerptLines  = 40
	excerptWidth  = 300
)

var failureLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\W*(?:FAIL(?:ED|URES?)?\b|ERRORS?\b|not ok\b|panic:|fatal(?: error)?:|Traceback |Failures?:|\w*(?:Error|Exception)(?: \[\w+\])?:)` +
		`|^\s*[✗✘✕✖×●] |\berror(?:\[\w+\]| TS\d+)?: |\.\.\. (?:FAIL(?:ED)?|ERROR)$|\bpanicked at\b|^\s*[1-9]\d* failing\b` +
		`|^\S+\.\w+:\d+:\d+: |^\s+\d+:\d+\s+error\s|: (?:command )?not found$`)
})

// Excerpt returns the lines around the first failure in a log, or its last lines if none looks like one.
func Excerpt(log io.Reader) (string, error) {
	var lines []string
	found := false
	err := eachLine(bufio.NewReader(log), func(line string) {
		if found && len(lines) == excerptLines {
			return
		}
		line = text.Clip(text.Plain(line), excerptWidth)
		if !found && failureLine().MatchString(line) && !strings.Contains(line, ": warning") {
			found, lines = true, lines[max(0, len(lines)-excerptBefore):]
		}
		lines = append(lines, line)
		lines = lines[max(0, len(lines)-excerptLines):]
	})
	return strings.Trim(strings.Join(lines, "\n"), "\n"), err
}
