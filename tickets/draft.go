package tickets

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/tickets/internal/form"
	"github.com/foreman/foreman/tickets/text"
)

// Draft is a ticket as fields, not yet checked: the form that a lead, a tool
// call, a command line or a ledger row gives. In YAML and JSON a single value
// may stand for a list, and a section may be a list of strings.
type Draft struct {
	ID       string       `json:"id"                  yaml:"id"`
	Title    string       `json:"title,omitempty"     yaml:"title,omitempty"`
	Kind     Kind         `json:"kind,omitempty"      yaml:"kind,omitempty"`
	Class    Class        `json:"class,omitempty"     yaml:"class,omitempty"`
	Seat     string       `json:"seat,omitempty"      yaml:"seat,omitempty"`
	After    []string     `json:"after,omitempty"     yaml:"after,omitempty"`
	WriteSet []string     `json:"write_set,omitempty" yaml:"write_set,omitempty"`
	Shared   bool         `json:"shared,omitempty"    yaml:"shared,omitempty"`
	Gates    []string     `json:"gates,omitempty"     yaml:"gates,omitempty"`
	Attach   []string     `json:"attach,omitempty"    yaml:"attach,omitempty"`
	Commit   string       `json:"commit,omitempty"    yaml:"commit,omitempty"`
	Network  *bool        `json:"network,omitempty"   yaml:"network,omitempty"`
	Shell    Shell        `json:"shell,omitempty"     yaml:"shell,omitempty"`
	Verify   Verification `json:"verify,omitempty"    yaml:"verify,omitempty"`
	Revise   Revision     `json:"revise,omitempty"    yaml:"revise,omitempty"`

	Task            string `json:"task"                       yaml:"task"`
	ExpectedOutcome string `json:"expected_outcome,omitempty" yaml:"expected_outcome,omitempty"`
	Context         string `json:"context,omitempty"          yaml:"context,omitempty"`
	Constraints     string `json:"constraints,omitempty"      yaml:"constraints,omitempty"`
	MustDo          string `json:"must_do,omitempty"          yaml:"must_do,omitempty"`
	MustNot         string `json:"must_not,omitempty"         yaml:"must_not,omitempty"`
	OutputFormat    string `json:"output_format,omitempty"    yaml:"output_format,omitempty"`
}

var sectionKeys = []string{taskSection, "expected_outcome", "context", "constraints", "must_do", "must_not", "output_format"}

// sections returns the fields that sectionKeys name.
func (d *Draft) sections() []*string {
	return []*string{&d.Task, &d.ExpectedOutcome, &d.Context, &d.Constraints, &d.MustDo, &d.MustNot, &d.OutputFormat}
}

// Ticket checks the draft as Parse checks a file. No text in a section is read
// as front matter or as another section. A draft with only a task, and nothing
// in it that looks like a section, has exactly that text as its Body.
func (d Draft) Ticket() (Ticket, error) {
	d.ID = strings.TrimSpace(d.ID)
	r := reader{Draft: d, faults: &form.Faults{Name: strings.TrimSpace("ticket " + text.Clip(d.ID, maxID))}}
	body, err := text.Decode(r.faults.Name, []byte(d.body()), form.MaxFile)
	if err != nil {
		return Ticket{}, err
	}
	for _, s := range d.WriteSet {
		r.entries = append(r.entries, entry{text: s})
	}
	return r.ticket(body, split(body), r.writeSet(r.entries))
}

func (d Draft) body() string {
	var parts []string
	for i, field := range d.sections() {
		s := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(*field)
		if strings.TrimSpace(s) == "" {
			continue
		}
		head := "## " + strings.ToUpper(strings.ReplaceAll(sectionKeys[i], "_", " ")) + "\n\n"
		if got := split(head + s + "\n\n## CONTEXT"); len(got) != 3 || got[1].text() != strings.TrimSpace(s) {
			mark := "~~~~"
			for strings.Contains(s, mark) {
				mark += mark
			}
			s = mark + verbatim + "\n" + s + "\n" + mark
		}
		parts = append(parts, head+strings.TrimRight(s, "\n")+"\n")
	}
	if alone := split(d.Task); len(parts) == 1 && len(alone) == 1 && !strings.Contains(d.Task, "\r") && alone[0].text() != "" {
		return d.Task
	}
	return strings.Join(parts, "\n")
}

// CheckAliases refuses a YAML document whose aliases make it larger than a ticket file may be.
func CheckAliases(document *yaml.Node) error { return form.CheckSize(document) }

// UnmarshalYAML implements yaml.Unmarshaler. It refuses unknown keys.
func (d *Draft) UnmarshalYAML(node *yaml.Node) error {
	r := reader{faults: &form.Faults{Name: "ticket"}, lines: map[string]int{}}
	r.read(form.Of(node, r.faults), append(frontKeys(), sectionKeys...))
	*d = r.Draft
	return r.faults.Err()
}

// UnmarshalJSON implements json.Unmarshaler, by the same rules as YAML.
func (d *Draft) UnmarshalJSON(data []byte) error {
	var value any
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := dec.Decode(&value); err != nil {
		return err
	}
	return d.UnmarshalYAML(nodeOf(value))
}

func nodeOf(value any) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode}
	switch value := value.(type) {
	case nil:
		node.Tag = "!!null"
	case map[string]any:
		node.Kind = yaml.MappingNode
		for _, key := range slices.Sorted(maps.Keys(value)) {
			node.Content = append(node.Content, nodeOf(key), nodeOf(value[key]))
		}
	case []any:
		node.Kind = yaml.SequenceNode
		for _, item := range value {
			node.Content = append(node.Content, nodeOf(item))
		}
	default:
		node.Value = fmt.Sprint(value)
	}
	return node
}
