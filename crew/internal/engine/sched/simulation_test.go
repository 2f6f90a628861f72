package sched_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"reflect"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/foreman/foreman/crew/internal/engine/sched"
	"github.com/foreman/foreman/ledger"
)

var schedules = flag.Int("schedules", 0, "how many fault schedules to simulate, if not the usual number")

// TestSimulation plays seeded schedules of requests, faults and kills against the
// audit. A failure prints its schedule as a transcript, which testdata can keep.
func TestSimulation(t *testing.T) {
	n := 2000
	if info, _ := debug.ReadBuildInfo(); info != nil && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		n = 300 // the core has no goroutines, so the detector only slows it
	}
	if *schedules > 0 {
		n = *schedules
	}
	const shards = 4
	for shard := range shards {
		t.Run(strconv.Itoa(shard), func(t *testing.T) {
			t.Parallel()
			for seed := shard; seed < n; seed += shards {
				simulate(t, seed)
			}
		})
	}
}

type simulation struct {
	*rig
	*rand.Rand
	ids     []string
	trouble float64 // the chance that a job goes wrong
	script  []string
}

func simulate(t *testing.T, seed int) {
	s := &simulation{rig: newRig(), Rand: rand.New(rand.NewPCG(uint64(seed), 1))}
	defer func() {
		if p := recover(); p != nil {
			transcript, _ := transcribe(strings.Join(append(s.script, "> status\n"), "\n"))
			t.Fatalf("schedule %d:\n%s\n%v\n%s", seed, transcript, p, debug.Stack())
		}
	}()
	s.trouble = []float64{0, .05, .1, .1, .2, .3, .5, .95}[s.IntN(8)]
	s.setUp()
	for range s.IntN(90) {
		s.disturb()
	}
	s.settle()
	s.mend()
	if seed%20 == 0 {
		s.reread()
	}
}

func (s *simulation) do(words ...string) {
	command := strings.Join(words, " ")
	s.script = append(s.script, "> "+command)
	if refusal := s.exec(command); refusal != nil {
		require(refusal.Error() != "", "%s was refused with no reason", command)
	}
}

// oneOf picks among choices that | separates.
func (s *simulation) oneOf(choices string) string {
	all := strings.Split(choices, "|")
	return all[s.IntN(len(all))]
}

func (s *simulation) chance(p float64) bool { return s.Float64() < p }

func (s *simulation) setUp() {
	s.do("config", s.oneOf("gates=|gates=test|gates=test|gates=vet,test"), s.oneOf("|final_gates=e2e"), s.oneOf("crew=1|crew=2|crew=4"),
		s.oneOf("|gate_jobs=1|gate_jobs=2"), s.oneOf("|||agents=claude|agents=claude,codex,gemini|agents=claude,codex,gemini|agents="),
		s.oneOf("||||unconsented=codex"), s.oneOf("||||verify=panel"), s.oneOf("|||||revise=once"))
	for i := range 1 + s.IntN(4) {
		s.ids = append(s.ids, string(rune('A'+i)))
		s.add(i, s.oneOf("|||||||scout|seat=codex|class=fast|class=frontier|rounds=2 seat=claude reviewers=claude,codex"))
	}
	s.do(s.oneOf("approve|approve|approve|approve|approve A|approve terms=no|status"))
}

func (s *simulation) add(i int, more string) {
	after := ""
	if i > 0 && s.chance(.4) {
		after = "after=" + s.ids[s.IntN(i)]
	}
	s.do("add", s.ids[i], after, more, s.oneOf("|||paths=lib/**|paths=LIB/*.go|paths=**|paths=README.md"), s.oneOf("|||gates=own"))
}

func (s *simulation) disturb() {
	jobs := s.unperformed()
	switch n := s.IntN(100); {
	case n < 65 && len(jobs) > 0:
		s.end(jobs[s.IntN(len(jobs))])
	case s.down && s.chance(.6):
		s.do("revive")
	case n%10 == 0:
		s.do("kill", s.oneOf("|deciding"))
	default:
		s.ask()
	}
}

func (s *simulation) ask() {
	i := s.IntN(len(s.ids))
	id := s.ids[i]
	switch n := s.IntN(100); {
	case n < 45:
		s.do(s.oneOf("tell|tell|tell|retry|retry|accept|accept|cancel|halt|reserve|takeover|takeover"), id, "text=more", s.oneOf("|||up|gates|converse"))
	case n < 50:
		s.do("widen", id, s.oneOf("stray.go|lib/**"))
	case n < 57:
		s.add(i, s.oneOf("|text=v2|text=v3|commit=fix|scout")+s.sameClass(id))
	case n < 61:
		s.do("config", s.oneOf("gates=|gates=test|gates=lint|final_gates=|final_gates=e2e|setup=ci|verify=panel|verify=blind|"+
			"revise=once|revise=never|red_proof=false|agents=claude|agents=codex,gemini|crew=1|gate_retries=0|other_gates=1|other_gates=0"))
		s.do("approve")
	case n < 65 && s.foreign():
		s.do(s.oneOf("adopt|restore"))
	case n < 63 && s.ref == s.run.Tip:
		s.do("commit run-branch")
	default:
		s.do(s.oneOf("approve|approve|approve|approve " + id + "|pause|pause|resume|resume|resume|resume|resume allow-red|resume usd=4|" +
			"resume usd=0|sleep 20m|sleep 3h|consent codex|commit target|follow|merge|land|land begin|land end|land end|land fail|" +
			"flow p|flow q review|flow p end|deliver S|" + s.oneOf("status|status|close")))
	}
}

// sameClass keeps a revision from lowering the class, which is the user's right and would blunt the audit.
func (s *simulation) sameClass(id string) string {
	return " class=" + string(s.run.Ticket(id).Latest().Class)
}

