//go:build realcli && runners

package main

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/foreman/foreman/ledger"
	ms "github.com/foreman/foreman/testdata/modelserver"
)

// placeRig is a realRig whose work runs in the engine or the cluster of .ci/place.
type placeRig struct {
	*realRig
	runner string
}

// inImage is an agent that needs only BusyBox. As a worker it leaves a draft, and finishes once the file "go" is in its workspace.
const inImage = `agents:
  mine:
    family: test
    command:
      - sh
      - -c
      - |
        [ "$FOREMAN_ROLE" = worker ] || { echo PASS; exit; }
        echo "call in $(hostname) with key ${#KEY} and home-variable [$PRIVATE]" >>sum.go
        until [ -e go ]; do sleep 0.2; done
        rm go
        echo DONE
`

func newPlaceRig(t *testing.T, runner, config string, pick ms.Picker) *placeRig {
	place := os.Getenv("PLACE")
	if place == "" {
		t.Fatal("this test runs under .ci/runners, which gives it an engine and a cluster of its own")
	}
	r := &placeRig{newRealRig(t, pick, "none"), runner}
	for _, name := range []string{"KUBECONFIG", "CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF"} {
		r.Env = append(r.Env, name+"="+os.Getenv(name))
	}
	kubectl, err := exec.LookPath("kubectl")
	r.must(err)
	r.must(os.Symlink(kubectl, filepath.Join(r.Bin, "kubectl")))
	r.Env = append(r.Env, "MY_KEY=open-sesame", "PRIVATE=at-home")
	r.config("runner: " + runner + "\n" + config)
	return r
}

func scripted(t *testing.T, runner, more string) *placeRig {
	return newPlaceRig(t, runner, "image: localhost/work:1\n"+quickGate+"env: {KEY: $MY_KEY}\n"+inImage+more, ms.ByMarker(nil))
}

// admin runs kubectl with every right.
func (r *placeRig) admin(args string) string {
	r.t.Helper()
	return r.Sh(r.repo, "kubectl --kubeconfig "+filepath.Join(os.Getenv("PLACE"), "admin.kubeconfig")+" "+args)
}

func (r *placeRig) await(what string, holds func() bool) {
	r.t.Helper()
	for range 4 { // a cluster on a busy machine takes its time
		if eventually(holds) {
			return
		}
	}
	r.foreman(0, "status")
	r.t.Fatalf("never true: %s", what)
}

// boxes lists the run's containers or pods that are not on their way out.
func (r *placeRig) boxes() []string {
	label := "foreman/run=" + r.status().Run.ID
	if r.runner == "container" {
		return strings.Fields(r.Sh(r.repo, "podman ps -a --format '{{.Names}}' --filter label="+label))
	}
	return strings.Fields(r.admin("get pods -o name -l " + label + " | cut -d/ -f2"))
}

func (r *placeRig) in(box, script string) string {
	if r.runner == "container" {
		return r.Sh(r.repo, "podman exec "+box+" sh -c '"+script+"' 2>&1 || :")
	}
	return r.admin("exec -c workspace " + box + " -- sh -c '" + script + "' 2>&1 || :")
}

// atWork waits until a worker has made that many calls, and returns its box.
func (r *placeRig) atWork(calls int) (box string) {
	r.t.Helper()
	r.await("a worker is at work", func() bool {
		for _, box = range r.boxes() {
			if strings.HasPrefix(box, "foreman-work-") && strings.Count(r.in(box, "cat /foreman/*/work/sum.go"), "call in") == calls {
				return true
			}
		}
		return false
	})
	return box
}

func (r *placeRig) start() {
	r.foreman(0, "add", r.sumTicketFile())
	r.foreman(0, "approve", "--yes")
}

func (r *placeRig) letFinish(box string) { r.in(box, "cd /foreman/*/work && : >go") }

func (r *placeRig) killScheduler() {
	r.Sh(r.repo, "kill -9 $(cat .git/foreman/scheduler.lock)")
	r.await("the scheduler is dead", func() bool { return !locked(filepath.Join(r.repo, ".git", "foreman", "scheduler.lock")) })
}

func (r *placeRig) delivers(attempts int) string {
	r.t.Helper()
	r.await("the ticket is integrated", func() bool { return r.status().Tickets[0].State == ledger.Integrated })
	if got := r.status().Tickets[0].Attempts; len(got) != attempts {
		r.t.Errorf("it took %d attempts, not %d: %+v", len(got), attempts, got)
	}
	r.foreman(0, "land", "--yes")
	r.leavesNothing()
	return r.Sh(r.repo, "cat sum.go")
}

