package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

const (
	maxRemarks = 4 << 10
	maxChoices = 9
)

// Remarks returns what an answer says beside its word and its block or, with no more than those, all of it.
func Remarks(a flow.Answer) string {
	return cmp.Or(prose(a), text.Clip(text.Plain(strings.TrimSpace(a.Reply)), maxRemarks))
}

func prose(a flow.Answer) string {
	s, block, _ := strings.Cut(a.Reply, "```y")
	if end := strings.LastIndex(block, "```"); end >= 0 {
		s += block[end+len("```"):]
	}
	if before, after, ok := strings.Cut(s, a.Word); ok && a.Word != "" {
		s = before[:strings.LastIndexByte(before, '\n')+1] + strings.TrimLeft(after, "*_`:.-–— ") // a label goes with the word
	}
	return text.Clip(text.Plain(strings.TrimSpace(s)), maxRemarks)
}

// items returns the entries of a list, for which a single value may stand.
func items(n *yaml.Node) []*yaml.Node {
	switch {
	case n.Kind == yaml.SequenceNode:
		return n.Content
	case n.IsZero() || n.Tag == "!!null":
		return nil
	}
	return []*yaml.Node{n}
}

// flat returns any value as one text.
func flat(n *yaml.Node) string {
	var lines verify.Lines
	_ = lines.UnmarshalYAML(n) // it takes every shape
	return strings.Join(lines, "; ")
}

// take removes the first of keys from a mapping, and returns its value, which is zero if it had none.
func take(n *yaml.Node, keys ...string) *yaml.Node {
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		if value := n.Content[i+1]; slices.Contains(keys, strings.ToLower(n.Content[i].Value)) {
			n.Content = slices.Delete(n.Content, i, i+2)
			return value
		}
	}
	return &yaml.Node{}
}

// blank reports whether text is one of the ways to write that there is nothing.
func blank(s string) bool {
	return slices.Contains([]string{"", "none", "n/a", "na", "nothing", "no", "false", "true"}, strings.ToLower(strings.Trim(s, " .-…")))
}

// Given returns the lines that say something.
func Given(lines verify.Lines) []string { return slices.DeleteFunc(lines, blank) }

// Question is one that an agent has for the user.
type Question struct {
	Text    string   `json:"text"`
	Choices []string `json:"choices,omitempty"`
}

// Questions is the questions of an agent's block: texts, or each a question with choices.
type Questions []Question

// UnmarshalYAML implements yaml.Unmarshaler.
func (qs *Questions) UnmarshalYAML(n *yaml.Node) error {
	for _, item := range items(n) {
		var q Question
		for _, choice := range items(take(item, "choices", "options")) {
			if s := text.Clip(text.Line(flat(choice)), 300); s != "" && len(q.Choices) < maxChoices && !slices.Contains(q.Choices, s) {
				q.Choices = append(q.Choices, s)
			}
		}
		if q.Text = text.Clip(text.Plain(cmp.Or(flat(take(item, "question", "text")), flat(item))), maxRemarks); !blank(q.Text) {
			*qs = append(*qs, q)
		}
	}
	return nil
}

// Asked returns the questions of a lead that needs context. Without a block of them, its prose is the question.
func Asked(a flow.Answer) Questions {
	if block, _ := verify.Block[struct{ Questions Questions }](a.Reply); len(block.Questions) > 0 {
		return block.Questions
	}
	return Questions{{Text: cmp.Or(prose(a), "The lead needs to know more. What can you add?")}}
}

// Ask puts the first few questions to the user, one at a time. Their own words are always an answer.
func (qs Questions) Ask(f *flow.Flow, key string) (said []Said, err error) {
	for i, q := range qs[:min(len(qs), MaxQuestions)] {
		answer, err := f.Ask(ledger.Question{Key: fmt.Sprintf("%s/%d", key, i+1), Text: q.Text, Choices: q.Choices, Free: true})
		if err != nil {
			return nil, err
		}
		said = append(said, Said{Question: q.Text, Text: answer})
	}
	return said, nil
}
