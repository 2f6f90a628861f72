package github

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	hub "github.com/foreman/foreman/testdata/githubserver"
	"github.com/foreman/foreman/verify/gate"
)

const branch = "foreman/R1"

// world is a server with a pushed branch, and a client of it.
type world struct {
	*testing.T
	server   *hub.Server
	client   *Client
	proposal Proposal
}

func start(t *testing.T, o hub.Options) *world {
	t.Parallel()
	w := &world{T: t, server: hub.New(t, o)}
	w.server.Commit("main", "base")
	head := w.server.Commit(branch, "work")
	w.proposal = Proposal{Base: "main", Branch: branch, Title: "Goal", Body: gate.PendingLine("R1", head)}
	w.connect()
	return w
}

// connect starts afresh, as after a kill.
func (w *world) connect() { w.client = must(Connect(w.Context(), w.server.Env())) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) open() gate.Stage {
	p := must(w.client.Open(w.Context(), w.proposal))
	return gate.Stage{Pull: p, Marker: p.Body, Ready: p.Created}
}

func (w *world) self(p gate.Pull) []string { return must(w.client.Self(w.Context(), p)) }

func (w *world) judge(s gate.Stage, want gate.Outcome) gate.Decision {
	w.Helper()
	d := gate.Judge(s, must(w.client.Evidence(w.Context(), s)))
	if d.Outcome != want {
		w.Fatalf("got %+v, want %s", d, want)
	}
	return d
}

func TestGateFromOpenToPass(t *testing.T) {
	finding := hub.Badge(2, "Leak", "Close it.\r\n<b>é</b> ")
	w := start(t, hub.Options{PageSize: 2, Private: true, OnComment: func(s *hub.Server, p hub.Pull, c hub.Comment) {
		s.React(p.Number, c.ID, hub.Bot, "eyes")
	}})
	if r := w.client.Repo; !r.Private || r.DefaultBranch != "main" || r.String() != hub.Repo {
		t.Errorf("got %#v", r)
	}
	s := w.open()
	for range 4 { // push what counts onto a later page of every list
		w.server.Comment(1, "visitor", "Nice")
		w.server.React(1, 0, "visitor", "+1")
		w.server.Review(1, hub.Review{Actor: "visitor", Inline: []hub.Inline{{Path: "a.go", Line: 1, Body: finding}}})
	}
	w.judge(s, gate.Waiting)
	w.server.Review(1, hub.Review{Inline: []hub.Inline{{Path: "a.go", Line: 7, Body: finding}}})
	if f := w.judge(s, gate.Findings).Findings; len(f) != 1 || f[0].Reason != finding || f[0].Target != "a.go:7" {
		t.Fatalf("got %+v", f)
	}

	w.server.Commit(branch, "test")
	s.Pull.Head = w.server.Commit(branch, "fix")
	s.Trigger = new(must(w.client.Comment(t.Context(), Post{Pull: s.Pull.Number, Body: gate.Trigger}, w.self(s.Pull))))
	w.judge(s, gate.Waiting)
	w.server.Comment(1, hub.Bot, hub.NoIssues(s.Pull.Head))
	w.judge(s, gate.Clean)
	must(w.client.Comment(t.Context(), Post{Pull: s.Pull.Number, Body: gate.PassLine("R1", s.Pull.Head)}, w.self(s.Pull)))
	w.judge(s, gate.Clean)

	w.server.Edit(1, func(p *hub.Pull) { p.Comments = nil })
	if d := w.judge(s, gate.Stopped); d.Code != "protocol_drift" {
		t.Errorf("with the trigger deleted: %+v", d)
	}
}

func TestHeadThatCameBackBetweenPolls(t *testing.T) {
	w := start(t, hub.Options{OnOpen: func(s *hub.Server, p hub.Pull) { s.React(p.Number, 0, hub.Bot, "+1") }})
	s := w.open()
	w.judge(s, gate.Clean)
	w.server.Commit(branch, "away")
	w.server.Move(branch, s.Pull.Head)
	if d := w.judge(s, gate.Stopped); d.Code != "head_changed" {
		t.Errorf("got %+v", d)
	}
}

func TestETags(t *testing.T) {
	w := start(t, hub.Options{})
	s := w.open()
	comments := func(add int) int {
		for range add {
			w.server.Comment(1, "visitor", "Nice")
		}
		return len(must(w.client.Evidence(t.Context(), s)).Comments)
	}
	if got := []int{comments(pageSize), comments(1)}; got[0] != pageSize || got[1] != pageSize+1 {
		t.Fatalf("a full page hid the next one: %v", got)
	}
	before := len(w.server.Requests())
	if got := comments(0); got != pageSize+1 {
		t.Errorf("got %d comments from the cache", got)
	}
	for _, r := range w.server.Requests()[before:] {
		if r.Status != http.StatusNotModified {
			t.Errorf("an idle poll cost %+v", r)
		}
	}
}