func (r *placeRig) leavesNothing() {
	r.t.Helper()
	r.await("no workspace is left", func() bool { return len(r.boxes()) == 0 })
}

func (r *placeRig) journal() string { return r.Sh(r.repo, "cat .git/foreman/runs/*/journal.jsonl") }

func TestPodmanJob(t *testing.T)     { t.Parallel(); wholeJob(t, "container") }
func TestKubernetesJob(t *testing.T) { t.Parallel(); wholeJob(t, "kubernetes") }

// A ticket goes through setup, a killed scheduler, a commit hook and signing, and no key is left lying about.
func wholeJob(t *testing.T, runner string) {
	r := scripted(t, runner, "setup: echo made >made.txt\ncopy: [local.env]\n")
	r.Write(filepath.Join(r.repo, "local.env"), "copied\n")
	r.Sh(r.repo, `printf '#!/bin/sh\ntest -e /foreman && test -e made.txt && echo hooked >>sum.go && git add sum.go\n' >.git/hooks/pre-commit
		printf '#!/bin/sh\ncat >/dev/null; echo "\n[GNUPG:] SIG_CREATED " >&2; echo SIGNED-AT-HOME\n' >../signer
		chmod +x .git/hooks/pre-commit ../signer; git config gpg.program "$PWD/../signer"; git config commit.gpgSign true`)

	out, _ := r.foreman(0, "doctor", "--yes")
	r.holds("doctor", out, "the image localhost/work:1 starts", "test -s go.mod passed")
	out, errs := r.foreman(2, "run", r.sumTicketFile())
	r.holds("the sheet", out+errs, "Runs in", "localhost/work:1", "inside its container", "!has not been checked")
	r.foreman(0, "approve", "--yes")
	box := r.atWork(1)

	out, _ = r.foreman(0, "diff", "T1")
	r.holds("the live diff", out, "+call in", "!made.txt", "!local.env")
	out, _ = r.foreman(0, "try", "--", "sh", "-c", `cat made.txt local.env; echo "$KEY" "$HOME" "$(id -u)"`)
	r.holds("try", out, "made\ncopied\nopen-sesame /foreman/home 1")
	r.holds("every process's arguments", r.Sh(r.repo, "cat /proc/[0-9]*/cmdline 2>/dev/null || :"), "foreman-session", "!open-"+"sesame")
	if files := r.in(box, "find /foreman -type f 2>/dev/null | xargs grep -ls open-sesam[e]; :"); files != "" {
		t.Errorf("the key is in %s", files)
	}

	r.killScheduler()
	r.letFinish(box)
	r.foreman(0, "resume")
	work := r.delivers(1)
	r.holds("the work", work, "with key 11 and home-variable []\nhooked\n")
	if strings.Count(work, "call in") != 1 {
		t.Errorf("the worker was called again:\n%s", work)
	}
	r.holds("the commit", r.Sh(r.repo, "git cat-file commit HEAD"), "SIGNED-AT-HOME", "author Test")
	r.holds("what foreman stored", r.Sh(r.repo, "grep -rl open-sesame .git/foreman || :"), "!.git")
	r.foreman(0, "clean", "--yes")
}

func TestPodmanRemoved(t *testing.T) {
	t.Parallel()
	takenAway(scripted(t, "container", ""), func(r *placeRig, box string) { r.Sh(r.repo, "podman rm -fv "+box) })
}

func TestKubernetesDeletedPod(t *testing.T) {
	t.Parallel()
	takenAway(scripted(t, "kubernetes", ""), func(r *placeRig, box string) { r.admin("delete pod " + box) })
}

// The retry starts from a snapshot that nobody asked for, and the loss counts against nothing.
func takenAway(r *placeRig, remove func(*placeRig, string)) {
	r.start()
	box := r.atWork(1)
	r.await("the files are saved", func() bool { return r.Sh(r.repo, `grep -l '"saved"' .git/foreman/remote/*.json || :`) != "" })
	remove(r, box)
	r.letFinish(r.atWork(2))
	r.delivers(2)
	r.holds("the journal", r.journal(), `"evicted"`, `!"counted":true`)
}

// A pause keeps the work, and a cancel leaves nothing.
func TestPodmanPauseAndCancel(t *testing.T) {
	t.Parallel()
	r := scripted(t, "container", "")
	r.start()
	r.atWork(1)
	r.foreman(0, "pause")
	r.leavesNothing()
	r.foreman(0, "resume")
	r.atWork(2)
	r.foreman(0, "cancel", "--yes", "T1")
	r.leavesNothing()
	label := strings.TrimSpace(r.Sh(r.repo, `printf 'node\0%s' "$PWD/.git" | sha256sum | cut -c1-12`))
	r.holds("the volumes", r.Sh(r.repo, "podman volume ls -q"), label)
	r.foreman(0, "clean", "--yes")
	r.holds("the volumes after clean", r.Sh(r.repo, "podman volume ls -q"), "!"+label)
}

