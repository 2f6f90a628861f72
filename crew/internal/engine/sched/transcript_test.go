package sched_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
)

var update = flag.Bool("update", false, "rewrite the transcripts in testdata")

func TestMain(m *testing.M) {
	time.Local = time.UTC // reasons give resets in local time
	os.Exit(m.Run())
}

func TestTranscripts(t *testing.T) {
	for _, file := range must(filepath.Glob("testdata/*.txt")) {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) {
			t.Parallel()
			want := string(must(os.ReadFile(file)))
			got, err := transcribe(want)
			if err != nil {
				t.Fatalf("%v, after:\n%s", err, got)
			}
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o600); err != nil {
					t.Fatal(err)
				}
				return
			}
			gotLines, wantLines := strings.Split(got+"(end)", "\n"), strings.Split(want+"(end)", "\n")
			for i := range min(len(gotLines), len(wantLines)) {
				if gotLines[i] != wantLines[i] {
					t.Fatalf("%s:%d\n got: %s\nwant: %s\nif that is right, run the test with -update", file, i+1, gotLines[i], wantLines[i])
				}
			}
		})
	}
}

// transcribe runs a script's commands, and returns it with what followed each.
func transcribe(script string) (transcript string, err error) {
	var out strings.Builder
	defer func() {
		if p := recover(); p != nil {
			transcript, err = out.String(), fmt.Errorf("%v", p)
		}
	}()
	r := newRig()
	for line := range strings.Lines(script) {
		if strings.HasPrefix(line, "    ") {
			continue
		}
		out.WriteString(line)
		if strings.HasPrefix(line, "== ") {
			r = newRig()
		}
		command, ok := strings.CutPrefix(strings.TrimSpace(line), "> ")
		if !ok {
			continue
		}
		r.shown = nil
		wake := r.wake
		var said []string
		if refusal := r.exec(command); refusal != nil {
			said = append(said, "refused: "+refusal.Error())
		}
		for _, e := range r.shown {
			said = append(said, r.describe(e))
		}
		if !r.wake.IsZero() && !r.wake.Equal(wake) {
			said = append(said, "wake at "+r.wake.Format("15:04"))
		}
		if command == "status" {
			said = append(said, r.status()...)
		}
		for _, s := range slices.DeleteFunc(said, func(s string) bool { return s == "" }) {
			out.WriteString("    " + s + "\n")
		}
	}
	return out.String(), nil
}

// describe words the events that tell a transcript's story, and leaves out the bookkeeping.
func (r *rig) describe(event ledger.Event) string {
	switch e := event.(type) {
	case *ledger.JobStarted:
		return r.describeStart(r.run.Job(e.Job), e)
	case *ledger.JobStopping:
		return fmt.Sprintf("stop %s (%s)", e.Job, e.Why)
	case *ledger.JobEnded:
		if e.Again && e.Result.Fault == "" {
			return e.Job + " is red, and runs again"
		} else if e.Again {
			return fmt.Sprintf("%s is queued again (%s)", e.Job, e.Result.Fault)
		} else if j := r.run.Job(e.Job); j.Ticket == "" && e.Result.Fault != "" {
			return fmt.Sprintf("%s ends (%s)", e.Job, e.Result.Fault)
		}
	case *ledger.AttemptEnded:
		if e.Counted {
			return e.Ticket + " fails" + why(e.Reason)
		}
		return e.Ticket + " ends its attempt, uncounted" + why(e.Reason)
	case *ledger.AttemptRevived:
		return e.Ticket + " starts its checks over"
	case *ledger.AttemptJudged:
		if e.Review == nil {
			return fmt.Sprintf("%s is judged: %s", e.Ticket, e.Assurance)
		}
		return fmt.Sprintf("%s is judged: %s, %s", e.Ticket, e.Review.Verdict, e.Assurance)
	case *ledger.TicketMoved:
		if e.Release {
			return e.Ticket + " gives up its paths"
		} else if !e.To.Moving() {
			return e.Ticket + " " + string(e.To) + why(e.Reason)
		}
	case *ledger.TicketDropped:
		return e.Ticket + " has its proposal withdrawn"
	case *ledger.RunAdvanced:
		return "the tip is " + e.Tip
	case *ledger.RunHeld:
		return "hold" + why(e.Reason)
	case *ledger.RunNoted:
		if e.Alarm {
			return "alarm: " + e.Text
		}
		return "note: " + e.Text
	case *ledger.TicketOrphaned:
		return "note: " + e.String()
	case *ledger.RunClosed:
		return "the run is closed"
	}
	return ""
}

func (r *rig) describeStart(j *ledger.Job, e *ledger.JobStarted) string {
	routine := j.Kind == ledger.JobCommit || j.Kind == ledger.JobAdvance || j.Stage == ledger.StageGates
	if routine && !j.Running() {
		return ""
	}
	s := "start " + j.Name
	if !e.Seat.IsZero() {
		s += " on " + e.Seat.String()
	}
	if j.Call != nil && j.Call.Write {
		if s += " from " + j.Base; j.Commit != "" {
			s += " with " + j.Commit
		}
	}
	if j.Call != nil {
		begun := *j // as it was when its last try began
		begun.Tries = j.Tries[:len(j.Tries)-1]
		if session := sched.SessionOf(&begun); session != nil {
			s += ", resuming " + session.ID
		}
	}
	for _, p := range j.Picks {
		if len(p.Revert) > 0 {
			s += " -" + p.Ticket
		} else {
			s += " +" + p.Ticket
		}
	}
	if len(j.Gates) > 0 {
		s += " " + fmt.Sprint(j.Gates)
	}
	return s
}

func why(reason ledger.Reason) string {
	if reason.Code == "" {
		return ""
	}
	return fmt.Sprintf(" [%s] %s", reason.Code, reason.Text)
}

func (r *rig) status() (rows []string) {
	waits := sched.Waits(r.run, r.world, r.now)
	for _, t := range r.run.Tickets {
		row := t.ID + " " + string(t.State)
		if t.Proposal != nil {
			row += ", with a proposal"
		}
		rows = append(rows, row+why(waits[t.ID]))
	}
	for _, f := range r.run.Flows {
		if wait, ok := waits[sched.FlowKey(f.ID)]; ok {
			rows = append(rows, sched.FlowKey(f.ID)+why(wait))
		}
	}
	if !sched.Active(r.run, r.world, r.now) {
		r.auditRest()
		rows = append(rows, "at rest")
	}
	return rows
}
