package notify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

const (
	patience = 30 * time.Second
	maxText  = 1000
	maxMore  = 20
)

// event is the JSON on the command's stdin.
type event struct {
	Event      overview.Occasion `json:"event"`
	Repository string            `json:"repository"`
	Run        string            `json:"run"`
	ID         string            `json:"id"`
	Title      string            `json:"title"`
	Text       string            `json:"text"`
	Next       []string          `json:"next"`
	More       []event           `json:"more,omitempty"` // what came with it, and is less pressing
}

func (l letter) event(private redact.Options) event {
	clean := func(s string) string {
		s, _ = redact.Text(text.Plain(s), private)
		return text.Clip(s, maxText)
	}
	var all []event
	var others []string
	for i, n := range l.news {
		if i > 0 {
			others = append(others, strings.TrimSpace(n.ID+" "+strings.ReplaceAll(string(n.Occasion), "_", " ")))
		}
		if i > maxMore {
			continue
		}
		e := event{
			Event: n.Occasion, Repository: clean(filepath.Base(l.run.Checkout)), Run: l.run.ID,
			ID: n.ID, Title: clean(n.Title), Text: clean(n.Text), Next: []string{},
		}
		for _, a := range n.Next {
			e.Next = append(e.Next, clean(a.Command()))
		}
		all = append(all, e)
	}
	first := all[0]
	if first.More = all[1:]; len(others) > 0 {
		first.Text += "\nAlso: " + text.List(others, 6)
	}
	return first
}

func (n *Notifier) send(letters []letter) {
	for _, l := range letters {
		e := l.event(n.site.ExportRedaction())
		if command(l.run) == "" {
			if err := run(desktopCommand(n.desktop, e), "", nil, patience); err != nil {
				log.Printf("no desktop notification: %v", err) // such as over SSH, where nobody expects one
			}
			continue
		}
		var stdin bytes.Buffer
		encoder := json.NewEncoder(&stdin)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(e) // it holds only strings
		if err := run([]string{"sh", "-c", command(l.run)}, l.run.Checkout, stdin.Bytes(), patience); err != nil {
			n.report(l.run, err)
		}
	}
}

// report puts a failure among the run's warnings, unless the same is there already.
func (n *Notifier) report(run *ledger.Run, failure error) {
	cause, _ := redact.Text(failure.Error(), n.site.Redaction())
	note := "a notification was not sent, since the notify command " + cause + "; mend it, and if that changes the config, run foreman approve"
	err := n.site.Store.Journal(run.ID).Update(func(tx *ledger.Tx) error {
		if !slices.ContainsFunc(tx.Run.Decisions, func(d ledger.Decision) bool { return d.Text == note }) {
			tx.Add(&ledger.RunNoted{Text: note, Alarm: true})
		}
		return nil
	})
	if err != nil {
		log.Printf("%s: %v", note, err)
	}
}

// tail keeps the end of what is written to it.
type tail struct{ text string }

func (t *tail) Write(p []byte) (int, error) {
	t.text = text.Tail(t.text+string(p), 300)
	return len(p), nil
}

// run gives a command a while, and then kills it with all that it started.
func run(argv []string, dir string, stdin []byte, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var complaint tail
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = dir, bytes.NewReader(stdin), &complaint, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	switch err := cmd.Run(); {
	case err == nil || errors.Is(err, exec.ErrWaitDelay): // it may leave something in the background
		return nil
	case ctx.Err() != nil:
		return fmt.Errorf("was stopped after %s", limit)
	default:
		return fmt.Errorf("failed (%s)", strings.TrimSuffix(err.Error()+": "+text.Line(strings.TrimSpace(complaint.text)), ": "))
	}
}

func findDesktop() string {
	name := "notify-send"
	if runtime.GOOS == "darwin" {
		name = "osascript"
	}
	path, _ := exec.LookPath(name) // empty if there is none
	return path
}

// desktopCommand passes the words as arguments that cannot be taken for flags, a script or markup.
func desktopCommand(program string, e event) []string {
	title := "foreman in " + e.Repository + ": " + text.Line(strings.TrimSpace(e.ID+" "+e.Title))
	if filepath.Base(program) == "osascript" {
		const script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run"
		return []string{program, "-e", script, "--", title, e.Text}
	}
	markup := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`)
	return []string{program, "--app-name=foreman", "--", title, markup.Replace(e.Text)}
}
