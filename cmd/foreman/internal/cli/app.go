package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets/text"
)

// app is one command's streams, the flags that all commands share, and its crew.
type app struct {
	in       *bufio.Reader
	out, err io.Writer

	dir, run  string
	json, yes bool
	consent   []string

	started  bool   // the command line was understood
	banner   string // what the dashboard must say of this repository
	job      string // the one ticket that this command follows, if it is foreman do
	crew     *crew.Crew
	narrator *narrator
}

func newApp() *app {
	a := &app{in: bufio.NewReader(os.Stdin), out: os.Stdout, err: os.Stderr}
	a.narrator = newNarrator(a)
	return a
}

type action func(ctx context.Context, args []string) error

// bareCommand makes a command that needs no repository.
func (a *app) bareCommand(use, short string, args cobra.PositionalArgs, act action) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		a.started = true
		if a.dir != "" { // as with git -C, the paths in the arguments start there too
			if err := os.Chdir(a.dir); err != nil {
				return badInput("-C: %v", err)
			}
		}
		return act(cmd.Context(), args)
	}}
}

// command makes a command that has a.crew, up to date with ledger.md and with the consent that was given.
func (a *app) command(use, short string, args cobra.PositionalArgs, act action) *cobra.Command {
	return a.bareCommand(use, short, args, func(ctx context.Context, args []string) error {
		if err := a.open(ctx); err != nil {
			return err
		}
		return act(ctx, args)
	})
}

// forPeople wraps an action that shows agents' reports, which are not for foreman's own agents.
func (a *app) forPeople(act action) action {
	return func(ctx context.Context, args []string) error {
		if err := a.crew.MayReadReports(""); err != nil {
			return err
		}
		return act(ctx, args)
	}
}

func (a *app) open(ctx context.Context) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	return a.crew.Sync(ctx)
}

func (a *app) connect(ctx context.Context) (err error) {
	if err := a.enterDemo(); err != nil {
		return err
	}
	if a.crew, err = crew.Open(ctx, ".", a.run); err != nil {
		return err
	}
	return a.crew.Consent(ctx, a.consent...)
}

// printf writes a line of the result. Nothing in it can move the cursor.
func (a *app) printf(format string, args ...any) {
	fmt.Fprintln(a.out, text.Plain(fmt.Sprintf(format, args...)))
}

// sayf writes a line of progress.
func (a *app) sayf(format string, args ...any) {
	fmt.Fprintln(a.err, text.Plain(fmt.Sprintf(format, args...)))
}

func printJSON[T any](a *app, value T) error {
	enc := json.NewEncoder(a.out)
	enc.SetEscapeHTML(false)
	if isTerminal(os.Stdout) {
		enc.SetIndent("", "  ")
	}
	return enc.Encode(value)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// interactive reports whether there is someone to ask.
func interactive() bool { return isTerminal(os.Stdin) && isTerminal(os.Stderr) }

// ask returns the user's next line. The caller has checked that there is a terminal.
func (a *app) ask(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(a.err, text.Plain(prompt)+" ")
	typed := make(chan string, 1)
	go func() {
		line, err := a.in.ReadString('\n')
		if err != nil {
			close(typed)
			return
		}
		typed <- strings.TrimSpace(line)
	}()
	select {
	case line, ok := <-typed:
		if ok {
			return line, nil
		}
	case <-ctx.Done():
	}
	fmt.Fprintln(a.err)
	return "", context.Canceled
}

func (a *app) askYes(ctx context.Context, question string) (bool, error) {
	answer, err := a.ask(ctx, question+" [y/N]")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes"), err
}

// confirm returns nil if the user agrees. Without a terminal a question is a refusal, not a hang.
func (a *app) confirm(ctx context.Context, question string) error {
	if a.yes {
		return nil
	}
	if !interactive() {
		return badInput("%s There is no terminal to ask at; give --yes to approve", question)
	}
	yes, err := a.askYes(ctx, question)
	if err == nil && !yes {
		err = badInput("not approved")
	}
	return err
}

// sections writes a report as text.
func sections(w io.Writer, all ...crew.Section) {
	marks := map[crew.Tone]string{crew.Plain: "-", crew.Good: "✓", crew.Doubt: "!", crew.Bad: "✗"}
	for _, s := range all {
		if len(s.Lines) > 0 {
			fmt.Fprintf(w, "\n%s\n", s.Title)
		}
		for _, l := range s.Lines {
			fmt.Fprintf(w, "  %s %s\n", marks[l.Tone], l.Text)
			for line := range strings.Lines(l.Detail) {
				fmt.Fprintln(w, strings.TrimRight("      "+line, " \n"))
			}
		}
	}
}
