package site

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/base/refuse"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
	"github.com/foreman/foreman/crew/internal/runner/local/trees"
	"github.com/foreman/foreman/crew/internal/runner/remote"
	"github.com/foreman/foreman/ledger"
)

// home is where a repository's git directory was when foreman last looked. A rename keeps
// the device and the inode, and a copy does not. Its JSON form is stored beside the journals.
type home struct {
	Path   string `json:"path"`
	Device uint64 `json:"device"`
	Inode  uint64 `json:"inode"`
	First  string `json:"first"`         // the path before any rename, after which its workspaces are named
	Was    string `json:"was,omitempty"` // the path before the last rename
}

func homeAt(common string) (h home) {
	var st syscall.Stat_t
	if syscall.Stat(common, &st) == nil {
		h.Device, h.Inode = uint64(st.Dev), st.Ino //nolint:unconvert // its type differs on macOS
	}
	h.Path, h.First = common, common
	return h
}

func (h home) sameFolder(o home) bool { return h.Device == o.Device && h.Inode == o.Inode }

// isAt reports whether common is the recorded place, by that path or by another, such as a bind mount's.
func (h home) isAt(common string) bool {
	return h.Path == common || homeAt(h.Path).sameFolder(homeAt(common))
}

// leftDisk reports whether repo was moved from h on another disk, which copies it and removes the original.
// An original on another machine has no worktrees here, and one that was renamed has taken its own along.
func (h home) leftDisk(repo *git.Repo, stateHome string) bool {
	_, err := os.Stat(filepath.Join(h.Path, "HEAD"))
	return errors.Is(err, fs.ErrNotExist) && h.Device != homeAt(repo.Common).Device && trees.LeftBehind(repo, stateHome, h.Path)
}

func storeDir(repo *git.Repo) string { return filepath.Join(repo.Common, "foreman") }

func homeFile(repo *git.Repo) string { return filepath.Join(storeDir(repo), "home.json") }

func readHome(repo *git.Repo) (h home, found bool) {
	data, err := os.ReadFile(homeFile(repo))
	return h, err == nil && json.Unmarshal(data, &h) == nil && h.Path != ""
}

func (h home) save(repo *git.Repo) error {
	data, err := json.Marshal(h)
	if err != nil {
		return err
	}
	return durable.WriteFile(homeFile(repo), data)
}

// NoteHome records where the repository is, so that a later rename or copy can be told. A run that is opened needs that.
func (s *Site) NoteHome() error {
	now := homeAt(s.Repo.Common)
	h, found := readHome(s.Repo)
	if found && (h.Path != now.Path || h.sameFolder(now)) {
		return nil
	}
	if found { // a restart may number the devices anew
		now.First = h.First
	}
	return now.save(s.Repo)
}

// settleIn brings foreman's records up to date in a repository that was renamed or copied. It can be killed and run again.
func settleIn(ctx context.Context, repo *git.Repo, stateHome string) error {
	was, found := readHome(repo)
	if found && !was.isAt(repo.Common) {
		held, err := lock.Take(ctx, filepath.Join(storeDir(repo), "home.lock"))
		if err != nil {
			return err
		}
		defer held.Release()
		was, _ = readHome(repo)
	}
	if repo.First = was.First; !found || was.isAt(repo.Common) {
		return nil
	}
	now := homeAt(repo.Common)
	m := move{repo: repo, from: was.Path, otherDisk: was.leftDisk(repo, stateHome)}
	m.copied = !was.sameFolder(now) && !m.otherDisk
	var err error
	if m.copied {
		repo.First, err = now.First, m.disown()
	} else {
		now.First, now.Was = was.First, was.Path
		err = trees.Follow(ctx, repo, stateHome, was.Path, m.checkout)
		if err == nil && m.otherDisk {
			err = m.eachStep(step.Reclaim)
		}
	}
	if err == nil {
		err = m.record()
	}
	if err == nil {
		err = now.save(repo)
	}
	if err != nil {
		return fmt.Errorf("this repository was moved or copied from %s, and foreman cannot bring its records up to date: %w", shown(was.Path), err)
	}
	return nil
}

// shown names a repository by its git directory, as its user would.
func shown(common string) string { return strings.TrimSuffix(common, "/.git") }

// move is a git directory's change of place.
type move struct {
	repo      *git.Repo
	from      string
	copied    bool
	otherDisk bool // so what was running has lost its files
}

// checkout returns what stands now for a checkout from before the move.
func (m move) checkout(was string) string {
	rel, _ := filepath.Rel(m.from, was) // both are absolute
	now := filepath.Join(m.repo.Common, rel)
	_, err := git.Dir(now)
	_, gone := os.Stat(was)
	switch {
	case m.owns(was):
		return was
	case m.owns(now), !m.copied && gone != nil && err == nil:
		return now
	case m.copied:
		return m.repo.Root
	}
	return was // a linked worktree, which the user has yet to mend with git worktree repair
}

func (m move) owns(checkout string) bool {
	gitDir, err := git.Dir(checkout)
	return err == nil && strings.HasPrefix(gitDir+"/", m.repo.Common+"/")
}

// disown makes a copy forget the original's processes, worktrees and containers. It changes only the copy's files.
func (m move) disown() error {
	return errors.Join(m.eachStep(step.Disown), trees.Disown(m.repo), remote.Disown(m.repo), os.RemoveAll(teardownDir(storeDir(m.repo))))
}

// eachStep visits every folder that may hold a step.
func (m move) eachStep(visit func(dir string) error) error {
	return filepath.WalkDir(filepath.Join(storeDir(m.repo), "runs"), func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			return visit(path)
		} else if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
}

// record tells each run where its checkout is. A copy's open runs are paused, or they would pay for the original's work again.
func (m move) record() error {
	store := ledger.NewStore(storeDir(m.repo))
	entries, err := store.Runs()
	for _, e := range entries {
		j := store.Journal(e.ID)
		if _, damaged := j.Read(); damaged != nil {
			continue // nothing acts on it, and whoever asks for it is told
		}
		err = errors.Join(err, j.Update(func(tx *ledger.Tx) error {
			if now := m.checkout(tx.Run.Checkout); now != tx.Run.Checkout {
				tx.Add(&ledger.RunMoved{Checkout: now})
			}
			if m.copied {
				sched.PauseCopy(tx, shown(m.from))
			} else if m.otherDisk {
				sched.StopJobs(tx)
			}
			return nil
		}))
	}
	return err
}

// Moved returns an error if the repository has left the path at which this process opened it.
func (s *Site) Moved() error {
	if homeAt(s.Repo.Common).sameFolder(s.home) {
		return nil
	}
	return refuse.Guard("%s was renamed or removed; if it was renamed, its run goes on: run foreman status in the new folder", shown(s.Repo.Common))
}

// TidyOldPlace removes the folders that a scheduler made at the repository's old path, before it saw the rename.
func (s *Site) TidyOldPlace() {
	h, _ := readHome(s.Repo)
	if left, _ := os.ReadDir(h.Was); len(left) == 1 && left[0].Name() == "foreman" {
		_ = os.RemoveAll(h.Was) // it is only litter
		_ = os.Remove(shown(h.Was))
	}
}
