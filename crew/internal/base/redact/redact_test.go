package redact

import (
	"encoding/json"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// The made-up credentials are joined here so that no scanner finds them in this file.
var (
	githubToken = "ghp" + "_Zx81Qw72Er63Ty54Ui45Op36As27Df18Gh09"
	awsKey      = "AKIA" + "Q3ZT7WXK5NVB2MHJ"
	modelKey    = "sk-ant-" + "api03-" + strings.Repeat("Zx81Qw72Er", 9) + "63TAA"
	random      = "q8Zr2LxW" + "v7Nk4TbY9sHd"
	keyLine     = strings.Repeat("MIIEvQ7BADANBgkq", 4)
	privateKey  = "-----BEGIN " + "PRIVATE KEY-----\n" + keyLine + "\n" + keyLine + "\n-----END PRIVATE KEY-----"
)

var options = Options{
	Home: "/srv/people/mark", Names: []string{"mark", "Zoë Example"}, Host: "desk-7.example.net",
	Repos: []string{"acme/ledger"}, Secrets: []string{"open-sesame"},
}

const commit = "23652c4dac90ab4069dde1d3dcaeb6fc88d0a9da"

var ordinary = []string{
	"Run 20261225-1313-ab3k on foreman/20261225-1313-ab3k wrote .github/audits/20261225-1313-ab3k.md",
	"FOREMAN_GATE_V1 | run_id=20261225-1313-ab3k | head_sha=23652c4dac90ab4069dde1d3dcaeb6fc88d0a9da | PASS",
	"Fix crew/internal/home/page.go:12-14, app/home/page.tsx and ./home/user/x",
	"go test ./... && go vet ./crew/... -run 'TestKey|TestToken' -count=1",
	"FOREMAN_GATE_V1 | run_id=20261225-124338-a1b2 | head_sha=" + commit + " | PENDING / DO NOT MERGE",
	"FOREMAN_GATE_V1 | run_id=key-9f3k2x7q1z | head_sha=" + commit + " | PASS",
	"Revert the token refresh, " + commit + " and the sourcegraph import " + commit,
	"Fix auth in run: 20261225-124338-a1b7", "API change: v1.24.3-rc.15", "Token tests: TestOAuth2Refresh9Days",
	"auth: oauth2_pkce_v3.go", "Set it to ghp" + "_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx; see the task-scheduler and sk-learn-compatible-estimators",
	"github.com/google/go-github/v93@v93.0.0 gopkg.in/yaml.v3 github.com/mark/tool golang.org/x/sys@v0.0.0-20220910002029-abceb7e1c41e",
	"npm i @scope/pkg@1.2.3-beta.next react@latest; uses: actions/checkout@v4; icon@2x.png; claude:opus@high; @codex review",
	"version 10.2.3.4, v10.0.0.1, nvidia==10.3.0.86, 10.0.19041.1, 1.2.3.4 and Chrome/120.0.0.0",
	"http://localhost:8080 http://127.0.0.1:3000 0.0.0.0:80 https://example.com/home/start host.docker.internal",
	".env.local settings.local.json config/app.local threading.local() time.Local com.acme.internal",
	"git@github.com:acme/shop.git ssh://git@github.com/acme/shop.git ssh -T git@github.com",
	"Mark the ticket done, then mark it landed. GET /home/feed returns 200.",
	"password=$PASSWORD GH_TOKEN=${{ secrets.TOKEN }} postgres://app:${PASS}@db/app password: required",
	"Send a Bearer authentication-header; user_id=42, project_id: string, mkdir -p 2026",
	"/usr/bin/env /tmp/build/out ~/.config/foreman/config.yaml .github/audits/20261225-124338-a1b2.md",
}

var private = []struct {
	category Category
	in, want string
}{
	{Credential, "Use " + githubToken + ".", "Use <redacted>."},
	{Credential, "(" + modelKey + "), " + awsKey, "(<redacted>), <redacted>"},
	{Credential, "ghp" + "_abcdefghijklmnopqrstuvwxyz0123456789 AKIA" + "IOSFODNN7EXAMPLE " + modelKey[:50], "<redacted> <redacted> <redacted>"},
	{Credential, "api_key = \"" + random + "\"", `api_key = "<redacted>"`},
	{Credential, "token: " + commit, "token: <redacted>"},
	{Credential, "a\n" + privateKey + "\nb", "a\n<redacted>\nb"},
	{Credential, privateKey[:92], "<redacted>"},
	{Credential, "postgres://app:p@ss@db/app", "postgres://app:<redacted>@db/app"},
	{Credential, "Authorization: Bearer " + random, "Authorization: Bearer <redacted>"},
	{Credential, "DB_PASSWORD=hunter2 make", "DB_PASSWORD=<redacted> make"},
	{Credential, "say open-sesame", "say <redacted>"},
	{Email, "Ask first.last+x@mail.example.co.uk.", "Ask <email>."},
	{Email, "zoë@exämple.de", "<email>"},
	{Name, "Thanks to zoë example!", "Thanks to <name>!"},
	{Name, "user=mark in /tmp/pytest-of-mark/x", "user=<name> in /tmp/pytest-of-<name>/x"},
	{Home, "at /srv/people/mark/src/a.go:3", "at ~/src/a.go:3"},
	{Home, "PATH=/home/a.b/bin:/Users/c/bin:/root/bin", "PATH=~/bin:~/bin:~/bin"},
	{Home, `C:\Users\Some One\x and file:///home/a/x`, `~\x and file://~/x`},
	{Host, "10.0.0.5, 192.168.1.20. 100.100.1.1 fd12:3456::1", "<host>, <host>. <host> <host>"},
	{Host, "nas.local and https://ci.build.internal/job on desk-7", "<host> and https://<host>/job on <host>"},
	{Host, "dial tcp 203.0.113.9:443", "dial tcp <host>:443"},
	{User, "ssh -i key deploy@prod.example.com", "ssh -i key <user>@<host>"},
	{User, "scp a.tar pi@box:/srv; admin@10.1.1.1", "scp a.tar <user>@<host>:/srv; <user>@<host>"},
	{Port, "ssh -p 2222 pi@box", "ssh -p <port> <user>@<host>"},
	{Port, "ssh://pi@box:2222/x", "ssh://<user>@<host>:<port>/x"},
	{Account, "arn:aws:iam::123456789012:role/x account_id=99887766", "arn:aws:iam::<account-id>:role/x account_id=<account-id>"},
	{Repository, "see Acme/Ledger#4, not acme/ledger-docs", "see <owner>/<repo>#4, not acme/ledger-docs"},
	{Repository, "git@git.corp:team/app.git", "git@<host>:<owner>/<repo>.git"},
	{Document, "https://docs.google.com/spreadsheets/d/1BxiMVs0XRA5nFMdKvBdBZjgm/edit", "https://docs.google.com/spreadsheets/d/<id>/edit"},
	{Document, "ep-cool-sky-123456.us-east-2.aws.neon.tech", "<id>.us-east-2.aws.neon.tech"},
}

func TestOrdinaryTextIsKept(t *testing.T) {
	for _, s := range append(ordinary, strings.Join(ordinary, "\n")) {
		if got, made := Text(s, options); got != s || made != nil {
			t.Errorf("%q: %v", s, made)
		}
	}
}

func TestCategories(t *testing.T) {
	team := options
	team.Private = true
	for _, c := range private {
		got, made := Text(c.in, options)
		if got != c.want || !slices.ContainsFunc(made, func(r Replacement) bool { return r.Category == c.category }) {
			t.Errorf("%q: got %q, %v; want %q", c.in, got, made, c.want)
		}
		want := strings.Replace(c.in, "deploy@prod.example.com", "<email>", 1)
		if c.category == Credential || c.category == Email {
			want = c.want
		}
		if got, _ := Text(c.in, team); got != want {
			t.Errorf("%q in a private repository: got %q, want %q", c.in, got, want)
		}
	}
}

func TestReplacementsKeepNoSecret(t *testing.T) {
	_, made := Text(githubToken+" a@example.com", Options{})
	if got := fmt.Sprint(made); got != "[secret -> <redacted> email: a@example.com -> <email>]" {
		t.Error(got)
	}
	if data, _ := json.Marshal(made); strings.Contains(string(data), "example") {
		t.Errorf("serialised a private value: %s", data)
	}
}

func TestTextSettles(t *testing.T) {
	parts := []string{" ", "\n", "@", ":", "/", ".", "=", "\"", "<", ">", "<host>", "<name>", "name", "ssh ", "curl -u ", "\xff"}
	for _, c := range private {
		parts = append(parts, strings.Fields(c.in)...)
	}
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		_ = seed.Set("1") // a number always parses
	}
	rapid.Check(t, func(t *rapid.T) {
		o := options
		o.Private, o.Names = rapid.Bool().Draw(t, "private"), []string{"mark", "name", "account-id"}
		s := "start\n" + strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 20).Draw(t, "parts"), "")
		once, made := Text(s, o)
		twice, more := Text(once, o)
		if twice != once || more != nil || (once == s) != (made == nil) || !strings.HasPrefix(once, "start\n") ||
			strings.Contains(once, githubToken) {
			t.Fatalf("%q became %q, then %q", s, once, twice)
		}
	})
}

