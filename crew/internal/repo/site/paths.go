package site

import (
	"path/filepath"
	"strconv"

	"github.com/foreman/foreman/ledger"
)

// TryName names the nth try of a job, from 1. Its steps are named beneath it.
func TryName(job string, n int) string { return job + "/" + strconv.Itoa(n) }

// StepDir returns the folder of a step, or of a try.
func StepDir(j *ledger.Journal, name string) string {
	return filepath.Join(j.Dir(), "steps", filepath.FromSlash(name))
}

// RefPrefix is where the refs that keep a run's snapshots alive begin.
func RefPrefix(run string) string { return "refs/foreman/" + run + "/" }

// BranchRef returns a branch's full name.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// TakeoverLock is held by the command through which the user works on a ticket by hand.
func TakeoverLock(j *ledger.Journal, ticket string) string {
	return filepath.Join(StepDir(j, ticket), "takeover.lock")
}

// LandLock is held by the command that lands a run.
func LandLock(j *ledger.Journal) string { return filepath.Join(j.Dir(), "land.lock") }

// VisitLock is held by the command through which the user tries the run. Its
// worktree is leased to RUN/NAME/visit.
func VisitLock(j *ledger.Journal, name string) string {
	return filepath.Join(StepDir(j, name), "visit.lock")
}

// TeardownDir holds the teardowns that the owners of workspaces have yet to run.
func (s *Site) TeardownDir() string { return teardownDir(s.Store.Dir()) }

func teardownDir(store string) string { return filepath.Join(store, "teardown") }
