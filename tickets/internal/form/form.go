// Package form reads YAML that people type: keys in any letter case, a single
// value for a list, and every fault reported with its file and line.
package form

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/tickets/text"
)

// MaxFile is the most bytes of a ticket or config file.
const MaxFile = 1 << 20

const (
	noBreakSpace = "\u00a0" // pasted from a web page, it looks like a space

	maxFaults = 20
)

// Faults collects what is wrong with one input.
type Faults struct {
	Name string // the file, or whatever else opens each message
	errs []error
	more int // past maxFaults
}

// Add records a fault. Line zero means that the input has no lines.
func (f *Faults) Add(line int, format string, args ...any) {
	if len(f.errs) >= maxFaults {
		f.more++
		return
	}
	place := f.Name
	if line > 0 {
		place += ":" + strconv.Itoa(line)
	}
	f.errs = append(f.errs, errors.New(text.Line(place+": "+fmt.Sprintf(format, args...))))
}

// Err returns the faults, one a line, or nil. Those past the first twenty are only counted.
func (f *Faults) Err() error {
	err := errors.Join(f.errs...)
	if f.more > 0 {
		return fmt.Errorf("%w\nand %s; mend these to see the rest", err, text.Count(f.more, "more fault"))
	}
	return err
}

// Quote shows a piece of the input in a message.
func Quote(s string) string { return strconv.Quote(text.Clip(s, 120)) }

type document struct {
	faults *Faults
	lines  []string // the source, when it is known
}

// Value is a part of a document. Its readers record faults and return zero values.
type Value struct {
	doc  *document
	node *yaml.Node
	key  string // the dotted path, for messages
	line int
}

// Read parses one YAML document. After a syntax error the value is empty.
func Read(src string, faults *Faults) Value {
	doc := &document{faults: faults, lines: strings.Split(src, "\n")}
	var root, second yaml.Node
	dec := yaml.NewDecoder(strings.NewReader(src))
	err := dec.Decode(&root)
	for err == nil {
		if err = dec.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
			faults.Add(second.Line, "a second YAML document starts here; remove the --- line")
			break
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		doc.syntax(err)
		root = yaml.Node{}
	}
	if len(root.Content) == 0 {
		return doc.empty()
	}
	return doc.top(root.Content[0])
}

func (d *document) empty() Value { return Value{doc: d, node: &yaml.Node{Tag: "!!null"}, line: 1} }

func (d *document) top(node *yaml.Node) Value {
	if err := CheckSize(node); err != nil {
		d.faults.Add(0, "%v", err)
		return d.empty()
	}
	return Value{doc: d}.child("", node)
}

// syntax reports the first line that makes the source fail as it did. The
// parser's own line is often that of the enclosing list, or missing.
func (d *document) syntax(err error) {
	cause := func(err error) string {
		msg := strings.TrimPrefix(err.Error(), "yaml: ")
		if _, rest, ok := strings.Cut(msg, ": "); ok && strings.HasPrefix(msg, "line ") {
			return rest
		}
		return msg
	}
	i, _ := slices.BinarySearchFunc(indexes(len(d.lines)-1), err, func(i int, want error) int {
		var node yaml.Node
		if got := yaml.Unmarshal([]byte(strings.Join(d.lines[:i+1], "\n")+"\n"), &node); got != nil && got.Error() == want.Error() {
			return 1
		}
		return -1
	})
	cure := "check the indentation and brackets, and put quotes around a value that holds any of : # * [ ] { }"
	if strings.HasPrefix(strings.TrimLeft(d.lines[i], " "), "\t") {
		cure = "indent with spaces, not tabs"
	} else if strings.Contains(d.lines[i], noBreakSpace) {
		cure = "replace its no-break spaces with plain ones"
	}
	d.faults.Add(i+1, "not valid YAML (%s) at %s; %s", cause(err), Quote(strings.TrimSpace(d.lines[i])), cure)
}

func indexes(n int) []int {
	out := make([]int, n)
	for i := range out {
		out[i] = i
	}
	return out
}

// Of wraps a node that was parsed elsewhere.
func Of(node *yaml.Node, faults *Faults) Value {
	return (&document{faults: faults}).top(node)
}

func (v Value) child(key string, node *yaml.Node) Value {
	c := Value{doc: v.doc, node: node, key: key, line: node.Line}
	if node.Alias != nil {
		c.node = node.Alias
	}
	return c
}

// Line returns the value's line, from 1.
func (v Value) Line() int { return v.line }

// Fail records a fault of this value.
func (v Value) Fail(format string, args ...any) {
	if v.key != "" {
		format, args = "%s: "+format, append([]any{text.Clip(v.key, 80)}, args...)
	}
	v.doc.faults.Add(v.line, format, args...)
}

// IsEmpty reports whether nothing was typed for the value.
func (v Value) IsEmpty() bool { return v.node.Tag == "!!null" }

// IsList reports whether the value was typed as a list.
func (v Value) IsList() bool { return v.node.Kind == yaml.SequenceNode }

// IsQuoted reports whether the value was typed in quotes.
func (v Value) IsQuoted() bool {
	return v.node.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0
}

// Pairs yields a mapping's names as typed, with their values. It refuses a repeated name.
func (v Value) Pairs() iter.Seq2[string, Value] {
	return v.pairs(strings.TrimSpace)
}

func (v Value) pairs(spell func(string) string) iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		if v.node.Kind != yaml.MappingNode {
			if !v.IsEmpty() {
				v.Fail("expected `key: value` pairs, with a space after each colon")
			}
			return
		}
		seen := map[string]int{}
		for pair := range slices.Chunk(v.node.Content, 2) {
			name := spell(pair[0].Value)
			c := v.child(strings.TrimPrefix(v.key+"."+name, "."), pair[1])
			c.line = pair[0].Line
			if first, ok := seen[name]; ok {
				c.Fail("already set on line %d; keep one", first)
				continue
			}
			seen[name] = c.line
			if !yield(name, c) {
				return
			}
		}
	}
}

// Key returns the standard spelling of a key.
func Key(s string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(s, "-", " "))), "_")
}

// Fields yields the known keys of a mapping that have a value, and refuses the others.
func (v Value) Fields(known ...string) iter.Seq2[string, Value] {
	return func(yield func(string, Value) bool) {
		for key, c := range v.pairs(Key) {
			switch {
			case !slices.Contains(known, key):
				c.key = v.key
				c.Fail("unknown key %s; %s", Quote(key), Suggest(key, known))
			case !c.IsEmpty() && !yield(key, c):
				return
			}
		}
	}
}

// Items returns a list's values. A single value stands for a list.
func (v Value) Items() []Value {
	if v.IsEmpty() {
		return nil
	}
	if !v.IsList() {
		return []Value{v}
	}
	var items []Value
	for _, node := range v.node.Content {
		if c := v.child(v.key, node); !c.IsEmpty() {
			items = append(items, c)
		}
	}
	return items
}