func (s *simulation) unperformed() []*ledger.Job { return slices.DeleteFunc(s.running(), s.performed) }

func (s *simulation) end(j *ledger.Job) {
	const account = "fault=usage_limit resets=1h|fault=usage_limit resets=-1m|fault=usage_limit|fault=auth_failure|fault=outage|fault=outage only=|fault=context_full|" +
		"fault=model_error|fault=refused|fault=timeout|fault=malformed|fault=lost|hollow"
	var how string
	switch {
	case j.Last().Stop != "" && s.chance(.6):
		how = "fault=interrupted"
	case j.Kind == ledger.JobAgent && s.run.OverBudget(ledger.Usage{USD: 1}) && s.chance(.3):
		how = "fault=budget"
	case !s.chance(s.trouble):
		if j.Stage == ledger.StageWork && s.chance(.2) && j.Call.Write && s.run.Ticket(j.Ticket).WriteSet.Covers("lib/a_test.go") {
			how = "changes=lib/a.go,lib/a_test.go"
		} else if j.Call != nil && j.Call.Reader != "" && s.trouble > 0 {
			how = s.oneOf("disputes|disputes|word=FAIL")
		}
	case s.chance(.15):
		how = s.oneOf("fault=lost|fault=lost|fault=disk_full|fault=foreman_error") + s.oneOf("| moved")
	case j.Kind == ledger.JobManual:
		how = "changes="
	case j.Stage == ledger.StageWork:
		how = s.oneOf(s.oneOf(account) + "|word=BLOCKED|word=NEEDS_CONTEXT|changes=stray.go|" + s.oneOf("changes=|fault=setup_failed"))
	case j.Stage == ledger.StageTriage:
		how = s.oneOf(s.oneOf(account) + "|cause=capability|cause=outside")
	case j.Kind == ledger.JobAgent:
		how = s.oneOf(s.oneOf(account+"|fault=void") + "|word=FAIL")
	case j.Kind == ledger.JobCommit:
		how = "fault=" + s.oneOf("conflict|hook_rejected|message_rejected|signing_failed|hooks_changed|setup_failed")
	case j.Kind == ledger.JobIntegrate:
		how = s.oneOf("fault=conflict in=go.mod|fault=conflict in=go.mod|red=test|red=e2e|red=own|fault=signing_failed|fault=setup_failed|hollow")
	case j.Kind != ledger.JobAdvance:
		how = s.oneOf("red=test|red=test|red=own|fault=setup_failed|hollow")
	}
	if strings.HasPrefix(how, "red=") {
		how += s.oneOf("| once| once| everywhere") + s.oneOf("|| failing=TestA| failing=TestB")
	}
	if how == "hollow" && j.Call != nil && j.Call.Role == "lead" {
		how = "fault=malformed" // the performer parses the lead's reply
	}
	s.do("end", j.Name, how)
}

// settle lets the run go on with no user, faults and kills included, until it is at rest.
func (s *simulation) settle() {
	s.do("config other_gates=0")
	for _, f := range s.run.Flows {
		s.do("flow", f.ID, "end")
	}
	for range 1500 {
		if s.down {
			s.do("revive")
		}
		jobs := s.unperformed()
		busy := len(jobs) > 0 || !s.wake.IsZero()
		require(sched.Active(s.run, s.world, s.now) == busy, "Active is not %v", busy)
		switch {
		case !busy:
			s.auditRest()
			return
		case len(jobs) == 0:
			require(s.wake.After(s.now), "the scheduler would wake in the past")
			s.do("sleep", s.wake.Sub(s.now).String())
		case s.chance(.02):
			s.do("kill")
			jobs = s.unperformed()
			s.end(jobs[s.IntN(len(jobs))])
			s.do("kill", s.oneOf("|deciding"))
		default:
			s.end(jobs[s.IntN(len(jobs))])
		}
	}
	require(false, "the run does not come to rest")
}

// mend does what every reason asks of the user. With no more faults, all must then land.
func (s *simulation) mend() {
	s.trouble = 0
	s.do("land fail")
	s.do("config agents=claude,codex,gemini")
	s.do("consent codex")
	for round := 0; s.run.Open(); round++ {
		require(round < 4, "the run does not finish, though nothing goes wrong any more")
		if s.foreign() {
			s.do("restore")
		}
		s.do("resume usd=0")
		s.settle()
		for _, t := range slices.Clone(s.run.Tickets) {
			switch {
			case t.Reason.Code == ledger.Unapproved && t.Proposal == nil:
				s.do("add", t.ID, "class="+string(t.Class), strings.TrimPrefix(string(t.Kind), "build"))
			case !t.State.Moving() && !t.State.Delivered():
				s.do("retry", t.ID)
			}
		}
		s.do("approve")
		s.settle()
		if !slices.ContainsFunc(s.run.Tickets, func(t *ledger.Ticket) bool { return !t.State.Delivered() }) {
			s.do("land")
		}
	}
	s.settle()
}

// reread requires that the events, once they have been JSON, fold to the same state.
func (s *simulation) reread() {
	var journal []line
	for _, l := range s.journal {
		read := line{at: l.at}
		for _, e := range l.events {
			fresh := reflect.New(reflect.TypeOf(e).Elem()).Interface().(ledger.Event)
			require(json.Unmarshal(must(json.Marshal(e)), fresh) == nil, "a %T cannot be read back", e)
			read.events = append(read.events, fresh)
		}
		journal = append(journal, read)
	}
	state := func(r *ledger.Run) string {
		return string(must(json.Marshal(r))) + fmt.Sprint(sched.Waits(r, s.world, s.now))
	}
	require(state(replay(journal)) == state(s.run), "the journal does not hold the whole state")
}
