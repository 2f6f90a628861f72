package notify

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
	"github.com/foreman/foreman/crew/internal/repo/site"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
)

func TestOnlyAHoldIsNewsAgain(t *testing.T) {
	both, told := []overview.News{{Key: "hold", Recurs: true}, {Key: "wait"}}, overview.Told{}
	for i, step := range []struct {
		standing []overview.News
		want     int
	}{{both, 2}, {both, 0}, {nil, 0}, {both, 1}} {
		if got := told.Fresh(step.standing); len(got) != step.want {
			t.Errorf("step %d: %+v, want %d", i, got, step.want)
		}
	}
}

func TestABurstIsOneBoundedEvent(t *testing.T) {
	news := overview.News{Occasion: overview.OnFailed, ID: "T1", Text: strings.Repeat("red ", 1000)}
	e := letter{&ledger.Run{}, slices.Repeat([]overview.News{news}, 64)}.event(redact.Options{})
	if len(e.More) != maxMore || len(e.Text) > maxText+200 || !strings.Contains(e.Text, "Also: T1 failed") {
		t.Errorf("%d more, and the text %q", len(e.More), e.Text)
	}
}

func TestAHungCommandIsStopped(t *testing.T) {
	err := run([]string{"sh", "-c", "sleep 600 | cat"}, "", nil, 20*time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "was stopped after") {
		t.Errorf("got %v", err)
	}
}

func TestTextIsNoMarkupOnTheDesktop(t *testing.T) {
	got := desktopCommand("notify-send", event{Repository: "shop", ID: "T1", Title: "Add\nit", Text: `-u <b>\n`})
	if want := []string{"--", "foreman in shop: T1 Add it", `-u &lt;b&gt;\\n`}; !slices.Equal(got[2:], want) {
		t.Errorf("got %q, want %q", got[2:], want)
	}
}

func TestWorkIsDoneThoughAWorkflowStillWatches(t *testing.T) {
	repo := gittest.New(t)
	s := &site.Site{Repo: repo.Open(), Store: ledger.NewStore(t.TempDir()), Env: repo.Env}
	j, err := s.Store.OpenRun("main", func(*ledger.Run) (*ledger.RunOpened, []ledger.Event, error) {
		return &ledger.RunOpened{ID: "r1", Target: "main", Baseline: repo.Head(), Branch: "foreman/r1", Checkout: repo.Dir}, []ledger.Event{
			&ledger.FlowStarted{ID: "pr-1", Kind: "pr"}, &ledger.FlowEnded{Flow: "pr-1", Ending: ledger.Completed},
			&ledger.FlowStarted{ID: "pr-2", Kind: "pr", Watches: true},
		}, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if l, err := (&Notifier{site: s}).takeNews(j); err != nil || len(l.news) != 1 || l.news[0].Occasion != overview.OnDone {
		t.Errorf("got %+v, %v", l.news, err)
	}
}
