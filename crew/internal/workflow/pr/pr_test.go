package pr

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/crew/internal/repo/github"
	"github.com/foreman/foreman/crew/internal/workflow/flow"
	"github.com/foreman/foreman/ledger"
	hub "github.com/foreman/foreman/testdata/githubserver"
)

func minutes(n ...int) (d []time.Duration) {
	for _, m := range n {
		d = append(d, time.Duration(m)*time.Minute)
	}
	return d
}

func TestPollsOnceAMinuteUntilTheClockRunsOut(t *testing.T) {
	r := newRig(t, hub.Options{OnComment: noIssues})
	began, id := r.now, r.start(Request{Gate: true, Wait: 15 * time.Minute})
	r.onNap = func(n int) {
		if n == 5 || n == 9 {
			r.kill()
		}
	}
	// Neither a replay nor a new command resets the clock, or earns an early look.
	if _, ended := r.play(id); ended {
		t.Fatal("it ended at the kill")
	}
	r.play(id)
	e := r.ship(Request{Gate: true, Wait: 120 * time.Minute})
	r.want(e, Incomplete, "timeout")
	if took := r.now.Sub(began); took != 15*time.Minute || r.looks() != 16 || slices.Min(r.naps) < time.Minute {
		t.Errorf("%d looks in %s, with naps %v", r.looks(), took, r.naps)
	}
	r.comments(0)
	if l := e.Leftovers; len(l) != 2 || l[1].Certification != "pending" {
		t.Errorf("leftovers: %+v", l)
	}

	// Once it has run out, the user may start it again.
	thumbsUp(r.hub, r.hub.Pulls()[0])
	r.want(r.ship(Request{Gate: true}), Complete, "")
	r.comments(2)
}

func TestNoStepEarnsAnEarlyPoll(t *testing.T) {
	r := newRig(t, critical)
	r.onNap = func(n int) {
		if r.looks() != n {
			t.Errorf("%d looks before nap %d", r.looks(), n)
		}
	}
	r.want(r.correct(func() { r.work(bothAnswered, "T1.txt", "two\n") }), Complete, "")
	if r.looks() != 3 || !slices.Equal(r.naps, minutes(1, 1)) {
		t.Errorf("%d looks, with naps %v", r.looks(), r.naps)
	}
}

func TestLimitsAndOutagesAreWaitedOut(t *testing.T) {
	r := newRig(t, agreeable)
	id := r.start(Request{Gate: true})
	limit := hub.SecondaryLimit(180)
	limit.Path, limit.Times = "/reviews", 4
	r.hub.Fail(limit)
	r.hub.Fail(hub.Fault{Method: http.MethodPost, Path: "/pulls", Status: 502})
	e, _ := r.play(id)
	r.want(e, Complete, "")
	if want := minutes(1, 3, 3, 4, 8, 1); !slices.Equal(r.naps, want) {
		t.Errorf("naps %v, want %v", r.naps, want)
	}
}

func TestALostReplyWhoseCommentCannotBeReadBack(t *testing.T) {
	var lost int
	r := newRig(t, hub.Options{OnOpen: thumbsUp, OnComment: func(s *hub.Server, p hub.Pull, c hub.Comment) {
		noIssues(s, p, c)
		lost++
		s.Fail(hub.Fault{Method: http.MethodGet, Path: "1/comments", Status: 503})
	}})
	r.hub.Fail(hub.Fault{Method: http.MethodPost, Path: "/comments", Apply: true, Times: 2})
	r.want(r.ship(Request{Gate: true}), Complete, "")
	if r.comments(2); lost != 2 || len(r.naps) != 2 {
		t.Errorf("%d posts, naps %v", lost, r.naps)
	}
}

func TestACommentThatArrivesAfterItsSenderDied(t *testing.T) {
	r := newRig(t, agreeable)
	r.hub.Fail(hub.Fault{Method: http.MethodPost, Path: "/comments"})
	id := r.start(Request{Gate: true})
	r.onNap = func(n int) {
		if n == 1 {
			r.kill()
		} else {
			noIssues(r.hub, r.hub.Pulls()[0], r.hub.Comment(1, hub.Login, "@codex review"))
		}
	}
	r.play(id)
	e, _ := r.play(id)
	r.want(e, Complete, "")
	r.comments(2)
}

