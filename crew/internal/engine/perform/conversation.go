package perform

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// A pod's home goes with it, and the next turn of a conversation may come to another pod. So the agent's own
// files for the conversation are kept with the run's logs, as an archive that is never opened on the user's machine.
// If either move fails, the agent finds no such conversation, and is given the whole prompt in a new one.

const (
	// Every built-in agent keeps them in its dot folder, under paths that hold the start of the session's id.
	packConversation   = `cd && find "./.$1" -type f -path "*$2*" -exec tar -cf - {} +`
	unpackConversation = `cd && tar -xof -`

	maxConversation = 256 << 20
)

func conversationFile(j *ledger.Journal, s *ledger.Session) string {
	return site.StepDir(j, fmt.Sprintf("run.conversations/%.12x.tar", sha256.Sum256([]byte(s.Agent+"\x00"+s.ID))))
}

func travels(c config.Config, s *ledger.Session) bool {
	return c.Runner == config.RunnerKubernetes && s != nil && adapter.IsUUID(s.ID)
}

// saveConversation keeps the conversation of a turn that has ended.
func (t *try) saveConversation(s *ledger.Session) {
	if !travels(t.config, s) {
		return
	}
	path := conversationFile(t.journal, s)
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o600))
	if err != nil {
		return
	}
	defer func() { _ = file.Cleanup() }()
	from, to := io.Pipe()
	go func() { to.CloseWithError(inHome(t.ctx, t.workspace, nil, to, packConversation, s.Agent, s.ID[:8])) }()
	defer func() { _ = from.Close() }()
	if n, err := io.Copy(file, io.LimitReader(from, maxConversation)); err == nil && n > 0 && n < maxConversation {
		_ = file.CloseAtomicallyReplace()
	}
}

// restoreConversation brings a kept conversation to the try's workspace.
func (t *try) restoreConversation(s *ledger.Session) {
	if !travels(t.config, s) {
		return
	}
	if file, err := os.Open(conversationFile(t.journal, s)); err == nil {
		_ = inHome(t.ctx, t.workspace, file, nil, unpackConversation)
		_ = file.Close()
	}
}

func inHome(ctx context.Context, w runner.Workspace, stdin io.Reader, stdout io.Writer, script string, args ...string) error {
	env, err := w.Environ(ctx)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	cmd := w.Machine().Command(ctx, env, append([]string{"/bin/sh", "-c", script, "sh"}, args...))
	cmd.Stdin, cmd.Stdout = stdin, stdout
	return cmd.Run()
}
