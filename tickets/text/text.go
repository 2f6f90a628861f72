// Package text keeps the words of users and agents as text: it reads files as
// people save them and makes any string safe to show in a terminal.
package text

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const ellipsis = "…"

// Decode returns the text of a file, with no byte order mark and with LF line
// ends. It refuses a file of more than limit bytes, and one that is not UTF-8
// or marked UTF-16. Errors open with name.
func Decode(name string, data []byte, limit int) (string, error) {
	if len(data) > limit {
		return "", fmt.Errorf("%s: the file is over the limit of %s; shorten or split it", name, size(limit))
	}
	// The mark's own decoder would replace bad UTF-8 silently, so that mark is cut here.
	data = bytes.TrimPrefix(data, []byte("\uFEFF"))
	data, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w; save the file as UTF-8", name, err)
	}
	s := strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
	if isText(s) {
		return s, nil
	}
	n := 0
	for line := range strings.Lines(s) {
		if n++; !isText(line) {
			break
		}
	}
	return "", fmt.Errorf("%s:%d: this line holds a NUL or bytes that are not UTF-8; save the file as UTF-8", name, n)
}

func isText(s string) bool { return utf8.ValidString(s) && !strings.Contains(s, "\x00") }

func size(n int) string {
	switch {
	case n > 0 && n%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", n>>20)
	case n > 0 && n%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", n>>10)
	}
	return fmt.Sprintf("%d bytes", n)
}

// Plain returns s with nothing that a terminal would obey. Colour and cursor
// sequences are dropped, a carriage return becomes a line end, and any other
// control or invalid byte shows as U+FFFD. Newlines and tabs stay.
func Plain(s string) string {
	i := strings.IndexFunc(s, unsafe)
	if i < 0 {
		return s
	}
	var b strings.Builder
	b.Grow(len(s))
	for ; i >= 0; i = strings.IndexFunc(s, unsafe) {
		b.WriteString(s[:i])
		r, n := utf8.DecodeRuneInString(s[i:])
		switch seq := sequence(s[i:]); {
		case seq > 0:
			n = seq
		case strings.HasPrefix(s[i:], "\r\n"):
		case r == '\r' || r == '\u2028' || r == '\u2029':
			b.WriteByte('\n')
		default:
			b.WriteRune(utf8.RuneError)
		}
		s = s[i+n:]
	}
	b.WriteString(s)
	return b.String()
}

// Visible drops what a model would read and a terminal would not show: escape
// sequences, and Unicode's tag characters. So the user approves all that an agent is told.
func Visible(s string) string {
	return strings.Map(func(r rune) rune {
		if 0xe0000 <= r && r <= 0xe007f {
			return -1
		}
		return r
	}, Plain(s))
}

func unsafe(r rune) bool {
	if r < 0xa0 {
		return r >= 0x7f || r < ' ' && r != '\n' && r != '\t'
	}
	return r == utf8.RuneError || r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r)
}

// sequence returns the length of the complete escape sequence that opens s, or
// zero. An unfinished one counts as none, so that it cannot hide what follows.
func sequence(s string) int {
	if len(s) < 3 || s[0] != 0x1b {
		return 0
	}
	switch s[1] {
	case '[':
		i := 2
		for i < len(s) && s[i] >= 0x20 && s[i] <= 0x3f {
			i++
		}
		if i < len(s) && s[i] >= 0x40 && s[i] <= 0x7e {
			return i + 1
		}
	case ']':
		i := 2 + strings.IndexAny(s[2:], "\a\x1b\n")
		if s[i] == '\a' {
			return i + 1
		}
		if strings.HasPrefix(s[i:], "\x1b\\") {
			return i + 2
		}
	case '(':
		if s[2] == 'B' { // the charset reset that follows many colour resets
			return 3
		}
	}
	return 0
}

// Line is Plain on one line: each run of white space that holds a newline or a
// tab becomes one space, and the ends are trimmed.
func Line(s string) string {
	s = strings.TrimSpace(Plain(s))
	if !strings.ContainsAny(s, "\n\t") {
		return s
	}
	var parts []string
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == '\n' || r == '\t' }) {
		if part = strings.TrimSpace(part); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, " ")
}

// Count returns a number with its noun, which takes an s in the plural.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Dollars returns a sum to the cent. One below a cent keeps two digits, so that it does not pass for none.
func Dollars(usd float64) string {
	if usd > 0 && usd < 0.01 {
		return "$" + strings.TrimRight(fmt.Sprintf("%.*f", 1-int(math.Floor(math.Log10(usd))), usd), "0")
	}
	return fmt.Sprintf("$%.2f", usd)
}

// List joins the first n items with commas, on one line, and counts the rest.
func List(items []string, n int) string {
	s := Line(strings.Join(items[:min(n, len(items))], ", "))
	if len(items) > n {
		s += fmt.Sprintf(" and %d more", len(items)-n)
	}
	return s
}

// Clip returns the start of s in at most n bytes, ending in … if it was cut.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	if n -= len(ellipsis); n < 0 {
		return ""
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n] + ellipsis
}

// Tail returns the end of s in at most n bytes, opening with … if it was cut.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	if n -= len(ellipsis); n < 0 {
		return ""
	}
	i := len(s) - n
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return ellipsis + s[i:]
}

// Span writes a duration in at most six cells.
func Span(d time.Duration) string {
	switch s := int(max(d, 0).Seconds()); {
	case s < 60:
		return fmt.Sprintf("%ds", s)
	case s < 3600:
		return fmt.Sprintf("%dm%02ds", s/60, s%60)
	case s < 48*3600:
		return fmt.Sprintf("%dh%02dm", s/3600, s/60%60)
	default:
		return fmt.Sprintf("%dd", s/86400)
	}
}
