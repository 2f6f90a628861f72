// Package demo is a sample repository and the scripted agents that work in it.
// Everything else that the demo shows is foreman itself.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/foreman/foreman/tickets"
)

// What the demo says of itself, and what its user would say.
const (
	Banner = "DEMO: agents are scripted, costs are made up"
	Goal   = "Make tally fit for our trip: read the amounts as people write them, and split the bill."
	Asker  = "T5"       // the ticket that stops with a question
	Answer = "Use EUR." // an answer to it
	First  = "T6"       // a ticket to land before the rest, with the one that it comes after
)

// ErrNotEmpty refuses a folder that may hold someone's files.
var ErrNotEmpty = errors.New("is not an empty folder; name a new one")

//go:embed sample.txtar
var sample []byte

// Create makes the sample repository in dir, an absolute path, enters it as
// Enter does, and returns its tickets.
func Create(ctx context.Context, dir string) ([]tickets.Ticket, error) {
	if _, err := exec.LookPath("git"); err != nil {
		return nil, errors.New("the demo needs git, which is not on PATH")
	}
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s %w", dir, ErrNotEmpty)
	}
	// Whoever asks for a demo may steer it, even a command that another foreman runs.
	if err := errors.Join(os.Unsetenv("FOREMAN_ROLE"), os.Unsetenv("FOREMAN_STEP"), os.MkdirAll(dir, 0o755),
		confine(filepath.Join(dir, ".git", homeName))); err != nil {
		return nil, err
	}
	var asked []tickets.Ticket
	for _, f := range txtar.Parse(sample).Files {
		if path.Dir(f.Name) != "tickets" {
			if err := write(filepath.Join(dir, f.Name), string(f.Data)); err != nil {
				return nil, err
			}
			continue
		}
		t, err := tickets.Parse(f.Name, f.Data)
		if err != nil {
			return nil, err
		}
		asked = append(asked, t)
	}
	for _, args := range [][]string{{"init", "--quiet", "--initial-branch=main"}, {"add", "."}, {"commit", "--quiet", "-m", "Add up expenses from a file"}} {
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir = dir
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("git %s: %w: %s", args[0], err, out)
		}
	}
	return asked, nil
}

func write(file, content string) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(content), 0o644)
}