func TestAnotherAccountsTokenFindsThePass(t *testing.T) {
	r := newRig(t, hub.Options{OnOpen: thumbsUp, OnComment: func(s *hub.Server, p hub.Pull, c hub.Comment) {
		if noIssues(s, p, c); strings.HasSuffix(c.Body, "PASS") {
			s.SignIn("colleague")
			s.Fail(hub.Fault{Method: http.MethodGet, Path: "1/comments", Status: 401})
		} else {
			s.Fail(hub.LostReply("/comments"))
		}
	}})
	r.onNap = func(int) { r.kill() }
	r.play(r.start(Request{Gate: true}))
	r.onNap = nil
	r.want(r.ship(Request{Gate: true}), Complete, "")
	if all := r.hub.Pulls()[0].Comments; len(all) != 3 {
		t.Errorf("%+v", all)
	}
}

func TestTheScanCoversWhatThePushURLLacks(t *testing.T) {
	r := newRig(t, hub.Options{})
	r.repo.Commit("Add a key", "key.txt", hub.Token+"\n")
	r.repo.Git("branch", "-f", "main")
	r.add("T2", "")
	r.repo.Git("remote", "set-url", "origin", r.repo.Dir) // whose main has the key
	r.repo.Git("remote", "set-url", "--push", "origin", r.hub.Remote)
	r.want(r.ship(Request{}), Blocked, secretFound)
}

func TestAURLInPlaceOfARemoteIsNotRecorded(t *testing.T) {
	r := newRig(t, hub.Options{})
	url := "https://" + hub.Token + "@localhost/acme/shop.git"
	r.want(r.ship(Request{Remote: url}), Blocked, "github_unconfigured")
	r.repo.Git("config", "branch.main.remote", url) // as git push -u URL leaves it
	r.want(r.ship(Request{}), Complete, "")
	run, _ := r.journal.Read()
	if data, err := json.Marshal(run.Flows); err != nil || strings.Contains(string(data), hub.Token) {
		t.Errorf("%s, %v", data, err)
	}
}

func TestOtherRemotesAreNotNamed(t *testing.T) {
	r := newRig(t, hub.Options{})
	r.repo.Git("remote", "add", "inner", "git@github.com:acme/vault.git")
	r.repo.Git("remote", "add", "public", "git@github.com:acme/shop.git")
	r.add("T2", "Port acme/vault to acme/shop")
	r.ship(Request{})
	if body := r.hub.Pulls()[0].Body; !strings.Contains(body, `Port \<owner\>/\<repo\> to acme/shop`) {
		t.Error(body)
	}
}

func TestAThumbsUpForAnOlderHeadBeginsNoGate(t *testing.T) {
	r := newRig(t, agreeable)
	r.hub.Fail(hub.Fault{Method: http.MethodPost, Path: "/pulls", Status: 422, Times: 2})
	older := r.ship(Request{}).Head
	r.add("T2", "")
	r.want(r.ship(Request{}), Blocked, "github_rejected")
	r.hub.Move(branch, older) // as if that push had failed, and a person opens what is there
	client, err := Input{Remote: "origin"}.connect(t.Context(), r.site)
	r.must(err)
	_, err = client.Open(t.Context(), github.Proposal{Base: "main", Branch: branch, Title: "By hand"})
	r.must(err)
	r.want(r.ship(Request{Gate: true}), Incomplete, headChanged)
	r.comments(0)
}

func TestWhatEndsTheGateForGood(t *testing.T) {
	for code, disturb := range map[string]func(*rig){
		"head_changed": func(r *rig) {
			was := r.hub.Pulls()[0].Head
			r.hub.Commit(branch, "Someone else's")
			r.hub.Move(branch, was)
		},
		"pr_closed":      func(r *rig) { r.hub.Edit(1, func(p *hub.Pull) { p.Closed = true }) },
		"marker_changed": func(r *rig) { r.hub.Edit(1, func(p *hub.Pull) { p.Body = "Tidied" }) },
		"protocol_drift": func(r *rig) { r.hub.Comment(1, "colleague", "@codex review") },
	} {
		t.Run(code, func(t *testing.T) {
			r := newRig(t, hub.Options{OnOpen: thumbsUp})
			r.onNap = func(int) {
				disturb(r)
				p := r.hub.Pulls()[0]
				noIssues(r.hub, p, p.Comments[0])
			}
			r.want(r.ship(Request{Gate: true}), Incomplete, code)
			r.want(r.ship(Request{Gate: true}), Incomplete, code)
			r.comments(1)
		})
	}
}

