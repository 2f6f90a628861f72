package adapter

import (
	_ "embed"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"text/template"
	"unicode"
	"unicode/utf8"

	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// MaxPrompt is the most bytes sent on stdin. Codex refuses more than 1,048,576
// characters, and Gemini cuts its input without failing.
const MaxPrompt = 1_000_000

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

	Instructions []Instruction
	Skills       []Extra
	Unrun        []string // commands that the CLI cannot be kept from
}

// PromptHandling is what a CLI does with a prompt of its own accord.
type PromptHandling struct {
	RulesFile string                 // the instructions that it loads from the repository, if any
	Unrun     []string               // denied commands that it would run all the same
	Attaches  func(text string) bool // whether it might put a file in place of an @word; nil for never
}

// Stdin returns the input that gives the agent the prompt as mere text, and the
// folders outside Dir that the agent must then be able to read.
func (c Call) Stdin(cli PromptHandling) (stdin string, read []string, err error) {
	if strings.TrimSpace(c.Prompt) == "" {
		return "", nil, errors.New("the prompt is empty")
	}
	read = slices.Clone(c.Read)
	m := message{Text: strings.ToValidUTF8(c.Prompt, "\uFFFD"), Listed: c.OnlyAllowed(), Allow: c.Allow, Unrun: cli.Unrun}
	skills := c.Own.Given(config.InheritSkills)
	for _, skill := range skills {
		read = append(read, skill.Dir)
	}
	if c.Write && c.Session == nil {
		m.Rules, m.Instructions, m.Skills = c.rules(cli.RulesFile), c.instructions(cli.RulesFile), skills
	}
	extra := slices.Concat([]string{m.Rules.Text}, m.Allow, m.Unrun)
	for _, i := range m.Instructions {
		extra = append(extra, i.Path, i.Text)
	}
	for _, skill := range m.Skills {
		extra = append(extra, skill.Name, skill.About, skill.Dir)
	}
	if len(m.Text)+len(strings.Join(extra, "\n")) > MaxPrompt {
		if m.File, err = c.Save("task/instructions.md", []byte(m.Text)); err != nil {
			return "", nil, err
		}
		m.Text, read = "", append(read, filepath.Dir(m.File))
	}
	// A CLI looks for its own commands, such as /clear, at the start alone.
	first, _ := utf8.DecodeRuneInString(m.Text)
	m.Guarded = m.Text != "" && !unicode.IsLetter(first) && first != '#'
	m.Escaped = cli.Attaches != nil && slices.ContainsFunc(append(extra, m.Text, m.File), cli.Attaches)

	var out strings.Builder
	if err := promptTemplate().Execute(&out, m); err != nil {
		return "", nil, err
	}
	if m.Escaped {
		return strings.ReplaceAll(out.String(), "@", `\@`), read, nil
	}
	return out.String(), read, nil
}

// rules is a repository's file of instructions for agents.
type rules struct {
	Name string
	Text string // empty when the file is too long to quote
}

// rules returns the instructions that a worker's CLI will not load by itself.
// Own is the file that it does load.
func (c Call) rules(own string) rules {
	const maxRules = 32 << 10
	for _, name := range []string{own, "AGENTS.override.md", "AGENTS.md", "CLAUDE.md"} {
		path := c.inWorktree(name)
		info, err := c.Machine.Lstat(path)
		switch {
		case err != nil || !info.Mode().IsRegular() || info.Size() == 0:
		case name == own:
			return rules{}
		case info.Size() > maxRules:
			return rules{Name: name}
		default:
			// What cannot be quoted is left for the agent to read.
			data, _ := c.Machine.ReadFile(path)
			quoted, _ := text.Decode(name, data, maxRules)
			return rules{name, strings.TrimSpace(quoted)}
		}
	}
	return rules{}
}

// instructions returns the nested and local instructions that are meant for a CLI. Of each folder's committed files it
// gets one, and of its local files one, in the order that rules has. Own is the name of the CLI's own file.
func (c Call) instructions(own string) []Instruction {
	rank := func(i Instruction) int {
		name := strings.Replace(filepath.Base(i.Path), ".local", "", 1)
		return slices.Index([]string{own, "AGENTS.override.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"}, name)
	}
	all := c.Own.Instructions
	return slices.DeleteFunc(slices.Clone(all), func(i Instruction) bool {
		return slices.ContainsFunc(all, func(o Instruction) bool {
			return filepath.Dir(o.Path) == filepath.Dir(i.Path) && o.Local == i.Local && rank(o) >= 0 && rank(o) < rank(i)
		})
	})
}

// inWorktree returns the real path of a file in Dir, or "" if it is missing or links out of Dir.
func (c Call) inWorktree(name string) string {
	dir, dirErr := c.Machine.EvalSymlinks(c.Dir)
	path, err := c.Machine.EvalSymlinks(filepath.Join(dir, name))
	if dirErr != nil || err != nil || !strings.HasPrefix(path, dir+"/") {
		return ""
	}
	return path
}