// A container that was stopped, as at a reboot, still has the work, and counts against nothing. And the user can take it over there.
func TestPodmanRestartAndTakeover(t *testing.T) {
	t.Parallel()
	r := scripted(t, "container", "")
	r.start()
	r.Sh(r.repo, "podman stop "+r.atWork(1))
	r.atWork(2)
	shell := r.command(t.Context(), "takeover", "--shell", "T1")
	terminal, err := pty.Start(shell)
	r.must(err)
	defer func() { _ = terminal.Close() }()
	fmt.Fprintln(terminal, `test -t 0 && echo "by hand with $KEY in $PWD" >>sum.go; exit`)
	said, _ := io.ReadAll(terminal) // a terminal ends with an error
	if err := shell.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
	r.holds("the work", r.delivers(3), "]\ncall in", "]\nby hand with open-sesame in /foreman/")
	r.holds("the journal", r.journal(), "its container was restarted", `!"counted":true`)
}

func TestPodmanBadImage(t *testing.T) {
	t.Parallel()
	r := newPlaceRig(t, "container", "image: localhost/bare:1\n"+quickGate+inImage, ms.ByMarker(nil))
	out, _ := r.foreman(1, "doctor", "--yes")
	r.holds("doctor", out, "the image lacks git")
	out, errs := r.foreman(3, "run", "--yes", r.sumTicketFile())
	r.holds("the run", out+errs, "the image lacks git", "foreman resume")
	r.leavesNothing()
}

// It runs alone, before the parallel tests, since it takes the cluster from them.
func TestKubernetesAPIServerAway(t *testing.T) {
	r := scripted(t, "kubernetes", "")
	r.start()
	box := r.atWork(1)
	place := os.Getenv("PLACE")
	r.Sh(place, "kill -9 $(cat apiserver.pid)")
	r.await("the ticket says why it waits", func() bool { return strings.Contains(r.status().Tickets[0].Reason, "out of reach") })

	// The worker finishes meanwhile. The node's side of its volume needs no API server.
	r.Sh(place, `for work in $(dirname /var/lib/kubelet/pods/*/volumes/*/foreman/*/work/sum.go); do : >$work/go; until [ -L $work/../steps/*/exit ]; do sleep 0.1; done; done`)
	r.Sh(place, "sh apiserver")
	r.await("the API server is back", func() bool { return r.admin("get --raw /readyz 2>&1 || :") == "ok" })
	if work := r.delivers(1); strings.Count(work, "call in "+box) != 1 || strings.Count(work, "\n") != 1 {
		t.Errorf("the work is not that of the one call:\n%s", work)
	}
}

// A pod that cannot start shows the cluster's reason, and the work goes on by itself once there is room.
func TestKubernetesQuota(t *testing.T) {
	t.Parallel()
	r := scripted(t, "kubernetes", "kubernetes: {namespace: tight}\n")
	r.admin("-n tight create quota room --hard pods=0")
	r.start()
	r.await("the ticket shows the reason", func() bool { return strings.Contains(r.status().Tickets[0].Reason, "exceeded quota: room") })
	// With room for one pod, the baseline's must make way for the worker's.
	r.admin(`-n tight patch quota room -p '{"spec": {"hard": {"pods": "1"}}}'`)
	r.await("the worker has a pod", func() bool { return strings.Contains(r.admin("-n tight get pods 2>&1"), "foreman-work-") })
	r.foreman(0, "cancel", "--yes", "T1")
	r.await("no Job is left", func() bool { return r.admin("-n tight get jobs -o name") == "" })
	r.holds("the journal", r.journal(), `!"counted":true`)
}

func TestKubernetesRefusals(t *testing.T) {
	t.Parallel()
	out, _ := scripted(t, "kubernetes", "kubernetes: {namespace: default}\n").foreman(1, "doctor", "--yes")
	r := scripted(t, "kubernetes", "kubernetes: {secret: no-such-keys}\n")
	r.holds("doctor without the Role", out, "you may not create jobs.batch")
	out, errs := r.foreman(3, "run", "--yes", r.sumTicketFile())
	r.holds("a run without its Secret", out+errs, `secret "no-such-keys" not found`, "foreman resume")
}