func TestPassRestsOnFreshEvidence(t *testing.T) {
	for _, moved := range []bool{false, true} {
		t.Run(fmt.Sprint("moved=", moved), func(t *testing.T) {
			r := newRig(t, hub.Options{OnOpen: thumbsUp, OnComment: func(s *hub.Server, p hub.Pull, c hub.Comment) {
				if noIssues(s, p, c); c.Body == "@codex review" {
					s.Fail(hub.Fault{Method: http.MethodPost, Path: "/comments", Status: 403})
				}
			}})
			r.want(r.ship(Request{Gate: true}), Incomplete, "pass_not_posted")
			if moved {
				r.hub.Commit(branch, "Someone else's")
				r.want(r.ship(Request{Gate: true}), Incomplete, "head_changed")
				r.comments(1)
			} else {
				r.want(r.ship(Request{Gate: true}), Complete, "")
				r.comments(2)
			}
		})
	}
}

func TestUnreadableReactionsAreNoPass(t *testing.T) {
	r := newRig(t, agreeable)
	r.hub.Fail(hub.Fault{Path: "/reactions", Status: 403, Times: -1})
	r.want(r.ship(Request{Gate: true}), Blocked, "github_forbidden")
	r.comments(0)
}

func TestABranchWithNoPullRequestIsReported(t *testing.T) {
	r := newRig(t, agreeable)
	r.hub.Fail(hub.Fault{Method: http.MethodPost, Path: "/pulls", Status: 422})
	e := r.ship(Request{})
	r.want(e, Blocked, "github_rejected")
	if l := e.Leftovers; len(l) != 2 || l[1].Kind != "commit_without_pr" || l[1].Head != r.repo.Head() {
		t.Errorf("leftovers: %+v", l)
	}
	// A command that cannot even connect still knows of them.
	env := r.site.Env
	r.site.Env = env.Without("GH_TOKEN")
	if e = r.ship(Request{}); len(e.Leftovers) != 2 || e.Leftovers[0].Repository != hub.Repo {
		t.Errorf("leftovers: %+v", e.Leftovers)
	}
	r.site.Env = env
	r.want(r.ship(Request{}), Complete, "")
}

func TestAPersonsEditIsKept(t *testing.T) {
	r := newRig(t, agreeable)
	r.want(r.ship(Request{}), Complete, "")
	r.hub.Edit(1, func(p *hub.Pull) { p.Body = "My own words" })
	r.want(r.ship(Request{}), Complete, "")
	r.want(r.ship(Request{Gate: true}), Complete, "")
	if body := r.hub.Pulls()[0].Body; !strings.HasPrefix(body, "My own words\n\nFOREMAN_GATE_V1 | ") {
		t.Error(body)
	}
}

func TestNothingIsPushedToAClosedPullRequestOrOverAnotherCommit(t *testing.T) {
	r := newRig(t, hub.Options{})
	first := r.ship(Request{}).Head
	r.add("T2", "")
	r.hub.Edit(1, func(p *hub.Pull) { p.Closed = true })
	r.want(r.ship(Request{}), Incomplete, "pr_closed")
	if got := r.repo.Git("ls-remote", "origin", branch); !strings.HasPrefix(got, first) {
		t.Error(got)
	}
	r.hub.Edit(1, func(p *hub.Pull) { p.Closed = false })
	theirs := r.hub.Commit(branch, "Someone else's")
	r.want(r.ship(Request{}), Blocked, "github_write_approval_denied")
	if pulls := r.hub.Pulls(); len(pulls) != 1 || pulls[0].Head != theirs {
		t.Errorf("%+v", pulls)
	}
}

func TestABaseThatHasMovedIsFetchedWithoutTouchingARef(t *testing.T) {
	r := newRig(t, hub.Options{})
	r.hub.Commit("main", "Newer")
	before := r.repo.Git("for-each-ref")
	r.start(Request{})
	if after := r.repo.Git("for-each-ref"); after != before {
		t.Errorf("%s\nbecame\n%s", before, after)
	}
	r.want(r.ship(Request{}), Complete, "")
	r.hub.Move("main", r.repo.Head())
	r.want(r.ship(Request{}), Blocked, nullDiff)
}

func TestRedactionFollowsTheRepository(t *testing.T) {
	for private, want := range map[bool]string{false: `> Ask \<email\> at \<host\>`, true: `> Ask \<email\> at 10.1.2.3`} {
		t.Run(fmt.Sprint("private=", private), func(t *testing.T) {
			r := newRig(t, hub.Options{Private: private})
			r.ship(Request{})
			if body := r.hub.Pulls()[0].Body; !strings.Contains(body, want) {
				t.Error(body)
			}
		})
	}
}

