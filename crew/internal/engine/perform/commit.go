package perform

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// commit checks a snapshot's scope, commits it as the user would, and checks again what the hooks made of it.
func (t *try) commit() error {
	if unsaved := t.attempt().Outcome().Unsaved; len(unsaved) > 0 {
		t.res.Paths = unsaved
		return faultf(ledger.HookRejected, "it has edits inside a submodule, which no commit of this repository can hold: %s", strings.Join(unsaved, ", "))
	}
	if err := t.inspect(t.Commit); err != nil {
		return err
	}
	hooks, err := t.Repo.In(t.run.Checkout).Hooks(t.ctx)
	if err != nil {
		return err
	}
	if hooks.Sum != t.terms.Hooks {
		return faultf(ledger.HooksChanged, "the repository's commit hooks are not those that you approved, and an agent may have changed them")
	}
	tree, err := t.Repo.Tree(t.ctx, t.Commit)
	if err != nil {
		return err
	}
	message := commitMessage(t.ticket(), t.Redaction())
	var commit string
	// Tracked hooks run from the ticket's own tree, whatever the user's checkout holds just now.
	if len(hooks.Names) == 0 && !hooks.InTree {
		commit, err = t.Repo.CommitTree(t.ctx, tree, []string{t.Base}, message, true)
	} else if commit, err = t.commitWithHooks(hooks, tree, message); err == nil {
		err = t.inspect(commit)
	}
	if err != nil {
		return err
	}
	t.res.Commit = commit
	return t.keep(commit)
}

// inspect checks that a commit stays within the ticket's write set, and flags what could cheat a check.
func (t *try) inspect(commit string) error {
	changes, err := t.Repo.Changes(t.ctx, t.Base, commit)
	if err != nil {
		return err
	}
	t.res.Changes = listed(changes)
	if len(changes) == 0 {
		return faultf(ledger.EmptyDiff, "it changed nothing, and an empty diff is no delivery")
	}
	if outside := verify.Outside(t.ticket().WriteSet, changes); len(outside) > 0 {
		t.notePaths(outside)
		return faultf(ledger.OutOfScope, "it changed %s outside the write set", text.Count(len(outside), "path"))
	}
	if err := t.flag(commit); err != nil {
		return err
	}
	if t.config.ComparesTests() {
		edits, err := t.editedTests(commit)
		if err != nil {
			return err
		}
		t.res.OldTests = listed(edits.Changed)
	}
	if !t.config.RedProof {
		t.res.Inline = nil
	}
	// Conflict markers fail the attempt only in a file that foreman handed over with conflicts. Elsewhere they are just flagged.
	for _, flag := range t.res.Flags {
		if flag.Kind == verify.ConflictMarker && slices.ContainsFunc(t.ticket().Attempts, func(a *ledger.Attempt) bool {
			return slices.Contains(a.Outcome().Conflicts, flag.Path)
		}) {
			t.res.Paths = append(t.res.Paths, flag.Path)
			return faultf(ledger.Conflict, "conflict markers are left in %s at line %d", flag.Path, flag.Line)
		}
	}
	return nil
}

// flag finds the parts of a change that its readers should look at.
func (t *try) flag(commit string) error {
	diff, err := t.diffFile("inspected.diff", t.Base, commit)
	if err != nil {
		return err
	}
	defer discard(diff)
	gates := slices.Concat(t.config.Gates, t.config.FinalGates, t.ticket().Gates)
	if t.res.Flags, t.res.Inline, err = verify.Inspect(fromStart(diff), gates...); err != nil {
		return err
	}
	branches, err := verify.LiteralBranches(fromStart(diff), func(texts []string, found func(file, text string)) error {
		return t.Repo.Search(t.ctx, t.Base, texts, found)
	})
	t.res.Flags = append(t.res.Flags, branches...)
	return err
}

func (t *try) commitWithHooks(hooks git.Hooks, tree, message string) (string, error) {
	if err := t.acquire(runner.Check, ""); err != nil {
		return "", err
	}
	if err := t.readyOnce(runner.State{Head: t.Base, Tree: tree, Staged: true, Hooks: hooks.Dirs}, true); err != nil {
		return "", err
	}
	messageFile, traceFile := t.scratch("message"), t.scratch("trace")
	exit, err := t.runProgram("commit", runner.Hook, func(env site.Env) (runner.Command, error) {
		argv, gitEnv := git.CommitCommand(messageFile, traceFile)
		machine := t.workspace.Machine()
		err := errors.Join(machine.MkdirAll(t.scratch()), machine.WriteFile(messageFile, []byte(message+"\n")))
		return runner.Command{Argv: argv, Env: append(env, gitEnv...)}, err
	})
	if err != nil {
		return "", err
	}
	if !exit.OK() {
		// git's trace says which hook refused. It is kept with the step's record.
		keptTrace := filepath.Join(t.steps, "trace")
		if trace, err := t.workspace.Machine().ReadFile(traceFile); err == nil {
			if err := os.WriteFile(keptTrace, trace, 0o600); err != nil {
				return "", err
			}
		}
		switch output := t.tail("commit"); git.CommitFailure(keptTrace, output).Kind {
		case git.HookRejected:
			return "", faultf(ledger.HookRejected, "the pre-commit hook rejected the change:\n%s", output)
		case git.MessageRejected:
			return "", faultf(ledger.MessageRejected, "a hook rejected the commit message %q:\n%s", message, output)
		case git.SigningFailed:
			return "", faultf(ledger.SigningFailed, "the commit could not be signed:\n%s", output)
		default:
			return "", faultf(ledger.Broken, "git commit %s:\n%s", ending(exit), output)
		}
	}
	commit, err := t.workspace.Head(t.ctx)
	if err != nil {
		return "", err
	}
	return t.adoptCommit(commit)
}
