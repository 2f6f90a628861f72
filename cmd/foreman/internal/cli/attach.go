package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/foreman/foreman/crew"
)

func enclosureFlags(cmd *cobra.Command, with *crew.Enclosures) {
	cmd.Flags().StringArrayVar(&with.Attach, "attach", nil, "hand the agents a `FILE`, such as a log or a screenshot; - is stdin")
	cmd.Flags().StringVar(&with.Issue, "issue", "", "start from a GitHub issue, by its `NUMBER` or URL")
}

// attach has foreman keep a copy of each file, and returns the paths of the copies.
func (a *app) attach(names []string) (kept []string, err error) {
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			continue
		}
		path, err := a.attachOne(name)
		if err != nil {
			return nil, err
		}
		kept = append(kept, path)
	}
	return kept, nil
}

func (a *app) attachOne(name string) (string, error) {
	if name == "-" {
		if isTerminal(os.Stdin) {
			a.sayf("Paste what to attach, then press Ctrl-D.")
		}
		defer a.askAtTerminal()
		return a.crew.Attach("stdin", a.in)
	}
	f, err := os.Open(name)
	if err != nil {
		return "", badInput("cannot attach %s: %v", name, err)
	}
	defer func() { _ = f.Close() }()
	return a.crew.Attach(name, f)
}

// askAtTerminal takes the user's answers from their terminal, now that stdin is used up.
func (a *app) askAtTerminal() {
	if !isTerminal(os.Stderr) {
		return
	}
	if tty, err := os.OpenFile("/dev/tty", os.O_RDWR, 0); err == nil {
		os.Stdin = tty
		a.in.Reset(tty)
	}
}

// warnOfUnreadInput is for a command that has no use for stdin. An empty pipe that is closed, as many programs leave it, is no input.
func (a *app) warnOfUnreadInput() {
	info, err := os.Stdin.Stat()
	if err != nil {
		return
	}
	given := info.Mode().IsRegular() && info.Size() > 0
	if info.Mode()&os.ModeNamedPipe != 0 {
		state := []unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}
		_, err := unix.Poll(state, 0)
		given = err != nil || state[0].Revents != unix.POLLHUP
	}
	if given {
		a.sayf("Warning: the input on stdin was not read. To hand it to the agents, add --attach -")
	}
}

// looksAttached reports whether a path is more likely meant to be read than changed.
func looksAttached(path string) bool {
	kinds := []string{".log", ".out", ".trace", ".har", ".pdf", ".png", ".jpg", ".jpeg", ".gif", ".webp"}
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && slices.Contains(kinds, strings.ToLower(filepath.Ext(path)))
}
