package site

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/foreman/foreman/ledger"
)

// The register is how foreman finds the user's open runs from outside their repositories. It is a folder
// with one file for each run, which holds the path of a checkout. The journals stay the truth.

// RegisterDir returns that folder.
func (e Env) RegisterDir() string { return filepath.Join(e.StateHome(), "foreman", "open-runs") }

// Registered is an entry of the register.
type Registered struct{ File, Run, Checkout string }

// Register enters an open run, or takes out one that is closed. A failure only costs a row in the inbox, so it is ignored.
func (s *Site) Register(ctx context.Context, run *ledger.Run) {
	repository := sha256.Sum256([]byte(s.Repo.Common)) // a copy of a repository has the same runs
	file := filepath.Join(s.Env.RegisterDir(), fmt.Sprintf("%s@%x", run.ID, repository[:6]))
	switch info, err := os.Stat(file); {
	case err == nil && !run.Open():
		_ = os.Remove(file)
	case (err != nil || info.Size() == 0) && run.Open() && os.MkdirAll(filepath.Dir(file), 0o700) == nil:
		_ = os.WriteFile(file, []byte(s.FromMainCheckout(ctx).Repo.Root), 0o600)
	}
}

// Registered returns the entries.
func (e Env) Registered() (all []Registered, err error) {
	entries, err := os.ReadDir(e.RegisterDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		file := filepath.Join(e.RegisterDir(), entry.Name())
		run, _, _ := strings.Cut(entry.Name(), "@")
		if checkout, _ := os.ReadFile(file); len(checkout) > 0 {
			all = append(all, Registered{file, run, string(checkout)})
		}
	}
	return all, err
}
