package adapter

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Outcome is how a call ended.
type Outcome struct {
	Reply   string          // empty exactly when there is a Fault
	Partial bool            // Reply is only the ends of a huge one, and the middle may hold part of the answer
	Session *ledger.Session // whenever a usable id was seen; the caller fills Agent and Dir
	Model   string          // the model that really served, where the CLI tells
	Usage   ledger.Usage    // this call alone
	Acted   bool            // it read a file or ran a command
	Fault   ledger.Code
	Detail  string    // the fault in the CLI's own words, bounded and safe for a terminal
	Resets  time.Time // when a usage limit lifts, if known

	OnlyModel    bool   // the limit or the overload spares the agent's other models
	Family       string // with OnlyModel: except those with this in their names
	Answered     bool   // the model answered at least one request
	Unrecognised bool   // it failed before that for no known cause, which is put down to the installation
}

// Ending is what is known of a call beside its stdout.
type Ending struct {
	Exit   int
	Stderr string       // the last of it
	Prior  ledger.Usage // the conversation's total before this call
	Now    time.Time
}

// Read returns the outcome of a call that has ended, in bounded memory. Exit is
// -1 after a signal. Prior is the conversation that was resumed, if any. Now is
// when the call ended, in the zone that it ran in: a CLI may give resets in local time.
func Read(a Adapter, stdout, stderr io.Reader, exit int, prior *ledger.Session, now time.Time) Outcome {
	d := NewDecoder(a)
	t := &d.tally
	end := Ending{Exit: exit, Stderr: strings.TrimSpace(text.Plain(tail(stderr))), Now: now}
	var err error
	var tooLong bool
	if whole, ok := d.stream.(ReplyReader); ok {
		err = whole.ReadReply(t, stdout)
	} else {
		err = eachLine(stdout, func(line []byte) { d.Line(line) })
		tooLong = len(t.Reply) > MaxReply
	}
	if prior != nil && prior.ID == t.SessionID {
		end.Prior = prior.Total
	}
	d.stream.Finish(t, end)

	// The first case that holds decides. A call that ended while it was retrying failed for that reason.
	switch {
	case err != nil:
		t.Fault, t.Detail = ledger.Broken, "reading the agent's output: "+err.Error()
	case t.Fault != "" && t.Fault != ledger.Crashed:
	case t.retry.Code != "" && !t.Succeeded:
		t.Fault, t.Detail = t.retry.Code, t.retry.Text
	case t.Fault != "":
	case t.Cut && exit == 0 || tooLong:
		t.Fault, t.Detail = ledger.Malformed, fmt.Sprintf("the reply was cut, or longer than %d MiB", MaxReply>>20)
	case !t.Succeeded || exit != 0:
		t.Fault, t.Detail = ledger.Crashed, end.Describe()
	case strings.TrimSpace(t.Reply) == "":
		t.Fault, t.Detail = ledger.EmptyReply, "it finished and said nothing"
	}
	// A signal is no ending of the CLI's own, and an agent that reports no activity may have done anything.
	if t.Fault == ledger.Crashed && !t.Answered && exit >= 0 && exit <= 128 && a.Capabilities().ReportsActivity {
		t.Fault, t.Unrecognised = ledger.Misconfigured, true
	}
	return t.outcome(end)
}

func (t *Tally) outcome(end Ending) Outcome {
	out := t.Outcome
	if out.Fault != "" {
		out.Reply = ""
	}
	if out.Fault != ledger.UsageLimit {
		out.Resets = time.Time{}
	}
	if !out.Fault.Passing() {
		out.OnlyModel, out.Family = false, ""
	}
	out.Family = text.Line(text.Clip(out.Family, 200))
	out.Detail = text.Plain(text.Clip(out.Detail, 2*MaxOutput))
	out.Model = text.Line(text.Clip(out.Model, 200))
	out.Usage = ledger.Usage{Calls: 1, UnknownTokens: 1, UnknownUSD: 1}
	if t.Tokens != nil {
		out.Usage.Tokens, out.Usage.UnknownTokens = *t.Tokens, 0
		out.Usage.CachedTokens, out.Usage.OutputTokens = t.Cached, t.Output
	}
	if t.USD != nil {
		out.Usage.USD, out.Usage.UnknownUSD = *t.USD, 0
	}
	if t.SessionID != "" && len(t.SessionID) <= 200 && out.Fault != ledger.SessionLost {
		out.Session = &ledger.Session{ID: t.SessionID, Total: cmp.Or(t.Total, end.Prior)}
	}
	return out
}

// Describe says how the process ended, with the last of its stderr.
func (e Ending) Describe() string {
	how := fmt.Sprintf("exit %d", e.Exit)
	switch {
	case e.Exit < 0:
		how = "killed by a signal"
	case e.Exit == 0:
		how = "it ended with no result"
	}
	if e.Stderr == "" {
		return how
	}
	return how + ": " + e.Stderr
}

// Increase returns how far a running total has grown. One that fell was restarted.
func Increase[N int64 | float64](total, prior N) *N {
	if total >= prior {
		total -= prior
	}
	return &total
}

// eachLine calls do with the first MaxLine bytes of every line.
func eachLine(r io.Reader, do func(line []byte)) error {
	in := bufio.NewReaderSize(r, 64<<10)
	var line []byte
	for {
		part, err := in.ReadSlice('\n')
		line = append(line, part[:min(len(part), MaxLine-len(line))]...)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		do(line)
		line = line[:0]
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// tail returns the end of r, as far as it can be read.
func tail(r io.Reader) string {
	var end lastBytes
	if r != nil {
		_, _ = io.Copy(&end, r)
	}
	return text.Tail(string(end), MaxOutput)
}

// lastBytes keeps the end of what is written to it.
type lastBytes []byte

func (b *lastBytes) Write(p []byte) (int, error) {
	const keep = 2 * MaxOutput
	*b = append(*b, p[max(0, len(p)-keep):]...)
	*b = (*b)[max(0, len(*b)-keep):]
	return len(p), nil
}