func TestEveryRuleCompiles(t *testing.T) {
	set := ruleSet()
	lists := []allowlist{set.Allowlist}
	var all []*expr
	for _, r := range set.Rules {
		if (r.Regex == nil) != (r.Keywords == nil) || r.Regex == nil && r.Path == nil {
			t.Errorf("%s would never be applied", r.ID)
		}
		all, lists = append(all, r.Regex, r.Path), append(lists, r.Allowlists...)
	}
	for _, a := range lists {
		all = slices.Concat(all, a.Paths, a.Regexes)
	}
	for _, e := range all {
		if e != nil && e.get().MatchString("") {
			t.Errorf("%s matches everything", e.source)
		}
	}
	if len(set.Rules) < 200 {
		t.Errorf("only %d rules", len(set.Rules))
	}
}

func newFile(path, content string) string {
	return fmt.Sprintf("diff --git a/%s b/%[1]s\nnew file mode 100644\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1,%d @@\n+%s\n",
		path, strings.Count(content, "\n")+1, strings.ReplaceAll(content, "\n", "\n+"))
}

func TestSecrets(t *testing.T) {
	const edit = "diff --git a/a.go b/a.go\n--- a/a.go\n+++ b/a.go\n@@ -10,2 +20,2 @@\n"
	for name, c := range map[string]struct {
		diff string
		want []Secret
	}{
		"empty":       {"", nil},
		"added":       {edit + " x\n-y\n+token := \"" + githubToken + "\"\r\n", []Secret{{"a.go", 21, "github-pat"}}},
		"not added":   {edit + " " + awsKey + "\n-" + githubToken + "\n+y\n", nil},
		"many lines":  {newFile("my key.pem", "#\n"+privateKey), []Secret{{"my key.pem", 2, "private-key"}}},
		"like a head": {newFile("a", "++ b/"+githubToken), []Secret{{"a", 1, "github-pat"}}},
		"odd length":  {newFile("a", modelKey[:50]), []Secret{{"a", 1, shapeRule}}},
		"allowed":     {newFile("a", githubToken+" # gitleaks:allow"), nil},
		"lockfile":    {newFile("web/yarn.lock", "key = "+random), nil},
		"ordinary":    {newFile("notes.md", strings.Join(ordinary, "\n")), nil},
		"key store":   {"diff --git a/a.p12 b/a.p12\nnew file mode 100644\nBinary files /dev/null and b/a.p12 differ\n", []Secret{{"a.p12", 0, "pkcs12-file"}}},
		"log": {
			"commit 1\n\n" + newFile("a", awsKey) + "\ncommit 2\n\n" + newFile("b", "\nsecret = "+random),
			[]Secret{{"a", 1, "aws-access-token"}, {"b", 2, genericRule}},
		},
	} {
		if got, err := Secrets(strings.NewReader(c.diff)); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for _, diff := range []string{edit + "+" + githubToken + "\n", "\x1b[32m+" + githubToken + "\n", "@@ -1 +1 @@ " + githubToken + "\n"} {
		if _, err := Secrets(strings.NewReader(diff)); err == nil || strings.Contains(err.Error(), githubToken) {
			t.Errorf("%q: got %v", diff, err)
		}
	}
}

func BenchmarkLoadRules(b *testing.B) {
	for b.Loop() {
		if err := json.Unmarshal(gitleaks, new(rules)); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkText(b *testing.B) {
	s := strings.Join(ordinary, "\n")
	b.SetBytes(int64(len(s)))
	for b.Loop() {
		Text(s, options)
	}
}

func BenchmarkSecrets(b *testing.B) {
	diff := newFile("a.go", strings.Repeat(strings.Repeat("\tif err := step(ctx); err != nil {\n", 50)+"\tkey := token\n", 500))
	b.SetBytes(int64(len(diff)))
	for b.Loop() {
		if _, err := Secrets(strings.NewReader(diff)); err != nil {
			b.Fatal(err)
		}
	}
}
