package adapter

import (
	"cmp"
	"path/filepath"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// AddSkills adds the skills in those folders.
//
// A worker is told of its skills in the prompt, and reads them where the user keeps them. The CLIs'
// own loaders stay off: they would take a worker's edits, and let a skill start sub-agents and hooks.
func (f *Finder) AddSkills(folders ...string) {
	const maxSkill, maxAbout = 1 << 20, 1024
	for _, folder := range folders {
		for _, source := range f.List(folder, "") {
			dir, dirErr := filepath.EvalSymlinks(f.path(source))
			data, err := readRegular(filepath.Join(dir, "SKILL.md"), maxSkill)
			if dirErr != nil || err != nil {
				continue
			}
			content, _ := text.Decode(source, data, maxSkill)
			front := frontMatter(content)
			if front["disable-model-invocation"] != "true" {
				f.Add(Extra{
					Part: config.InheritSkills, Name: text.Line(cmp.Or(front["name"], filepath.Base(source))), Source: source,
					Dir: dir, About: text.Clip(text.Line(front["description"]), maxAbout),
				})
			}
		}
	}
}

// frontMatter reads each key by itself, since people write descriptions that are not valid YAML, and the CLIs take them.
func frontMatter(content string) map[string]string {
	rest, opens := strings.CutPrefix(content, "---\n")
	head, _, closes := strings.Cut(rest, "\n---")
	values, key := map[string]string{}, ""
	if !opens || !closes {
		return values
	}
	for line := range strings.Lines(head) {
		if name, value, found := strings.Cut(line, ":"); found && line[0] != ' ' && line[0] != '\t' {
			key, line = name, value
		}
		values[key] += line
	}
	for key, value := range values {
		var decoded struct{ V string }
		if yaml.Unmarshal([]byte("v:"+value), &decoded) == nil {
			value = decoded.V
		}
		values[key] = strings.TrimSpace(value)
	}
	return values
}
