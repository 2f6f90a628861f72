package git

import (
	"bufio"
	"context"
	"errors"
	"io"
	"strings"
)

// Search calls found for each place where a text file of a commit holds one of the texts,
// none of which may hold a line break.
func (r *Repo) Search(ctx context.Context, commit string, texts []string, found func(file, text string)) error {
	if err := operands(commit); err != nil || len(texts) == 0 {
		return err
	}
	matches, into := io.Pipe()
	defer func() { _ = matches.Close() }()
	go func() {
		_, err := r.Exec(ctx, Cmd{
			Args: []string{
				"grep", "--fixed-strings", "--only-matching", "-I", "-z", "--full-name", "--no-color", "--no-line-number", "--no-column",
				"--no-recurse-submodules", "-f", "-", commit, "--",
			},
			Stdin: strings.Join(texts, "\n"), Stdout: into,
		})
		if exit, ok := errors.AsType[*Error](err); ok && exit.Code == 1 { // no match
			err = nil
		}
		into.CloseWithError(err)
	}()
	for in := bufio.NewReader(matches); ; {
		file, err := in.ReadString(0)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		text, err := in.ReadString('\n')
		if err != nil {
			return err
		}
		found(strings.TrimPrefix(file[:len(file)-1], commit+":"), text[:len(text)-1])
	}
}
