package pane

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/feed"
	"github.com/foreman/foreman/tui/internal/theme"
)

func TestAnAnswersDataIsLaidOut(t *testing.T) {
	t.Parallel()
	const reply = "DONE\n```yaml\ntickets:\n- id: T1\n  after: []\n  write_set: [a.go, b.go]\n  task: |\n    Run it:\n    ```\n    make\n    ```\n" +
		"- {id: T2, after: [T1], task: \"\\e[2JTwo\"}\n```\nThat is all."
	const laidOut = `DONE
   tickets
   · id         T1
     write set  · a.go
                · b.go
     task       Run it:
                ` + "```\n                make\n                ```" + `

   · id     T2
     after  T1
     task   Two
   That is all.`
	var printed []ledger.Activity
	for line := range strings.SplitSeq(reply, "\n") {
		printed = append(printed, ledger.Activity{Kind: ledger.Printed, Text: line})
	}
	said := func(s string) []ledger.Activity { return []ledger.Activity{{Kind: ledger.Said, Text: s}} }
	for name, c := range map[string]struct {
		purpose ledger.Purpose
		items   []ledger.Activity
		want    string
	}{
		"a message":        {"", said(reply), laidOut},
		"one that was cut": {"", said(reply[:30] + "…"), laidOut},
		"plain output":     {"", printed, laidOut},
		"faulty yaml":      {"", said("```yaml\nkey_1: [\n```"), "```yaml\n   key_1: [\n   ```"},
		"a worker's quote": {ledger.ForWork, said("```yaml\nkey_1: x\n```"), "```yaml\n   key_1: x\n   ```"},
	} {
		job := &ledger.Job{JobSpec: &ledger.JobSpec{Purpose: c.purpose, Call: &ledger.Call{}}, Result: &ledger.Result{Reply: reply}}
		a := &Activity{Paper: Paper{theme.New(theme.Mono, true), 60}, Row: board.Row{Baseline: job}}
		got := strings.Join(a.Add([]feed.Chunk{{Job: job, New: c.items}}).Lines, "\n")
		if !strings.HasSuffix(ansi.Strip(got), c.want) || strings.Contains(got, "\x1b[2J") {
			t.Errorf("%s:\n%s", name, got)
		}
	}
}

func TestALiveStepComesLast(t *testing.T) {
	t.Parallel()
	began := time.Unix(1, 0)
	job := &ledger.Job{JobSpec: &ledger.JobSpec{Kind: ledger.JobGates}, Tries: []ledger.Try{{Started: began}}}
	a := &Activity{Paper: Paper{theme.New(theme.Mono, true), 60}, Row: board.Row{Baseline: job}}
	lines := a.Add([]feed.Chunk{
		{Job: job, Step: crew.Step{Name: "slow", Started: began}},
		{Job: job, Step: crew.Step{Name: "quick", Started: began.Add(1), Ended: began.Add(2)}},
	}).Lines
	if !strings.Contains(lines[len(lines)-1], "live") {
		t.Errorf("got %q", lines)
	}
}

func TestAnEndlessStreamKeepsItsEndAndSaysSo(t *testing.T) {
	t.Parallel()
	job := &ledger.Job{JobSpec: &ledger.JobSpec{Kind: ledger.JobGates}}
	a := &Activity{Paper: Paper{theme.New(theme.Mono, true), 100}, Row: board.Row{Item: overview.Item{ID: "base"}, Baseline: job}}
	chunk := feed.Chunk{Job: job, Step: crew.Step{Name: "gate-1"}}
	for i := range 5 * maxStepLines {
		chunk.New = append(chunk.New, ledger.Activity{Kind: ledger.Printed, Text: fmt.Sprint("line ", i)})
	}
	page := a.Add([]feed.Chunk{chunk})
	const above = 2 // the heading and the note
	if n := len(page.Lines) - above; n > maxStepLines*5/4 || n+page.Dropped != len(chunk.New) {
		t.Errorf("it holds %d lines, and dropped %d of %d", n, page.Dropped, len(chunk.New))
	}
	if !strings.Contains(page.Lines[1], "foreman logs baseline") || !strings.HasSuffix(page.Lines[len(page.Lines)-1], "line 19999") {
		t.Errorf("it runs from %q to %q", page.Lines[1], page.Lines[len(page.Lines)-1])
	}
}
