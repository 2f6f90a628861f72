package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/foreman/foreman/tickets"
)

var (
	historyDir     = flag.String("history", "", "the git `folder` whose commits the history row replays")
	historyCommits = flag.Int("commits", 160, "how many of the latest commits the history row replays")
)

const historyCrew = 8

// realHistory replays a real project's commits as tickets, eight at a time, with every path shared.
func realHistory(r *rig) []figure {
	source := must(filepath.Abs(*historyDir))
	check(os.MkdirAll(r.repo, 0o700))
	r.run("git", "clone", "--quiet", "--shared", "--no-checkout", source, r.repo)
	// It widens because git follows a rename, so a picked commit may change a file under its earlier name.
	r.write(".config/foreman/config.yaml", fmt.Sprintf("seats: {workhorse: claude, frontier: claude}\ngates: ['true']\nsetup: []\ncrew: %d\nshared: ['**']\nwiden: auto\n", historyCrew))
	r.env = append(r.env, partVariable+"="+string(replay))
	commits := strings.Fields(r.git("rev-list", "--first-parent", "--reverse", fmt.Sprintf("--max-count=%d", *historyCommits+1), "HEAD"))
	var took time.Duration
	var count, calls, unlike, trueWaves, fileWaves int
	for from := 0; from+1 < len(commits); from += historyCrew {
		base, group := commits[from], commits[from+1:min(from+1+historyCrew, len(commits))]
		r.run("git", "checkout", "--quiet", "--force", "-B", "main", base)
		var files []string
		var asked []tickets.Ticket
		for i, commit := range group {
			t := tickets.Ticket{ID: fmt.Sprintf("T%d", from+i+1), Body: "Replay a commit.\n"}
			t.WriteSet = strings.FieldsFunc(r.git("diff", "-z", "--name-only", "--no-renames", commit+"~1", commit), func(c rune) bool { return c == 0 })
			if len(t.WriteSet) > 0 {
				r.write(t.ID+".commit", commit)
				files, asked = append(files, r.write("tickets/"+t.ID+".md", t.Markdown())), append(asked, t)
			}
		}
		took += r.finish(files...)
		run := must(r.journal().Read())
		unlike += strings.Count(r.git("diff", "--name-only", run.Tip, group[len(group)-1]), "\n")
		for _, t := range run.Tickets {
			calls += len(t.Attempts)
		}
		r.run("foreman", "close", "--yes")
		count += len(asked)
		trueWaves, fileWaves = trueWaves+r.trueWaves(base, group), fileWaves+len(tickets.Waves(asked))
	}
	return []figure{{
		what: "A real history as tickets of 5 s, crew of 8, every path shared", measured: seconds(took),
		note:     fmt.Sprintf("%d worker calls for %d tickets; %d files differ from the history's", calls, count, unlike),
		against:  fmt.Sprintf("the %d waves that true conflicts force (taking turns on files needs %d)", trueWaves, fileWaves),
		baseline: seconds(time.Duration(trueWaves) * workTime), target: 1.25,
	}}
}

func (r *rig) git(args ...string) string { return string(must(r.command("git", args...).Output())) }

// trueWaves returns how many waves the commits need, if each wave takes all that git can pick onto what the last one left.
func (r *rig) trueWaves(base string, commits []string) (waves int) {
	for ; len(commits) > 0; waves++ {
		var fit, left []string
		for _, commit := range commits {
			r.run("git", "reset", "--quiet", "--hard", base)
			if r.command("git", pick(commit)...).Run() == nil || commit == commits[0] {
				fit = append(fit, commit)
			}
		}
		r.run("git", "reset", "--quiet", "--hard", base)
		for _, commit := range commits {
			if slices.Contains(fit, commit) && r.command("git", pick(commit)...).Run() == nil {
				r.run("git", "commit", "--quiet", "--allow-empty", "--message=picked")
			} else if r.run("git", "reset", "--quiet", "--hard"); commit != commits[0] {
				left = append(left, commit)
			}
		}
		base, commits = strings.TrimSpace(r.git("rev-parse", "HEAD")), left
	}
	return waves
}

func pick(commit string, options ...string) []string {
	return slices.Concat([]string{"cherry-pick", "--no-commit", "--mainline=1"}, options, []string{commit})
}

// replayCommit is the scripted worker of the history row. It makes its commit's change on whatever the worktree starts
// from. Where that does not apply, it writes the files as the commit has them, which conflicts with the commit that it builds on.
func replayCommit() error {
	commit, err := os.ReadFile(filepath.Join(os.Getenv("HOME"), os.Getenv("FOREMAN_TICKET")+".commit"))
	if err != nil {
		return err
	}
	git := func(args ...string) ([]byte, error) { return exec.Command("git", args...).Output() }
	if os.Getenv("FOREMAN_ATTEMPT") != "1" {
		_, reset := git("reset", "--quiet", "--hard")
		_, clean := git("clean", "--quiet", "--force", "-d")
		if err := errors.Join(reset, clean); err != nil {
			return err
		}
	}
	if _, err := git(pick(string(commit))...); err == nil {
		return nil
	}
	conflicts, err := git("diff", "-z", "--name-only", "--diff-filter=U")
	for file := range bytes.FieldsFuncSeq(conflicts, func(c rune) bool { return c == 0 }) {
		if _, missing := git("checkout", string(commit), "--", string(file)); missing != nil {
			_, err = git("rm", "--quiet", "--force", "--", string(file))
		}
	}
	return err
}
