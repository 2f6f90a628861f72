// Package adaptertest holds the checks that each adapter must pass on its captured streams.
package adaptertest

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
)

// Now is when the captured calls ended.
var Now = time.Date(2026, 12, 25, 11, 35, 0, 0, time.UTC)

// Capture is the output of a real CLI, talking to a scripted model.
type Capture struct {
	Adapter        adapter.Adapter
	Stdout, Stderr []byte
	Exit           int
}

// Read returns the capture's outcome. Prior is the session that it resumed, if any.
func (c Capture) Read(prior *ledger.Session) adapter.Outcome {
	return adapter.Read(c.Adapter, bytes.NewReader(c.Stdout), bytes.NewReader(c.Stderr), c.Exit, prior, Now)
}

// Captures holds captures by name.
type Captures map[string]Capture

// Load reads testdata/NAME.jsonl and NAME.stderr for each line "NAME EXIT" of testdata/exits.txt.
func Load(t testing.TB, a adapter.Adapter) Captures {
	index, err := os.ReadFile("testdata/exits.txt")
	if err != nil {
		t.Fatal(err)
	}
	all := Captures{}
	for line := range strings.Lines(string(index)) {
		name, exit, _ := strings.Cut(strings.TrimSpace(line), " ")
		c := Capture{Adapter: a}
		c.Stdout, _ = os.ReadFile("testdata/" + name + ".jsonl")
		c.Stderr, _ = os.ReadFile("testdata/" + name + ".stderr")
		if c.Exit, err = strconv.Atoi(exit); err != nil || c.Stdout == nil && c.Stderr == nil {
			t.Fatalf("bad capture %q", line)
		}
		all[name] = c
	}
	return all
}

// CheckFaults takes the names of the captures that are no answer. Every other one must be one.
func (all Captures) CheckFaults(t *testing.T, faults map[ledger.Code]string) {
	want := map[string]ledger.Code{}
	for code, names := range faults {
		for name := range strings.FieldsSeq(names) {
			if want[name] = code; all[name].Adapter == nil {
				t.Errorf("no capture %s", name)
			}
		}
	}
	for name, c := range all {
		out := c.Read(nil)
		if out.Fault != want[name] || (out.Reply == "") != (out.Fault != "") || (out.Detail == "") != (out.Fault == "") {
			t.Errorf("%s: fault %q (%s) and reply %q, want fault %q", name, out.Fault, out.Detail, out.Reply, want[name])
		}
		named := bytes.Contains(c.Stdout, []byte(`"session_id"`)) || bytes.Contains(c.Stdout, []byte(`"thread_id"`))
		if (out.Session != nil) != (named && out.Fault != ledger.SessionLost) || out.Usage.Calls != 1 {
			t.Errorf("%s: session %+v, usage %+v", name, out.Session, out.Usage)
		}
	}
}

// Answer is what a capture must be read as.
type Answer struct {
	Reply, Model string
	Tokens       int64   // -1 for unknown
	USD          float64 // likewise
	Acted        bool
}

// CheckAnswers compares captures with what they must be read as.
func (all Captures) CheckAnswers(t *testing.T, answers map[string]Answer) {
	for name, want := range answers {
		out := all[name].Read(nil)
		tokens, usd := out.Usage.Tokens-int64(out.Usage.UnknownTokens), out.Usage.USD-float64(out.Usage.UnknownUSD)
		if out.Reply != want.Reply || out.Model != want.Model || tokens != want.Tokens || math.Abs(usd-want.USD) > 1e-9 || out.Acted != want.Acted {
			t.Errorf("%s: got %+v, want %+v", name, out, want)
		}
	}
}

// CheckReset checks when a limit lifts, in UTC, for a call that ran in zone.
func (all Captures) CheckReset(t *testing.T, name string, zone *time.Location, want string) {
	c := all[name]
	out := adapter.Read(c.Adapter, bytes.NewReader(c.Stdout), nil, c.Exit, nil, Now.In(zone))
	if got := out.Resets.UTC().Format(time.DateTime); got != want {
		t.Errorf("%s: resets %s, want %s", name, got, want)
	}
}

