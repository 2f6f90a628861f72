package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/foreman/foreman/ledger"
)

func transcript(f Protocol, lines ...[]byte) (all []string) {
	d := NewDecoder(f)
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

func TestDecoder(t *testing.T) {
	all := captures(t)
	for name, want := range map[string][]string{
		"claude/success_tools": {
			"thought Plan first.", "said Running tests.", "running sh test.sh", "ran sh test.sh > tests ok (0)",
			"edited /repo/new.txt", "edited /repo/a.txt", "looked /repo/a.txt", "edited /repo/a.txt",
			`running sh -c "echo boom; exit 3"`, `ran sh -c "echo boom; exit 3" > boom (3)`, "said All done.",
		},
		"codex/success_command_and_edit": {
			"said Looking.", "running cat a.txt", "ran cat a.txt > hello (0)", "running echo oops >&2; exit 3",
			"ran echo oops >&2; exit 3 > oops (3)", "edited /repo/a.txt", "edited /repo/b.txt", "said Done.",
		},
		"gemini/approval_yolo": {
			"edited /repo/new.txt", "running make test", "ran make test > tests ok", "warned Path not in workspace", "said Finished.",
		},
	} {
		lines := slices.Collect(bytes.Lines(all[name].stdout))
		if got := transcript(all[name].format, lines...); !slices.EqualFunc(got, want, strings.HasPrefix) {
			t.Errorf("%s:\n%s", name, strings.Join(got, "\n"))
		}
		// From the middle, even of a line, it shows less and invents nothing.
		for i := range len(lines) - 2 {
			got := transcript(all[name].format, slices.Concat([][]byte{lines[i][7:]}, lines[i+1:])...)
			if len(got) > len(want) || got[len(got)-1] != want[len(want)-1] {
				t.Errorf("%s from line %d: %q", name, i, got)
			}
		}
	}
}

func TestActivitiesAreBoundedText(t *testing.T) {
	long := strings.Repeat("é", maxText)
	for format, line := range map[Protocol]string{
		Plain: "\x1b[2Ja" + long,
		Codex: `{"type":"item.completed","item":{"type":"agent_message","text":"\u001b[2Ja` + long + `"}}`,
	} {
		got := NewDecoder(format).Line([]byte(line))
		if len(got) != 1 || !strings.HasPrefix(got[0].Text, "aé") || !strings.HasSuffix(got[0].Text, "é…") || len(got[0].Text) > maxText {
			t.Errorf("%s: %.40v", format, got)
		}
	}
}

func TestMendAnyCut(t *testing.T) {
	line := []byte(`{"a":"x\\\",}{","b":[1,{"c":null,"d":[]},"]"],"e":{"f":true},"g":12}`)
	for n := 1; n <= len(line); n++ {
		if mended := mend(line[:n]); !json.Valid(mended) {
			t.Errorf("%s gave %s", line[:n], mended)
		}
	}
}

func TestWatchBusy(t *testing.T) {
	all := captures(t)
	for name, want := range map[string]string{
		"claude/success_tools":           "....b.........b...",
		"claude/sigterm_during_bash":     ".b.",
		"codex/success_command_and_edit": "...b.b.....",
		"gemini/approval_yolo":           "....b.....",
	} {
		// The cut falls inside most lines, as the supervisor's falls inside long ones.
		for _, cut := range []int{maxLine, 330} {
			w, got := NewWatch(all[name].format), ""
			for line := range bytes.Lines(all[name].stdout) {
				busy, _ := w.Line(line[:min(cut, len(line))])
				got += map[bool]string{false: ".", true: "b"}[busy]
			}
			if got != want {
				t.Errorf("%s cut at %d: %s, want %s", name, cut, got, want)
			}
		}
	}
}

func TestWatchAbortsOnlyABadLogin(t *testing.T) {
	retried := []string{"claude/error_401", "codex/error_401", "codex/error_401_not_logged_in"}
	const interrupted = `{"type":"result","subtype":"error_during_execution","is_error":true}`
	for name, c := range captures(t) {
		w, seen, abort := NewWatch(c.format), []byte{}, false
		for line := range bytes.Lines(c.stdout) {
			seen = append(seen, line...)
			if _, abort = w.Line(line); abort {
				break
			}
		}
		if abort != slices.Contains(retried, name) || abort && len(seen) > len(c.stdout)*3/4 {
			t.Errorf("%s: abort %t after %d of %d bytes", name, abort, len(seen), len(c.stdout))
		}
		if !abort {
			continue
		}
		for exit, last := range map[int]string{-1: "", 143: "", 0: interrupted} {
			if c.stdout, c.exit = slices.Concat(seen, []byte(last)), exit; c.read(nil).Fault != ledger.NoLogin {
				t.Errorf("%s stopped with exit %d: %+v", name, exit, c.read(nil))
			}
		}
	}
}

func BenchmarkWatch(b *testing.B) {
	stream := captures(b)["claude/success_tools"].stdout
	b.SetBytes(int64(len(stream)))
	for b.Loop() {
		w := NewWatch(Claude)
		for line := range bytes.Lines(stream) {
			w.Line(line)
		}
	}
}

// A step with no watcher cannot stall, and a configured agent may be silent until its reply.
func TestOutputWithNoEventsIsNotWatched(t *testing.T) {
	if NewWatch(Plain) != nil || NewWatch("") != nil {
		t.Error("plain output has a watcher")
	}
}