// The real CLI works in a pod with a sidecar and a key from a Secret. Its conversation goes on in another pod.
func TestKubernetesClaude(t *testing.T) {
	t.Parallel()
	first := ms.NewScript(ms.Run("wget -qO sum.go http://127.0.0.1:8080/page"), ms.Say("DONE\nFIRST-REPORT"))
	told := ms.NewScript(ms.Run("hostname >sum_test.go"), ms.Say("DONE"))
	r := newPlaceRig(t, "kubernetes", "image: localhost/claude:1\n"+quickGate+"kubernetes: {secret: claude-keys, template: pod.yaml}\n",
		func(request ms.Request) *ms.Script {
			if strings.Contains(request.Text, verifierMark) {
				return ms.NewScript(ms.Say("PASS"))
			} else if strings.Contains(request.Text, "USE-INTEGERS") {
				return told
			}
			return first
		})
	r.Write(filepath.Join(r.repo, "pod.yaml"), `spec:
  containers:
    - name: workspace
      env: [{name: SHELL, value: /usr/bin/bash}, {name: CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC, value: "1"}]
    - name: server
      image: localhost/bare:1
      command: [sh, -c, "echo from-the-sidecar >/tmp/page; exec httpd -f -p 8080 -h /tmp"]
      securityContext: {runAsUser: 99, runAsNonRoot: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`)
	r.admin(fmt.Sprintf("create secret generic claude-keys --from-literal ANTHROPIC_API_KEY=%s --from-literal ANTHROPIC_BASE_URL=%s", ms.ClaudeKey, r.serveOnNode()))

	out, _ := r.foreman(0, "doctor", "--yes")
	r.holds("doctor", out, "has a login; bills an API key")
	r.foreman(0, "run", "--yes", r.sumTicketFile())
	r.leavesNothing()
	r.foreman(0, "tell", "T1", "USE-INTEGERS")
	r.holds("the work", r.delivers(2), "from-the-sidecar")
	r.holds("the resumed request", told.Last().Text, "FIRST-REPORT", "wget -qO")
	r.holds("the journal", r.journal(), "!"+ms.ClaudeKey, `!"rebuilt":true`)
}

// The real Codex CLI works and verifies in a container, where its own sandbox cannot run.
func TestPodmanCodex(t *testing.T) {
	t.Parallel()
	worker := ms.NewScript(ms.Run("echo made-by-$(id -u) >sum.go"), ms.Say("DONE"))
	verifier := ms.NewScript(ms.Run("cat sum.go"), ms.Say("PASS"))
	defer func() { t.Log("the worker's command gave", worker.Last().Results) }()
	r := newPlaceRig(t, "container", "image: localhost/codex:1\n"+quickGate+"env: {OPENAI_API_KEY: $OPENAI_API_KEY}\n",
		ms.ByMarker(map[string]*ms.Script{workerMark: worker, verifierMark: verifier}))
	settings := strings.ReplaceAll(r.Sh(r.Home, "cat .codex/config.toml"), r.server.URL, r.serveOnNode())
	r.Write("image/settings.toml", settings)
	r.Write("image/usr/bin/codex", "#!/bin/sh\nmkdir -p ~/.codex && cp -n /settings.toml ~/.codex/config.toml\nexec /codex \"$@\"\n")
	r.Sh(r.Home, "cp -a "+os.Getenv("PLACE")+"/root/. image && cp $(find "+os.Getenv("FOREMAN_TEST_CLIS")+"/@openai -type f -path '*/vendor/*/bin/codex*' ! -name '*voice*') image/ && chmod -R a+rX image && "+
		"chmod 755 image/usr/bin/codex && tar -C image -cf - . | podman import --quiet --change 'USER 1234' --change 'ENV PATH=/usr/bin:/bin' - localhost/codex:1")

	out, _ := r.foreman(0, "doctor", "--yes", "--consent", "codex")
	r.holds("doctor", out, "workhorse: codex", "!claude", "!sandbox does not work")
	r.foreman(0, "run", "--yes", r.sumTicketFile())
	r.holds("the work", r.delivers(1), "made-by-1234")
	r.holds("what the verifier's command printed", verifier.Last().Results[0], "made-by-1234")
}

// serveOnNode returns an address at which pods reach the scripted model.
func (r *placeRig) serveOnNode() string {
	listener, err := net.Listen("tcp", "192.0.2.1:0")
	r.must(err)
	model, err := url.Parse(r.server.URL)
	r.must(err)
	server := &http.Server{Handler: httputil.NewSingleHostReverseProxy(model)}
	go func() { _ = server.Serve(listener) }()
	r.t.Cleanup(func() { _ = server.Close() })
	return "http://" + listener.Addr().String()
}