// CheckCuts checks that a stream which is cut before its end is no answer, nor a whole one after exit 1.
func (all Captures) CheckCuts(t *testing.T, name string) {
	c := all[name]
	whole := bytes.TrimSpace(c.Stdout)
	for n := len(whole) - 1; n >= 0; n -= 1 + (len(whole)-n)/50 {
		if c.Stdout = whole[:n]; c.Read(nil).Fault == "" {
			t.Fatalf("%s cut at byte %d of %d is an answer", name, n, len(whole))
		}
	}
	if c.Stdout, c.Exit = whole, 1; c.Read(nil).Fault != ledger.Crashed {
		t.Errorf("%s with exit 1 is not lost", name)
	}
}

// CheckActivities compares the start of each activity that a capture shows.
func (all Captures) CheckActivities(t *testing.T, name string, want ...string) {
	lines := slices.Collect(bytes.Lines(all[name].Stdout))
	if got := transcript(all[name].Adapter, lines...); !slices.EqualFunc(got, want, strings.HasPrefix) {
		t.Errorf("%s:\n%s", name, strings.Join(got, "\n"))
	}
	// From the middle, even of a line, it shows less and invents nothing.
	for i := range len(lines) - 2 {
		got := transcript(all[name].Adapter, slices.Concat([][]byte{lines[i][7:]}, lines[i+1:])...)
		if len(got) > len(want) || got[len(got)-1] != want[len(want)-1] {
			t.Errorf("%s from line %d: %q", name, i, got)
		}
	}
}

func transcript(a adapter.Adapter, lines ...[]byte) (all []string) {
	d := adapter.NewDecoder(a)
	for _, line := range lines {
		for _, a := range d.Line(line) {
			s := fmt.Sprintf("%s %s", a.Kind, a.Text)
			if a.Output != "" {
				s += " > " + strings.TrimSpace(a.Output)
			}
			if a.Exit != nil {
				s += fmt.Sprintf(" (%d)", *a.Exit)
			}
			all = append(all, s)
		}
	}
	return all
}

// CheckBusy takes one letter for each line: b if a command is running after it, else a dot.
func (all Captures) CheckBusy(t *testing.T, name, want string) {
	// The cut falls inside most lines, as the supervisor's falls inside long ones.
	for _, cut := range []int{adapter.MaxLine, 330} {
		w, got := adapter.NewWatch(all[name].Adapter), ""
		for line := range bytes.Lines(all[name].Stdout) {
			busy, _ := w.Line(line[:min(cut, len(line))])
			got += map[bool]string{false: ".", true: "b"}[busy]
		}
		if got != want {
			t.Errorf("%s cut at %d: %s, want %s", name, cut, got, want)
		}
	}
}

// CheckAborts checks that the watch stops only the named captures, which retry a bad login.
// Interrupted is a line that a CLI may print as it is stopped, and then exit 0.
func (all Captures) CheckAborts(t *testing.T, interrupted string, retried ...string) {
	for name, c := range all {
		w, seen, abort := adapter.NewWatch(c.Adapter), []byte{}, false
		for line := range bytes.Lines(c.Stdout) {
			seen = append(seen, line...)
			if _, abort = w.Line(line); abort {
				break
			}
		}
		if abort != slices.Contains(retried, name) || abort && len(seen) > len(c.Stdout)*3/4 {
			t.Errorf("%s: abort %t after %d of %d bytes", name, abort, len(seen), len(c.Stdout))
		}
		if !abort {
			continue
		}
		for exit, last := range map[int]string{-1: "", 143: "", 0: interrupted} {
			if c.Stdout, c.Exit = slices.Concat(seen, []byte(last)), exit; c.Read(nil).Fault != ledger.NoLogin {
				t.Errorf("%s stopped with exit %d: %+v", name, exit, c.Read(nil))
			}
		}
	}
}
