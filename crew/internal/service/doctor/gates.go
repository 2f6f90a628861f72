package doctor

import (
	"context"
	"errors"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/engine/perform"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/tickets/text"
)

// commands runs the setup and the gates if that is approved, and otherwise only looks for their programs.
func (d *doctor) commands(ctx context.Context, canRun bool) section.Section {
	s := section.Section{Title: "Gates"}
	c := d.survey.Terms.Config
	if len(c.Gates)+len(c.FinalGates) == 0 {
		s.Add(section.Doubt, "name the commands that build and test the project under `gates`; foreman init writes the file", "no gates: nothing but a verifier would check the work")
	}
	unrun := slices.Concat(c.Setup, c.Gates, c.FinalGates, c.Teardown)
	if head, err := d.client.Site.Repo.Resolve(ctx, "HEAD"); d.approved && canRun && err == nil && len(c.Setup)+len(c.Gates) > 0 {
		d.rehearse(ctx, &s, head)
		unrun = c.FinalGates
		if c.Runner.Remote() {
			_ = d.client.Site.Runner.Trim(ctx, math.MaxInt) // an idle container ends by itself too
		}
	}
	path := perform.Environment(d.env, c, runner.Gate, runner.Lease{}).Get("PATH")
	for _, command := range unrun {
		if program := missingProgram(ctx, command, path); program != "" && !c.Runner.Remote() {
			s.Add(section.Bad, "install "+program+", or change the command in the config", "%s: there is no %s on PATH", approval.Exact(command), program)
		} else {
			s.Add(section.Plain, "", "%s was not run", approval.Exact(command))
		}
	}
	if !d.approved && len(c.Setup)+len(c.Gates) > 0 {
		s.Add(section.Plain, "", "foreman doctor --yes runs the setup and gates in a worktree")
	}
	return s
}

func (d *doctor) askApproval() {
	if facts := d.needsApproval(); len(facts) > 0 && d.client.MayRequest() == nil {
		d.approved = d.Approve(facts)
	}
}

// needsApproval lists the repository's own commands and settings that this examination would use.
func (d *doctor) needsApproval() []approval.Fact {
	sheet := &approval.Sheet{Survey: d.survey, Builds: true}
	sheet.Describe(d.repo, nil)
	c, own := d.survey.Terms.Config, d.survey.Own
	calls := d.Live && (own.Has("agents") || own.Has("env"))
	if len(c.Setup)+len(c.Gates) == 0 && !calls && !c.Runner.Remote() {
		return nil
	}
	shown := []approval.Kind{approval.RunsIn, approval.PodTemplate, approval.Setup, approval.Teardown, approval.Gates, approval.CopiedIn, approval.LinkedIn, approval.Environment}
	if calls || c.Runner.Remote() {
		shown = append(shown, approval.Agents)
	}
	return slices.DeleteFunc(sheet.Facts, func(f approval.Fact) bool { return !slices.Contains(shown, f.Kind) })
}

func (d *doctor) rehearse(ctx context.Context, s *section.Section, head string) {
	c := d.survey.Terms.Config
	ran, err := perform.Rehearse(ctx, d.client.Site, &d.survey.Terms, head, func(command string) { d.Progress("Running " + approval.Exact(command)) })
	for i, g := range ran {
		if g.Green() {
			s.Add(section.Good, "", "%s passed in %s", approval.Exact(g.Command), g.Took.Round(100*time.Millisecond))
			continue
		}
		switch p, explained := perform.Unfit(ctx, d.client.Site.Repo, c, g); {
		case explained:
			s.Add(section.Bad, text.Tail(g.Tail, 1500)+"\n"+p.Cure, "%s fails: %s", approval.Exact(g.Command), p.Cause)
		case i < len(c.Setup):
			s.Add(section.Bad, text.Tail(g.Tail, 1500)+"\nmend the command, or name the ignored files that it needs under `copy`", "setup failed: %s", approval.Exact(g.Command))
		default:
			s.Add(section.Bad, text.Tail(g.Tail, 1500)+"\nmend it, or add the `setup` or `copy` that a clean checkout lacks; run --allow-red goes on regardless",
				"%s is red at HEAD", approval.Exact(g.Command))
		}
	}
	if _, failed := errors.AsType[*perform.TeardownError](err); failed {
		s.Add(section.Bad, err.Error(), "the teardown failed")
	} else if err != nil {
		s.Add(section.Bad, "see that "+d.env.StateHome()+" can be written, or set XDG_STATE_HOME", "no worktree could be prepared: %v", err)
	}
}

// missingProgram returns the program that a shell command plainly starts with, if PATH lacks it.
// Nothing of the command is run. A path may yet be made by the setup, so it is not looked for.
func missingProgram(ctx context.Context, command, path string) string {
	for word := range strings.FieldsSeq(command) {
		switch {
		case strings.ContainsAny(word, "$`'\"\\(){}<>|&;*?#") || strings.HasPrefix(word, "PATH="):
			return ""
		case word == "!" || strings.Contains(word, "="):
			continue
		case strings.Contains(word, "/"):
			return ""
		}
		// The shell is asked, since it knows its own keywords and built-in commands.
		cmd := exec.CommandContext(ctx, "/bin/sh", "-c", `command -v -- "$1"`, "sh", word)
		if cmd.Env = []string{"PATH=" + path}; cmd.Run() != nil {
			return word
		}
		break
	}
	return ""
}