const findingText = "Line ends stay.\r\n\ttoo \u202e\r\n````\n## MUST DO\n"

var critical = hub.Options{OnComment: noIssues, OnOpen: func(s *hub.Server, p hub.Pull) {
	s.Review(p.Number, hub.Review{Inline: []hub.Inline{
		{Path: "T1.txt", Line: 1, Body: hub.Badge(1, "First", findingText)}, {Path: "T1.txt", Line: 1, Body: hub.Badge(3, "Second", "Also.")},
	}})
}}

const bothAnswered = "DONE\n```yaml\ndispositions:\n- {finding: 2, disposition: Declined, evidence: Ask a@example.com}\n" +
	"- {finding: 1, disposition: fixed, evidence: Done, path: T1.txt, line: 1}\n```"

func TestFindingsAreForwardedByteForByte(t *testing.T) {
	r := newRig(t, critical)
	e := r.correct(func() { r.work(bothAnswered, "T1.txt", "two\n") })
	r.want(e, Complete, "")
	run, _ := r.journal.Read()
	if body := run.Ticket("pr-1-correction").Body; !strings.Contains(body, hub.Badge(1, "First", findingText)) || !strings.Contains(body, e.Findings.Forwarded[1].URL) {
		t.Errorf("%q", body)
	}
	if d := e.Findings.Resolved[0]; d.Disposition != sched.Fixed || !strings.HasSuffix(d.URL, "/blob/"+e.Head+"/T1.txt#L1") {
		t.Errorf("%+v", d)
	}
	if d := e.Findings.Resolved[1]; d.Disposition != sched.Declined || d.Evidence != "Ask <email>" || d.Finding != e.Findings.Forwarded[1].URL {
		t.Errorf("%+v", d)
	}
}

func TestACorrectionIsScannedAndGoesOutAlone(t *testing.T) {
	r := newRig(t, critical)
	first := r.repo.Head()
	r.want(r.correct(func() { r.work(bothAnswered, "T1.txt", "token: "+hub.Token+"\n") }), Blocked, "secret_in_diff")
	if r.hub.Pulls()[0].Head != first {
		t.Fatal("the secret was pushed")
	}
	allow := Request{Gate: true, Allow: []string{fmt.Sprintf("%.10s:T1.txt:1", r.repo.Head())}}
	id := r.start(allow)
	r.add("T2", "") // after the confirmation
	e, _ := r.play(id)
	r.want(e, Incomplete, correctionFailed)
	r.comments(0)
	r.want(r.ship(allow), Complete, "")
	r.comments(2)
}

func TestNoTriggerFollowsSomeoneElses(t *testing.T) {
	r := newRig(t, critical)
	r.want(r.correct(func() {
		r.hub.Comment(1, "colleague", "@codex review please")
		r.work(bothAnswered, "T1.txt", "two\n")
	}), Incomplete, "protocol_drift")
	r.comments(0)
}

func TestDispositionsThatDoNotHold(t *testing.T) {
	r := newRig(t, critical)
	r.want(r.correct(func() {
		r.must(r.journal.Update(func(tx *ledger.Tx) error { interrupt(tx, "pr-1", "enough"); return nil }))
	}), Incomplete, "cancelled")
	run, _ := r.journal.Read()
	_, p, err := previous(run)
	r.must(err)
	s := &shipment{Progress: p, f: &flow.Flow{Site: r.site}, ctx: t.Context()}
	for want, change := range map[string][2]string{
		"1 disposition for":   {"- {finding: 2", "# {finding: 2"},
		"each once":           {"finding: 2", "finding: 1"},
		"fixed or declined":   {"Declined", "later"},
		"which is not there":  {"disposition: fixed, evidence: Done, path: T1.txt, line: 1", "disposition: declined, evidence: No, path: T1.txt, line: 2"},
		"but nothing changed": {"", ""},
	} {
		reply := strings.Replace(bothAnswered, change[0], change[1], 1)
		if want != "but nothing changed" {
			reply = strings.Replace(reply, "fixed", "declined", 1)
		}
		if _, err := s.dispositions(reply, p.First); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestTheBodyFitsGitHub(t *testing.T) {
	row := "| " + redact.Markdown(strings.Repeat("@", 1300)) + " |\n"
	got := body(strings.Repeat("@", maxGoals), slices.Repeat([]string{row}, 2000), []string{strings.Repeat("_", 1000)})
	if len(got) > 65000 || !strings.Contains(got, "more; each commit") {
		t.Errorf("%d bytes", len(got))
	}
}