func TestWritesHappenOnce(t *testing.T) {
	post := func(status int, apply bool) hub.Fault { return hub.Fault{Method: "POST", Status: status, Apply: apply} }
	for name, c := range map[string]struct {
		fault     hub.Fault
		app, fail bool
	}{
		"lost reply":       {fault: hub.LostReply("")},
		"lost app's reply": {fault: hub.LostReply(""), app: true},
		"502 after":        {fault: post(502, true)},
		"422 in a race":    {fault: post(422, true)},
		"502 before":       {fault: post(502, false), fail: true},
		"lost request":     {fault: post(0, false), fail: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, hub.Options{AppToken: c.app})
			w.server.Fail(c.fault)
			if _, err := w.client.Open(t.Context(), w.proposal); is(err, Unavailable) != c.fail || !c.fail && err != nil {
				t.Fatalf("open: %v", err)
			}
			w.connect()
			p := w.open().Pull
			if c.app {
				w.server.SignIn("github-actions[bot]") // who did not open it
			}
			w.server.Comment(1, "visitor", gate.Trigger)
			w.server.Fail(c.fault)
			if _, err := w.client.Comment(t.Context(), Post{Pull: p.Number, Body: gate.Trigger}, w.self(p)); is(err, Unavailable) != c.fail || !c.fail && err != nil {
				t.Fatalf("comment: %v", err)
			}
			w.connect()
			made := must(w.client.Comment(t.Context(), Post{Pull: p.Number, Body: gate.Trigger}, w.self(p)))
			pulls := w.server.Pulls()
			if len(pulls) != 1 || pulls[0].Draft || len(pulls[0].Comments) != 2 || pulls[0].Comments[1].ID != made.ID {
				t.Errorf("got %+v and %+v", pulls, made)
			}
		})
	}
}

func TestNoCommentWithoutALook(t *testing.T) {
	w := start(t, hub.Options{})
	p := w.open().Pull
	w.server.Fail(hub.Fault{Method: "GET", Path: "/comments", Status: 500})
	if _, err := w.client.Comment(t.Context(), Post{Pull: p.Number, Body: gate.Trigger}, w.self(p)); !is(err, Unavailable) || w.server.Pulls()[0].Comments != nil {
		t.Errorf("got %v and %+v", err, w.server.Pulls())
	}
}

func TestFindsItsOwnPull(t *testing.T) {
	w := start(t, hub.Options{})
	if _, err := w.client.Open(t.Context(), Proposal{Base: "main", Branch: "unpushed", Title: "x"}); !is(err, Rejected) ||
		!strings.Contains(err.Error(), "head invalid") {
		t.Errorf("unpushed branch: %v", err)
	}
	w.open()
	if err := w.client.SetBody(t.Context(), 1, "New"); err != nil || w.open().Pull.Body != "New" {
		t.Errorf("got %v and %+v", err, w.server.Pulls())
	}
	if own, other := must(w.client.Base(t.Context(), branch)), must(w.client.Base(t.Context(), "other")); own != "main" || other != "" {
		t.Errorf("got bases %q and %q", own, other)
	}
	w.server.Edit(1, func(p *hub.Pull) { p.Closed = true })
	if p := w.open().Pull; p.Open || len(w.server.Pulls()) != 1 || must(w.client.Base(t.Context(), branch)) != "" {
		t.Errorf("after closing: %+v", w.server.Pulls())
	}
}

func TestErrors(t *testing.T) {
	w := start(t, hub.Options{})
	s := w.open()
	now := time.Now().UTC()
	spent := map[string]string{
		"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": strconv.FormatInt(now.Unix()+600, 10), "Date": now.Format(http.TimeFormat),
	}
	for _, c := range []struct {
		fault hub.Fault
		kind  Kind
		wait  time.Duration
	}{
		{hub.Fault{Status: 401, Message: "Bad " + hub.Token + "\x1b[2J"}, Unauthorized, 0},
		{hub.Fault{Status: 403}, Forbidden, 0},
		{hub.Fault{Status: 404}, NotFound, 0},
		{hub.Fault{Status: 422}, Rejected, 0},
		{hub.SecondaryLimit(90), Limited, 90 * time.Second},
		{hub.Fault{Status: 403, Message: "You have exceeded a secondary rate limit"}, Limited, time.Minute},
		{hub.Fault{Status: 429}, Limited, time.Minute},
		{hub.Fault{Status: 403, Header: spent}, Limited, 10 * time.Minute},
		{hub.Fault{Status: 503}, Unavailable, time.Minute},
		{hub.Fault{Times: -1}, Unavailable, time.Minute},
	} {
		c.fault.Path = "/timeline"
		w.server.Fail(c.fault)
		evidence, err := w.client.Evidence(t.Context(), s)
		e, ok := errors.AsType[*Error](err)
		if !ok || e.Kind != c.kind || e.Wait != c.wait || evidence.Pull.Number != 0 {
			t.Fatalf("%+v: got %#v", c, err)
		}
		if c.fault.Status != 0 && !strings.Contains(e.Error(), "(GET /repos/acme/shop/issues/1/timeline)") {
			t.Errorf("the request is not named: %v", e)
		}
		if shown := fmt.Sprintf("%v %#v %+v", err, err, w.client); strings.Contains(shown, hub.Token) || strings.Contains(shown, "\x1b") {
			t.Errorf("unsafe text: %q", shown)
		}
	}
	if _, err := Connect(t.Context(), append(w.server.Env(), "GH_TOKEN=wrong")); !is(err, Unauthorized) {
		t.Errorf("wrong token: %v", err)
	}
}
