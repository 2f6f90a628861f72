package loop

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/foreman/foreman/tickets/job"
)

func TestTheStandardPanelIsFixed(t *testing.T) {
	t.Parallel()
	some := []job.Agent{{Model: "Claude-Ultra", Session: "s"}}
	want := []job.Agent{{Model: "codex-ultra"}, {Model: "gemini-ultra"}, {Model: "claude-ultra", Session: "s"}}
	if got := panel(job.Job{Reviewers: some}); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
	own := append(some, job.Agent{Model: "my-ultra"})
	if got := panel(job.Job{Reviewers: own}); !slices.Equal(got, own) {
		t.Errorf("got %v", got)
	}
}

func TestLocate(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err == nil {
		err = os.Symlink(top, filepath.Join(top, "link"))
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", filepath.Join(top, "home"))
	for dir, want := range map[string]string{
		"out/": "/repo/out", "../out": "/out", top + "/link/a/b": "/a/b", "~/out": "/home/out", "~out": "/repo/~out", ".git/hooks": "",
	} {
		got, err := locate(filepath.Join(top, "repo"), dir)
		if (err != nil) != (want == "") || err == nil && string(got) != top+want {
			t.Errorf("%s: got %q, %v", dir, got, err)
		}
	}
}
