package githubserver

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// git runs in the bare repository, with none of the user's configuration.
func (s *Server) git(args ...string) string {
	out, err := s.try(args...)
	if err != nil {
		s.t.Errorf("githubserver: git %v: %v", args, err)
	}
	return out
}

// try is git for a command that may say no.
func (s *Server) try(args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Dir = s.Remote
	cmd.Env = []string{
		"GIT_CONFIG_NOSYSTEM=1", "HOME=" + s.Remote,
		"GIT_AUTHOR_NAME=" + Login, "GIT_AUTHOR_EMAIL=" + Login + "@example.com",
		"GIT_COMMITTER_NAME=" + Login, "GIT_COMMITTER_EMAIL=" + Login + "@example.com",
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%w: %s", err, &stderr)
	}
	return strings.TrimSpace(string(out)), err
}

// reflog returns every commit that a branch has pointed at, oldest first. It
// shows moves that no request was there to see.
func (s *Server) reflog(branch string) (tips []string) {
	data, _ := os.ReadFile(filepath.Join(s.Remote, "logs", "refs", "heads", branch)) // no branch, no log
	for line := range strings.Lines(string(data)) {
		if fields := strings.Fields(line); len(fields) > 2 {
			tips = append(tips, fields[1])
		}
	}
	return tips
}

// tip returns a branch's commit, or "" if there is no such branch.
func (s *Server) tip(branch string) string {
	return s.git("for-each-ref", "--format=%(objectname)", "refs/heads/"+branch)
}

// lock takes the lock and brings each open pull request up to date with its
// branch. As on GitHub, only a push that is not a fast-forward leaves an event.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	for _, p := range s.pulls {
		tips := s.reflog(p.Branch)
		for ; !p.Closed && p.pushes < len(tips); p.pushes++ {
			tip := tips[p.pushes]
			if s.git("rev-list", "-1", tip+".."+p.Head) == "" {
				p.timeline = append(p.timeline, object{"event": "committed", "sha": tip})
			} else {
				p.timeline = append(p.timeline, object{
					"id": s.nextID(), "event": "head_ref_force_pushed", "actor": user(Login), "commit_id": tip, "created_at": s.tick(),
				})
			}
			p.Head = tip
		}
	}
	return s.mu.Unlock
}

// Commit adds an empty commit to a branch, as someone else's push would, and
// returns its id. A new branch starts from main.
func (s *Server) Commit(branch, message string) string {
	args := []string{"commit-tree", "-m", message}
	parent := s.tip(branch)
	if parent == "" {
		parent = s.tip("main")
	}
	if parent == "" {
		args = append(args, s.git("mktree"))
	} else {
		args = append(args, "-p", parent, parent+"^{tree}")
	}
	id := s.git(args...)
	s.Move(branch, id)
	return id
}

// Move points a branch at a commit, by force if need be.
func (s *Server) Move(branch, commit string) { s.git("update-ref", "refs/heads/"+branch, commit) }

// Show returns a file of a commit, or "" if it has none.
func (s *Server) Show(commit, path string) string {
	out, _ := s.try("show", commit+":"+path)
	return out
}

// mergeable is null the first time that it is asked after a push, while GitHub works it out.
func (s *Server) mergeable(p *pull) *bool {
	bases := s.reflog(p.Base)
	if p.Closed || len(bases) == 0 {
		return nil
	}
	if base := bases[len(bases)-1]; p.compared != p.Head+base {
		_, err := s.try("merge-tree", "--write-tree", base, p.Head)
		p.compared, p.conflicts = p.Head+base, err != nil
		return nil
	}
	return new(!p.conflicts)
}

// Merge merges a pull request as a person would, with a merge commit or as a squash. Its branch stays.
func (s *Server) Merge(number int, squash bool) {
	defer s.lock()()
	p := s.pulls[number-1]
	args := []string{"commit-tree", s.git("merge-tree", "--write-tree", p.Base, p.Head), "-m", fmt.Sprintf("%s (#%d)", p.Title, number), "-p", p.Base}
	if !squash {
		args = append(args, "-p", p.Head)
	}
	s.Move(p.Base, s.git(args...))
	p.Closed, p.Merged = true, true
}

// Rebase merges a pull request by copying each of its commits to the base. As on GitHub, every copy has a new id.
func (s *Server) Rebase(number int) {
	defer s.lock()()
	p := s.pulls[number-1]
	tip := s.tip(p.Base)
	for _, id := range strings.Fields(s.git("rev-list", "--reverse", "--no-merges", tip+".."+p.Head)) {
		ours := s.git("commit-tree", tip+"^{tree}", "-m", "the base", "-p", id+"^") // so that the merge applies only that commit
		tip = s.git("commit-tree", s.git("merge-tree", "--write-tree", ours, id), "-m", s.git("log", "-1", "--format=%B", id), "-p", tip)
	}
	s.Move(p.Base, tip)
	p.Closed, p.Merged = true, true
}
