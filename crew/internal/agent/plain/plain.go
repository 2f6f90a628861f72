// Package plain is the adapter for any CLI that takes a prompt on stdin and replies on stdout.
package plain

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// Adapter is the adapter for plain input and output.
type Adapter struct{}

// Capabilities implements adapter.Adapter.
func (Adapter) Capabilities() adapter.Capabilities {
	return adapter.Capabilities{ReaderHasShell: true}
}

// CanResume implements adapter.Adapter. Such an agent has no sessions.
func (Adapter) CanResume(ledger.Session, string) bool { return false }

// NewStream implements adapter.Adapter.
func (Adapter) NewStream() adapter.Stream { return stream{} }

// Prepare implements adapter.Adapter.
func (Adapter) Prepare(c adapter.Call, p *adapter.Process) error {
	p.Env = environ.Set(p.Env, "FOREMAN_MODEL="+c.Seat.Model, "FOREMAN_EFFORT="+c.Seat.Effort)
	return nil
}

type stream struct{}

func (stream) Line(t *adapter.Tally, line []byte) {
	t.Say(ledger.Printed, string(line[:min(len(line), adapter.MaxText+1)]))
}

func (stream) ReadReply(t *adapter.Tally, stdout io.Reader) (err error) {
	t.Reply, t.Partial, err = readReply(stdout)
	return err
}

// Finish leaves the judgement to the exit code, since there is no closing event.
func (stream) Finish(t *adapter.Tally, _ adapter.Ending) { t.Succeeded = true }

// keptEnd is how much of each end of an overlong reply is kept.
const keptEnd = 32 << 10

// readReply returns a configured agent's stdout as text, since many CLIs colour it even in a pipe.
// Of one over adapter.MaxReply it keeps the ends, where an answer stands. Partial says that the rest
// had something of an answer too: a fence, or one of the words.
func readReply(stdout io.Reader) (reply string, partial bool, err error) {
	buf, err := io.ReadAll(io.LimitReader(stdout, adapter.MaxReply+1))
	if err != nil || len(buf) <= adapter.MaxReply {
		return text.Plain(string(buf)), false, err
	}
	head := string(buf[:keptEnd])
	if i := bytes.LastIndexByte(buf[:keptEnd], '\n'); i >= 0 {
		head = head[:i+1]
	}
	const overlap = 16 // longer than any word, so that none hides between two pieces
	rest, omitted := buf[len(head):], 0
	omit := func(n int) {
		partial = partial || mayAnswer(rest[:min(n+overlap, len(rest))], n)
		rest, omitted = rest[n:], omitted+n
	}
	for err == nil {
		omit(len(rest) - keptEnd)
		var n int
		n, err = io.ReadFull(stdout, buf[copy(buf, rest):])
		rest = buf[:keptEnd+n]
	}
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return "", false, err
	}
	omit(len(rest) - keptEnd)
	broken, _, _ := bytes.Cut(rest, []byte("\n")) // half a line could pass for a whole one
	omit(len(broken))
	return text.Plain(fmt.Sprintf("%s\n[%d bytes are left out here, and are in the log]%s", head, omitted, rest)), partial, nil
}

// mayAnswer reports whether a fence or an answer's word begins in the first n bytes of b.
func mayAnswer(b []byte, n int) bool {
	lower := slices.Clone(b)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A' // bytes.ToLower would shift the offsets of invalid text
		}
	}
	return slices.ContainsFunc([]string{"```", "~~~", "pass", "fail", "needs", "done", "blocked", "ship", "revise"}, func(word string) bool {
		i := bytes.Index(lower, []byte(word))
		return i >= 0 && i < n
	})
}
