package perform

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// subjectPrefix is what a convention puts before a subject's words, as in "fix(api): " or "[ABC-12] ".
var subjectPrefix = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\[[^\]]+\] |[^\s:]+: )*`) })

// commitMessage returns the message of the ticket's next commit. A follow-up gets a subject of its own.
func commitMessage(t *ledger.Ticket, private redact.Options) string {
	message, _ := redact.Text(t.Message(), private)
	if t.Commit == "" { // only a message that was written as one may close an issue
		message = redact.KeepOpen(message)
	}
	earlier, last := 0, 0
	for _, d := range t.Deliveries {
		if d.RevertedBy == "" {
			earlier, last = earlier+1, d.Attempt
		}
	}
	if earlier == 0 {
		return message
	}
	var asked string
	for _, m := range t.Messages {
		if m.FromUser() && m.Attempt > last {
			asked = cmp.Or(asked, m.Text)
		}
	}
	asked, _ = redact.Text(asked, private)
	subject, rest, more := strings.Cut(message, "\n")
	if subject = followUp(subject, redact.KeepOpen(asked), earlier); more {
		return subject + "\n" + rest
	}
	return subject
}

// followUp words the nth follow-up's subject from what the user asked, in the style of the first commit's.
func followUp(first, asked string, n int) string {
	const width = 72
	prefix := subjectPrefix().FindString(first)
	asked, _, _ = strings.Cut(strings.TrimSpace(asked), "\n")
	asked, _, _ = strings.Cut(text.Line(asked), ". ")
	words := strings.TrimRight(asked, ". ")
	// A line that ends in a colon only introduces the request, and one that is cut may lose its point.
	if words == "" || strings.HasSuffix(words, ":") || utf8.RuneCountInString(prefix+words) > width || strings.EqualFold(prefix+words, first) {
		return fmt.Sprintf("%s (follow-up %d)", first, n)
	}
	style, _ := utf8.DecodeRuneInString(first[len(prefix):])
	initial, size := utf8.DecodeRuneInString(words)
	if word, _, _ := strings.Cut(words[size:], " "); !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLower(r) }) { // not a name from the code
		if initial = unicode.ToLower(initial); unicode.IsUpper(style) {
			initial = unicode.ToUpper(initial)
		}
	}
	return prefix + string(initial) + words[size:]
}
