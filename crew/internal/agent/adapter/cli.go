package adapter

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/foreman/foreman/tickets/text"
)

// AskTimeout bounds one question to a CLI. Node is slow to start on a busy machine.
const AskTimeout = time.Minute

// CLI is an installed program, for questions that call no model.
type CLI struct {
	Machine Machine
	Argv    []string
	Env     []string
}

// Command returns the CLI's process with more arguments.
func (c CLI) Command(ctx context.Context, args ...string) *exec.Cmd {
	return c.Machine.Command(ctx, c.Env, slices.Concat(c.Argv, args))
}

// Ask runs the CLI with more arguments, and returns the start of all it printed.
func (c CLI) Ask(ctx context.Context, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, AskTimeout)
	defer cancel()
	var out firstBytes
	cmd := c.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = &out, &out
	err := cmd.Run()
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	} else if said := text.Line(text.Tail(string(out), 300)); err != nil && said != "" {
		err = fmt.Errorf("%w: %s", err, said)
	}
	return string(out), err
}

// firstBytes keeps the start of what is written to it.
type firstBytes []byte

func (b *firstBytes) Write(p []byte) (int, error) {
	const keep = 256 << 10
	*b = append(*b, p[:min(len(p), keep-len(*b))]...)
	return len(p), nil
}
