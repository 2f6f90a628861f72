package agent

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"text/template"
	"unicode"
	"unicode/utf8"

	"github.com/foreman/foreman/tickets/text"
)

// maxPrompt is the most bytes sent on stdin. Codex refuses more than 1,048,576
// characters, and Gemini cuts its input without failing.
const maxPrompt = 1_000_000

//go:embed prompt.tmpl
var promptText string

var promptTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("prompt").Parse(promptText))
})

// message is what the prompt template is given.
type message struct {
	Text    string
	File    string // holds the text instead, when that is too long
	Guarded bool   // the text's start could be taken for a command to the CLI
	Escaped bool   // at signs could be taken for files to attach
	Listed  bool   // only Allow may be run
	Allow   []string
	Rules   rules
}

// deliver returns the stdin that gives a built-in agent the prompt as mere
// text, and the folders outside Dir that the agent must then be able to read.
func (c Call) deliver(prompt string, resumed bool) (stdin string, read []string, err error) {
	if strings.TrimSpace(prompt) == "" {
		return "", nil, errors.New("the prompt is empty")
	}
	read = slices.Clone(c.Read)
	m := message{Text: strings.ToValidUTF8(prompt, "\uFFFD"), Listed: c.listed(), Allow: c.Allow}
	if c.Write && !resumed {
		m.Rules = c.rules()
	}
	if len(m.Text)+len(m.Rules.Text) > maxPrompt {
		if m.File, err = c.save("task/instructions.md", []byte(m.Text)); err != nil {
			return "", nil, err
		}
		m.Text, read = "", append(read, filepath.Dir(m.File))
	}
	// A CLI looks for its own commands, such as /clear, at the start alone.
	first, _ := utf8.DecodeRuneInString(m.Text)
	m.Guarded = m.Text != "" && !unicode.IsLetter(first) && first != '#'
	m.Escaped = slices.ContainsFunc(append([]string{m.Text, m.File, m.Rules.Text}, m.Allow...), c.attaches)

	var out strings.Builder
	if err := promptTemplate().Execute(&out, m); err != nil {
		return "", nil, err
	}
	if m.Escaped {
		return strings.ReplaceAll(out.String(), "@", `\@`), read, nil
	}
	return out.String(), read, nil
}

var mention = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[\s\v]|[^\x00-\x7f])@([^\s/#]*/?)`)
})

// attaches reports whether the CLI might put a file into the prompt for an
// @word in s. Claude takes the word for a path, and Gemini for part of a name.
func (c Call) attaches(s string) bool {
	if format := ProtocolOf(c.Agent); format != Claude {
		return format == Gemini && strings.Contains(s, "@")
	}
	return slices.ContainsFunc(mention().FindAllStringSubmatch(s, -1), func(m []string) bool {
		top := m[1]
		if !strings.HasSuffix(top, "/") {
			top = strings.TrimRightFunc(top, unicode.IsPunct)
		}
		_, err := os.Lstat(filepath.Join(c.Dir, top))
		return hasPrefix(m[1], "/", "~", `"`) || top != "" && err == nil
	})
}

// rules is a repository's file of instructions for agents.
type rules struct {
	Name string
	Text string // empty when the file is too long to quote
}

// rules returns the instructions that a worker's CLI will not load by itself.
// Claude and Gemini load a file of their own name; Codex loads none from a
// project that it does not trust.
func (c Call) rules() rules {
	const maxRules = 32 << 10
	own := map[Protocol]string{Claude: "CLAUDE.md", Gemini: "GEMINI.md"}[ProtocolOf(c.Agent)]
	// Through a root, a link cannot bring in a file from elsewhere on the machine.
	root, err := os.OpenRoot(c.Dir)
	if err != nil {
		return rules{}
	}
	defer func() { _ = root.Close() }()
	for _, name := range []string{own, "AGENTS.override.md", "AGENTS.md", "CLAUDE.md"} {
		info, err := root.Stat(name)
		switch {
		case err != nil || !info.Mode().IsRegular() || info.Size() == 0:
		case name == own:
			return rules{}
		case info.Size() > maxRules:
			return rules{Name: name}
		default:
			// What cannot be quoted is left for the agent to read.
			data, _ := root.ReadFile(name)
			quoted, _ := text.Decode(name, data, maxRules)
			return rules{name, strings.TrimSpace(quoted)}
		}
	}
	return rules{}
}

// commands returns Allow with the parts of each chain in it, since the CLIs
// check a chain part by part. One with quotes or substitutions is left whole.
func (c Call) commands() []string {
	all := slices.Clone(c.Allow)
	breaks := strings.NewReplacer("&&", "\n", "||", "\n", "|", "\n", ";", "\n")
	for _, command := range c.Allow {
		if strings.ContainsAny(command, "'\"`\\(") {
			continue
		}
		for part := range strings.SplitSeq(breaks.Replace(command), "\n") {
			if part = strings.TrimSpace(part); part != "" && !slices.Contains(all, part) {
				all = append(all, part)
			}
		}
	}
	return all
}
