package site

import (
	"testing"

	"github.com/foreman/foreman/crew/internal/base/redact"
	"github.com/foreman/foreman/crew/internal/repo/gittest"
)

func TestAnExportHidesWhatGitKnows(t *testing.T) {
	r := gittest.New(t, ".gitmodules", "[submodule \"lib\"]\n\turl = https://github.com/acme/secret-lib.git\n")
	r.Git("commit", "--allow-empty", "--author", "Second Author <a@example.com>", "-m", "More\n\nCo-authored-by: Third Äuthor <b@example.com>")
	r.Git("remote", "add", "origin", "git@git.example.com:group/team/shop.git")
	r.Git("remote", "add", "mirror", "vault:backup/shop")
	o := New(r.Open(), Env{"HOME=" + t.TempDir()}, t.TempDir()).ExportRedaction()
	for written, want := range map[string]string{
		"ask second author or Third Äuthor.":             "ask <name> or <name>.",
		"see https://git.example.com/group/team/shop":    "see https://<host>/<owner>/<repo>",
		"ci.git.example.com is down":                     "<host> is down",
		"https://github.com/acme/secret-lib/issues/1":    "https://github.com/<owner>/<repo>/issues/1",
		"http://nas:5000/a and http://localhost:80/a":    "http://<host>:<port>/a and http://localhost:80/a",
		"the vault, https://example.com and admin@vault": "the vault, https://example.com and <user>@<host>",
	} {
		if got, _ := redact.Text(written, o); got != want {
			t.Errorf("%q became %q, want %q", written, got, want)
		}
	}
}
