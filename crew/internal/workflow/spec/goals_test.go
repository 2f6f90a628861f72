package spec

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestReadGoals(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"":                                      "",
		"# Goals\n\n---\n":                      "",
		"-\u00a0Book\n\x1b[1m- Cancel\x1b[0m\n": "Book|Cancel",
		"Goals\n=====\nBook\n\nNon-goals\n---\nPay\n":                  "Book",
		"**Goals**\nBook\n\n**Out of scope**\n- Pay\n":                 "Book",
		"# Notes app\n- Write\n## Other notes\n- Soon\n":               "Write",
		"## Goal 1: Book\n- by day\n## Goal 2: Cancel\nEarly.\n":       "Book|Cancel",
		"---\ntitle: x\n---\nBook\n<!-- - Pay -->\n```\n- code\n```\n": "Book",
		"- Book a\nroom\n- Cancel\n\nThat is all.\n":                   "Book a room|Cancel",
		"Book\n\n  Cancel  \n":                                         "Book|Cancel",
		"Some words.\n1. Book\n2) Cancel\n":                            "Book|Cancel",
		"Goals:\n* [ ] Book a\n  room\n  - or a desk\n* Cancel\n":      "Book a room - or a desk|Cancel",
		"- Goal 1: Book\n- **G2:** Cancel\n- G3 is a name\n":           "Book|Cancel|G3 is a name",
		"- Book\n## Existing code\n- a.go\n## More goals\n- Cancel":    "Book|Cancel",
		"## Goals for existing users\n- Book\n**Non-goals:**\n- Pay":   "Book",
	} {
		var got []string
		for _, g := range readGoals(file).List {
			got = append(got, g.Text)
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}

func TestDefaultPath(t *testing.T) {
	t.Parallel()
	for topic, want := range map[string]string{
		"../Café: *rooms* & desks":    "café-rooms-desks-",
		"?!":                          "",
		strings.Repeat("long ", 40):   strings.Repeat("long-", 9),
		"x" + strings.Repeat("é", 99): "x" + strings.Repeat("é", 23) + "-",
	} {
		if got := defaultPath(topic, time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC)); got != "docs/specs/2026-01-05-"+want+"design.md" {
			t.Errorf("%q: got %s", topic, got)
		}
	}
}

func TestExpertsAreChosenByWholeWords(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		experts              Experts
		about, more, dropped string
	}{
		{about: "The author said to build a rapid email guide"},
		{about: "An AI-made UI.", more: "ui ai"},
		{about: "auth/login over the API", more: "security backend"},
		{about: "login; api, api; screen; LLM, llm", more: "security backend ai", dropped: "ui"},
		{experts: Experts{Reason: "public"}, about: "login api screen llm", more: "security backend ui ai"},
		{experts: Experts{Named: []string{"ui", "test"}}, about: "login", more: "ui"},
	} {
		chosen, dropped := c.experts.choose(c.about)
		if !slices.Equal(chosen, strings.Fields("architecture test "+c.more)) || strings.Join(dropped, " ") != c.dropped {
			t.Errorf("%q: chose %v and dropped %v", c.about, chosen, dropped)
		}
	}
	for _, names := range [][]string{{"none", "ui"}, {"legal"}, {"security", "backend", "UI", "ai"}} {
		if _, err := parseExperts(names, " "); err == nil {
			t.Errorf("%v was taken", names)
		}
	}
}
