// Package container runs boxes with the user's podman or docker. Nothing of the user's machine is mounted:
// a box's files are in a volume that goes with it, and its home in one that lasts.
package container

import (
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/remote"
)

// Engine is a remote.Backend.
type Engine struct {
	remote.Tool
	image string
}

// New returns the engine that is on env's PATH, and podman if both are.
func New(env []string, image string) Engine {
	name := "podman"
	if environ.LookPath(env, name) == "" && environ.LookPath(env, "docker") != "" {
		name = "docker"
	}
	return Engine{Tool: remote.Tool{Name: name, Env: env}, image: image}
}

// home names the volume that holds caches and conversations. Checks have their own, so that no worker can plant a result in a cache.
func home(repository string, use runner.Use) string {
	return fmt.Sprintf("foreman-%s-%s-home", repository, use)
}

// Start implements remote.Backend. An engine has no queue, so every failure is a refusal.
func (e Engine) Start(ctx context.Context, b remote.Box, _ func(string)) (string, error) {
	args := []string{
		"run", "--detach", "--name", b.Name, "--security-opt", "no-new-privileges", "--workdir", "/", "--no-healthcheck",
		"--volume", remote.Top, "--volume", home(b.Repository, b.Use) + ":" + remote.Home,
	}
	if e.Name == "podman" {
		args = append(args, "--http-proxy=false") // it would pass on the user's proxy, with its password
	}
	for name, value := range b.Labels() {
		args = append(args, "--label", name+"="+value)
	}
	keeper := b.Keeper()
	if _, err := e.Ask(ctx, "", slices.Concat(args, []string{"--entrypoint", keeper[0], e.image}, keeper[1:])...); err != nil {
		return "", &runner.NoWorkspace{Why: fmt.Sprintf("%s cannot start the image %s: %v", e.Name, e.image, err)}
	}
	// A new volume may belong to root, and the image's user be another. If this fails and was needed, the first write says so.
	_, _ = e.Ask(ctx, "", "exec", "--user", "0", b.Name, "chmod", "1777", remote.Top, remote.Home)
	return b.Name, nil
}

// Command implements remote.Backend.
func (e Engine) Command(ctx context.Context, b remote.Box, terminal bool, argv ...string) *exec.Cmd {
	return e.Tool.Command(ctx, slices.Concat([]string{"exec", "--interactive", fmt.Sprintf("--tty=%t", terminal), b.Name}, argv)...)
}

// state returns a container's state, or "" if there is none.
func (e Engine) state(ctx context.Context, b remote.Box) (string, error) {
	return e.Ask(ctx, "", "ps", "--all", "--filter", "label=foreman/workspace="+b.Name, "--format", "{{.State}}")
}

// Check implements remote.Backend. A container that has stopped, as at a reboot, still has its files, and is started again.
func (e Engine) Check(ctx context.Context, b remote.Box) error {
	state, err := e.state(ctx, b)
	switch state = strings.ToLower(state); {
	case err != nil || state == "running" || strings.HasPrefix(state, "up"):
	case state == "" || state == "dead":
		err = &runner.Evicted{Why: "its container was removed"}
	default:
		_, err = e.Ask(ctx, "", "start", b.Name)
	}
	return err
}

// Remove implements remote.Backend.
func (e Engine) Remove(ctx context.Context, b remote.Box) error {
	_, err := e.Ask(ctx, "", "rm", "--force", "--volumes", b.Name)
	if err != nil {
		if state, unknown := e.state(ctx, b); unknown == nil && state == "" {
			return nil
		}
	}
	return err
}

// Purge implements remote.Backend.
func (e Engine) Purge(ctx context.Context, repository string) error {
	_, err := e.Ask(ctx, "", "volume", "rm", "--force", home(repository, runner.Work), home(repository, runner.Check))
	return err
}

// Examine implements remote.Backend.
func (e Engine) Examine(ctx context.Context, s *section.Section) bool {
	if _, err := e.Ask(ctx, "", "ps", "--quiet"); err != nil {
		cure := "start Docker, and see that `docker ps` works without sudo"
		if e.Name == "podman" {
			cure = "see that `podman ps` works without sudo; on macOS, run `podman machine start`"
		}
		s.Add(section.Bad, cure, "%s does not answer: %v", e.Name, err)
		return false
	}
	version, _ := e.Ask(ctx, "", "--version") // it has just answered
	s.Add(section.Good, "", "%s answers", version)
	return true
}
