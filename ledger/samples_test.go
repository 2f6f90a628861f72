package ledger

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/foreman/foreman/ledger/internal/jsonl"
)

// samples holds, for each released format, stores as that release wrote them, each with the state that it held.
const samples = "../testdata/journals"

var update = flag.Bool("update", false, "remake the sample of the newest format")

// lastReleased is the newest format that users have on disk. Its samples, and all earlier ones, are never remade.
const lastReleased = 1

func TestReleasedJournalsOpenWhole(t *testing.T) {
	t.Parallel()
	if *update && jsonl.Format > lastReleased {
		remakeSample(t, fmt.Sprintf("%s/%d/story", samples, jsonl.Format))
	}
	for format := 1; format <= jsonl.Format; format++ {
		stores, _ := filepath.Glob(fmt.Sprintf("%s/%d/*", samples, format))
		if len(stores) == 0 {
			t.Errorf("format %d has no sample", format)
		}
		for _, dir := range stores {
			store := NewStore(dir)
			var got strings.Builder
			for _, entry := range must(store.Runs())(t) {
				j := store.Journal(entry.ID)
				outline(&got, must(j.Read())(t))
				keepsEveryField[runEvent](t, j.Dir())
				reasonsHaveActions(t, must(j.Read())(t))
			}
			keepsEveryField[RepoEvent](t, dir)
			if want, _ := os.ReadFile(filepath.Join(dir, "state.txt")); got.String() != string(want) {
				t.Errorf("%s now reads as:\n%s", dir, &got)
			}
		}
	}
}

func remakeSample(t *testing.T, dir string) {
	check(t, os.RemoveAll(dir))
	j := must(NewStore(dir).OpenRun("main", opening("r1", "main")))(t)
	for _, line := range everything() {
		check(t, add(j, line...))
	}
	var state strings.Builder
	outline(&state, must(j.Read())(t))
	check(t, os.WriteFile(filepath.Join(dir, "state.txt"), []byte(state.String()), 0o600))
}

// reasonsHaveActions fails if a ticket's reason has a command in its cause, where no client could offer it.
func reasonsHaveActions(t *testing.T, r *Run) {
	t.Helper()
	for _, ticket := range r.Tickets {
		if cause := ticket.Reason.Cause(); strings.Contains(cause, "foreman ") {
			t.Errorf("%s of run %s has the cause %q", ticket.ID, r.ID, cause)
		}
	}
}

// keepsEveryField fails if a journal holds a field that today's types would drop.
func keepsEveryField[E any](t *testing.T, dir string) {
	t.Helper()
	dec := json.NewDecoder(bytes.NewReader(must(os.ReadFile(filepath.Join(dir, journalName)))(t)))
	dec.DisallowUnknownFields()
	for dec.More() {
		var line struct {
			jsonl.Line[E]
			Sum string `json:"sum"`
		}
		if err := dec.Decode(&line); err != nil {
			t.Fatalf("%s, line %d: %v", dir, line.Seq, err)
		}
	}
}

func outline(b *strings.Builder, r *Run) {
	fmt.Fprintf(b, "run %s: tip %.10s, open %t, %d jobs, %d decisions, %d calls, %d tokens, $%.4f\n",
		r.ID, r.Tip, r.Open(), len(r.Jobs), len(r.Decisions), r.Usage.Calls, r.Usage.Tokens, r.Usage.USD)
	for _, t := range r.Tickets {
		fmt.Fprintf(b, "  %s %s %s revision %d, %q, %d bytes, writes %q, %d messages\n",
			t.ID, t.State, t.Level, t.Revision, t.Title, len(t.Body), []string(t.WriteSet), len(t.Messages))
		for _, a := range t.Attempts {
			fmt.Fprintf(b, "    %d %q %q %q %q counted %t, snapshot %q\n",
				a.N, a.Seat.String(), a.Status(), a.Verdict(), a.Assurance, a.Counted, a.Outcome().Snapshot)
		}
	}
	for _, f := range r.Flows {
		fmt.Fprintf(b, "  %s: %d jobs, %d questions, %d memories, ended %t\n", f.ID, len(f.Jobs), len(f.Questions), len(f.memory), f.End != nil)
	}
}
