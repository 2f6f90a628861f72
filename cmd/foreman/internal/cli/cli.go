// Package cli is foreman's command line. A command parses its arguments, makes
// requests of a crew, and prints: results to stdout, progress and errors to stderr.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/foreman/foreman/cmd/foreman/internal/demo"
	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/tickets/text"
)

// The exit codes.
const (
	exitDone    = 0
	exitFailed  = 1 // foreman or a tool failed
	exitInput   = 2 // bad input, or an approval is missing
	exitStopped = 3 // the work stopped short
)

// exitError ends a command with a code. With no text, all has been said already.
type exitError struct {
	code int
	text string
}

func (e *exitError) Error() string { return e.text }

func badInput(format string, args ...any) error {
	return &exitError{exitInput, fmt.Sprintf(format, args...)}
}

func stoppedShort(format string, args ...any) error {
	return &exitError{exitStopped, fmt.Sprintf(format, args...)}
}

func exitCode(err error) int {
	if e, ok := errors.AsType[*exitError](err); ok {
		return e.code
	}
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, crew.ErrInput):
		return exitInput
	case errors.Is(err, crew.ErrRefused), errors.Is(err, context.Canceled):
		return exitStopped
	}
	return exitFailed
}

// Main runs a command line and returns its exit code.
func Main(args []string) int {
	if len(args) > 0 && args[0] == demo.Word {
		return demo.Agent(args[1:])
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	// A command begins by reading the journal, nearly all of which stays live, so collecting early only costs time.
	debug.SetGCPercent(400)
	a := newApp()
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !a.started { // cobra itself turned the line down
		err = badInput("%v\nSee %s --help", err, cmd.CommandPath())
	}
	if e, ok := errors.AsType[*os.PathError](err); ok && e.Path == os.Stdout.Name() && errors.Is(e, syscall.EPIPE) {
		return 128 + int(syscall.SIGPIPE) // the reader has had enough, as head has: end as any program does then
	}
	if errors.Is(err, context.Canceled) {
		err = stoppedShort("interrupted")
	}
	if err != nil && err.Error() != "" {
		fmt.Fprintln(a.err, "foreman:", text.Plain(err.Error()))
	}
	if cmd != root {
		a.remindOfRun()
	}
	return exitCode(err)
}

// remindOfRun is for a command that named an open run, while the commands that it has suggested would mean another.
func (a *app) remindOfRun() {
	if a.run == "" || a.crew == nil || a.json {
		return
	}
	if v, err := a.crew.On("").View(); err == nil && slices.Contains(v.Beside, a.run) {
		a.sayf("Give --run %s to each command for this run; without it, they mean run %s.", a.run, v.Run.ID)
	}
}

// Root returns the tree of commands, from which the reference and the man page are made.
func Root() *cobra.Command { return newApp().root() }

func (a *app) root() *cobra.Command {
	root := a.bareCommand("foreman", "Run a crew of coding agents, and land only the work that was checked", cobra.NoArgs, a.dashboard)
	root.Long = `foreman splits a goal into tickets, runs Claude Code and Codex workers in git worktrees,
trusts none of their reports, and lets only checked work reach your branch.

With no command it opens the dashboard, or with no terminal prints the status.
Outside a repository it shows the open runs of all your repositories.
New here? Try "foreman demo".

Exit codes: 0 done; 1 foreman or a tool failed; 2 bad input, or an approval is missing;
3 the work stopped short.`
	root.Version, root.SilenceErrors, root.SilenceUsage, root.DisableAutoGenTag = version(), true, true, true
	root.Args = nil // so that cobra suggests the command that was meant
	root.SetOut(a.out)
	root.SetErr(a.err)
	flags := root.PersistentFlags()
	flags.StringVarP(&a.dir, "directory", "C", "", "work as if started in `DIR`")
	flags.StringVar(&a.run, "run", "", "mean the run `ID` rather than the current branch's")
	flags.BoolVar(&a.json, "json", false, "print the result as JSON")
	flags.BoolVarP(&a.yes, "yes", "y", false, "approve without asking; this is never consent")
	flags.StringSliceVar(&a.consent, "consent", nil, "let this repository use `AGENT` (codex, gemini, opencode, qwen), which bills another account")
	for _, g := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Start:", []*cobra.Command{a.demoCommand(), a.doCommand(), a.planCommand(), a.specCommand(), a.addCommand(), a.approveCommand(), a.runCommand()}},
		{"Look:", []*cobra.Command{a.statusCommand(), a.runsCommand(), a.showCommand(), a.diffCommand(), a.logsCommand(), a.statsCommand(), a.tryCommand()}},
		{"Steer:", append(a.steerCommands(), a.editCommand(), a.takeoverCommand(), a.answerCommand())},
		{"Finish:", []*cobra.Command{a.syncCommand(), a.landCommand(), a.undoCommand(), a.prCommand(), a.closeCommand(), a.cleanCommand()}},
		{"Second readers:", []*cobra.Command{a.reviewCommand(), a.loopCommand(), a.auditCommand()}},
		{"Set up:", []*cobra.Command{a.initCommand(), a.doctorCommand(), a.roleCommand(), a.mcpCommand(), a.versionCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: g.title, Title: g.title})
		for _, c := range g.commands {
			c.GroupID = g.title
			root.AddCommand(c)
			a.complete(c)
		}
	}
	root.SetHelpCommandGroupID("Set up:")
	root.SetCompletionCommandGroupID("Set up:")
	return root
}

// release is set when a release is built.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && release == "" {
		return info.Main.Version
	}
	return release
}

func (a *app) versionCommand() *cobra.Command {
	return a.bareCommand("version", "Print foreman's version", cobra.NoArgs, func(context.Context, []string) error {
		if a.json {
			return printJSON(a, struct {
				Schema  int    `json:"schema"`
				Version string `json:"version"`
			}{1, version()})
		}
		a.printf("foreman %s", version())
		return nil
	})
}
