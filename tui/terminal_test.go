package tui

import (
	"io"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
	"github.com/creack/pty"
	"golang.org/x/term"
)

const consoleColumns, consoleRows = 120, 35

// patience is how long a test waits for something on a heavily loaded machine.
const patience = 2 * time.Minute

func eventually(ok func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if ok() {
			return true
		}
	}
	return false
}

// console is a program in a pty that never answers a question.
type console struct {
	t      *testing.T
	cmd    *exec.Cmd
	pty    *os.File
	before *term.State
	exited chan error

	mu  sync.Mutex
	raw []byte

	terminal *vt.Emulator
	replayed int // how much of raw the terminal has been given
}

func startConsole(t *testing.T, cmd *exec.Cmd) *console {
	t.Helper()
	c := &console{t: t, cmd: cmd, terminal: vt.NewEmulator(consoleColumns, consoleRows), exited: make(chan error, 1)}
	var err error
	if c.pty, err = pty.StartWithSize(cmd, &pty.Winsize{Cols: consoleColumns, Rows: consoleRows}); err != nil {
		t.Fatal(err)
	}
	fresh, tty, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	c.before, _ = term.GetState(int(fresh.Fd()))
	_, _ = fresh.Close(), tty.Close()
	go func() { c.exited <- cmd.Wait() }()
	go func() {
		for buf, err := make([]byte, 64<<10), error(nil); err == nil; {
			var n int
			n, err = c.pty.Read(buf)
			c.mu.Lock()
			c.raw = append(c.raw, buf[:n]...)
			c.mu.Unlock()
		}
	}()
	_ = c.terminal.InputPipe().(io.Closer).Close() // or it would wait for someone to read its answers
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), c.pty.Close() })
	return c
}

func (c *console) output() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.raw)
}

// screen returns the screen at the end of the last whole frame or, while a shell has the terminal, the last whole line.
func (c *console) screen() string {
	out, end := c.output(), ansi.CursorPosition(0, consoleRows)
	switch {
	case !strings.Contains(out, ansi.SetModeAltScreenSaveCursor):
		end = "" // a command that asks a question leaves its last line open
	case strings.LastIndex(out, ansi.ResetModeAltScreenSaveCursor) > strings.LastIndex(out, ansi.SetModeAltScreenSaveCursor):
		end = "\n"
	}
	if last := strings.LastIndex(out, end); c.replayed < last {
		_, _ = c.terminal.WriteString(out[c.replayed:last])
		c.replayed = last
	}
	return c.terminal.String()
}

// see waits until all the words are on screen at once, and none that opens with "no:". They must
// describe a screen that stays until the test acts again, since a frame may be skipped or missed.
func (c *console) see(words ...string) {
	c.t.Helper()
	came := false // the first words may be a notice, which leaves by itself
	c.await(strings.Join(words, " and "), func() bool {
		screen := c.screen()
		for i, w := range words {
			w, gone := strings.CutPrefix(w, "no:")
			there := strings.Contains(screen, w)
			if i == 0 && !gone {
				came = came || there
				there = came
			}
			if there == gone {
				return false
			}
		}
		return true
	})
}

func (c *console) await(what string, ok func() bool) {
	c.t.Helper()
	if !eventually(ok) {
		c.t.Fatalf("waited in vain for %s on:\n%s", what, c.screen())
	}
}

func (c *console) sent(sequence string) {
	c.t.Helper()
	c.await(sequence[1:], func() bool { return strings.Contains(c.output(), sequence) })
}

// press sends keys, and waits for words. After a request those include its notice, so that no later key races with it.
func (c *console) press(keys string, words ...string) {
	c.t.Helper()
	if _, err := c.pty.WriteString(keys); err != nil {
		c.t.Fatal(err)
	}
	c.see(words...)
}

// quit leaves a dashboard that shows no work going on.
func (c *console) quit() {
	c.t.Helper()
	c.press("q")
	c.ended()
}

// ended waits for the program to end well, with the terminal as it was.
func (c *console) ended() {
	c.t.Helper()
	select {
	case err := <-c.exited:
		if err != nil {
			c.t.Fatalf("%v:\n%s", err, c.screen())
		}
	case <-time.After(patience):
		c.t.Fatalf("it did not end:\n%s", c.screen())
	}
	c.sent(popTitle)
	for undo, do := range map[string]string{
		ansi.ResetModeAltScreenSaveCursor: ansi.SetModeAltScreenSaveCursor, ansi.ShowCursor: ansi.HideCursor,
		ansi.ResetModeFocusEvent: ansi.SetModeFocusEvent, ansi.ResetModeMouseButtonEvent: ansi.SetModeMouseButtonEvent, ansi.ResetModeBracketedPaste: ansi.SetModeBracketedPaste,
	} {
		if out := c.output(); strings.LastIndex(out, undo) < strings.LastIndex(out, do) {
			c.t.Errorf("%q was not undone", do)
		}
	}
	if after, err := term.GetState(int(c.pty.Fd())); err == nil && !reflect.DeepEqual(after, c.before) {
		c.t.Errorf("the terminal's modes were %+v, and are %+v", c.before, after)
	}
}
