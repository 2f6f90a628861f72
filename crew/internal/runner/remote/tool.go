package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/tickets/text"
)

// Tool is the user's own podman, docker or kubectl. It runs in their environment, so their contexts and logins work.
type Tool struct {
	Name  string
	Flags []string // before every subcommand
	Env   []string
}

// Command returns the tool's process.
func (t Tool) Command(ctx context.Context, args ...string) *exec.Cmd {
	path := environ.LookPath(t.Env, t.Name)
	cmd := exec.CommandContext(ctx, cmp.Or(path, t.Name), slices.Concat(t.Flags, args)...)
	cmd.Env, cmd.Dir, cmd.WaitDelay = t.Env, "/", time.Second
	if path == "" {
		cmd.Err = fmt.Errorf("%s is not on PATH", t.Name)
	}
	return cmd
}

// Ask runs the tool and returns its output. An error holds the tool's own words.
func (t Tool) Ask(ctx context.Context, input string, args ...string) (string, error) {
	var said bytes.Buffer
	cmd := t.Command(ctx, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &said
	out, err := cmd.Output()
	if err != nil {
		err = Complaint(said.String(), cmp.Or(context.Cause(ctx), err))
	}
	return strings.TrimSpace(string(out)), err
}

// Complaint returns the last thing that a failed tool said, or else err.
func Complaint(said string, err error) error {
	said = strings.TrimSpace(said)
	if said == "" {
		return err
	}
	return errors.New(text.Clip(text.Line(said[strings.LastIndexByte(said, '\n')+1:]), 600))
}
