package review

import (
	"testing"

	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/testdata/githubserver"
)

func TestDefaultTarget(t *testing.T) {
	t.Parallel()
	hub, r := githubserver.New(t, githubserver.Options{}), gittest.New(t)
	check := func(env []string, text, base string) {
		t.Helper()
		got, err := defaultTarget(t.Context(), &site.Site{Repo: r.Open(), Env: env})
		if err != nil || got.Text != text || got.Base != base {
			t.Errorf("got %q from %q, %v; want %q from %q", got.Text, got.Base, err, text, base)
		}
	}
	first := r.Head()
	r.Git("remote", "add", "origin", hub.Remote)
	r.Git("push", "-q", "origin", "main")
	check(hub.Env(), "your uncommitted work", "")

	r.Git("switch", "-qc", "release")
	release := r.Commit("Release", "release.txt", "1\n")
	r.Git("switch", "-qc", "topic")
	r.Commit("Topic", "topic.txt", "1\n")
	r.Git("push", "-q", "origin", "release", "topic")
	check(hub.Env(), "topic against origin/main", first)

	client, err := github.Connect(t.Context(), hub.Env())
	if err == nil {
		_, err = client.Open(t.Context(), github.Proposal{Base: "release", Branch: "topic", Title: "Topic"})
	}
	if err != nil {
		t.Fatal(err)
	}
	check(hub.Env(), "topic against origin/release", release)
	check([]string{"PATH=" + r.Bin}, "topic against origin/main", first) // with no GitHub, git's own record
}
