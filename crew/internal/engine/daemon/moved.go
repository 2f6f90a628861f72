package daemon

import (
	"os"
	"path/filepath"
	"syscall"

	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/internal/runner/local/step"
)

// follow starts this process afresh in a repository that was renamed, given its checkout and git directory
// as they were opened before. Nothing is recorded first: a try that has ended since then may have failed
// on the old path, and is performed again from its steps. It returns only if the repository is gone.
func follow(checkout, common *os.File) error {
	dir := pathOf(checkout)
	if main := filepath.Dir(pathOf(common)); filepath.Base(pathOf(common)) == ".git" {
		dir = main
	}
	if err := os.Chdir("/"); err != nil || dir == "" {
		return err
	}
	return syscall.Exec(step.Self(), []string{os.Args[0], site.SchedulerWord, dir}, os.Environ())
}

// pathOf returns where an open folder is now, or nothing if it was removed.
func pathOf(dir *os.File) string {
	if dir.Chdir() != nil {
		return ""
	}
	path, _ := syscall.Getwd()
	return path
}
