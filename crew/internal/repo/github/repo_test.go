package github

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	const public = "acme/shop https://api.github.com/"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "ssh"), []byte("#!/bin/sh\necho 'user git'; echo 'hostname ssh.github.com'\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ env, remotes, want string }{
		{"", "https://github.com/acme/shop", public},
		{"", "https://x:pw@WWW.GitHub.com/acme/shop.git/", public},
		{"", "git@github.com:acme/shop.git", public},
		{"", "github.com:/acme/shop", public},
		{"", "ssh://git@ssh.github.com:443/acme/shop.git", public},
		{"", "git://github.com/acme/shop.git", public},
		{"", "/srv/acme/shop.git git@github.com:acme/shop.git", public},
		{"GH_HOST=github.com", "work:acme/shop", public},
		{"PATH=" + dir, "work:acme/shop", public},
		{"GH_HOST=git.example.com PATH=" + dir, "work:acme/shop", public},
		{"GH_HOST=git.example.com", "work:acme/shop", "but GH_HOST is"},
		{"GH_REPO=acme/shop", "git@github.com:other/fork", public},
		{"GH_REPO=github.com/acme/shop", "", public},
		{"GITHUB_REPOSITORY=acme/shop", "file:///acme/shop", public},
		{"GITHUB_REPOSITORY=other/ci", "git@github.com:acme/shop", public},
		{"GH_HOST=git.example.com", "git@git.example.com:acme/shop", "acme/shop https://git.example.com/api/v3/"},
		{"GH_HOST=acme.ghe.com GH_REPO=acme/shop", "", "acme/shop https://api.acme.ghe.com/"},
		{"GITHUB_API_URL=http://127.0.0.1:9/api/", "git@github.com:acme/shop", "acme/shop http://127.0.0.1:9/api/"},
		{"GITHUB_API_URL=http://example.com", "git@github.com:acme/shop", "must be an https URL"},
		{"", "https://x:pw@gitlab.example.com/acme/shop", "set GH_HOST"},
		{"GITHUB_API_URL=http://127.0.0.1:9", "/srv/acme/shop.git", "acme/shop http://127.0.0.1:9/"},
		{"", "/srv/acme/shop.git", "set GH_REPO"},
		{"", "../shop.git", "set GH_REPO"},
		{"GH_REPO=acme/..", "", "must be OWNER/NAME"},
		{"GH_REPO=acme/shop?x", "", "must be OWNER/NAME"},
	} {
		repo, root, err := locate(t.Context(), strings.Fields(c.env), strings.Fields(c.remotes))
		if err == nil && repo.String()+" "+root != c.want ||
			err != nil && (!is(err, Unconfigured) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "pw")) {
			t.Errorf("%+v: got %s %s, %v", c, repo, root, err)
		}
	}
}

func TestFindToken(t *testing.T) {
	dir := t.TempDir()
	script := "#!/bin/sh\n[ -z \"$OUT\" ] && echo \"$1-$2-$4-$WHO\"\n"
	if err := os.WriteFile(filepath.Join(dir, "gh"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	for want, envs := range map[string][][]string{
		"a":                        {{"GITHUB_TOKEN=b", "GH_TOKEN= a\r\n", "PATH=" + dir}, {"GH_TOKEN=", "GITHUB_TOKEN=a"}},
		"auth-token-github.com-me": {{"PATH=/none:" + dir, "WHO=me"}},
		"":                         {nil, {"PATH=" + dir, "OUT=1"}, {"GH_TOKEN=a\nb"}},
	} {
		for _, env := range envs {
			if got, err := findToken(t.Context(), env, dotCom, "https://api.github.com/"); got != want || is(err, NoToken) != (want == "") {
				t.Errorf("%q: got %q, %v", env, got, err)
			}
		}
	}
}

func TestAnEnterpriseServerGetsOnlyItsOwnToken(t *testing.T) {
	const root = "https://git.example.com/api/v3/"
	for env, want := range map[string]string{
		"GH_TOKEN=a GITHUB_TOKEN=a":                                 "",
		"GH_TOKEN=a GITHUB_API_URL=" + root:                         "",
		"GH_TOKEN=a GH_ENTERPRISE_TOKEN=b":                          "b",
		"GITHUB_TOKEN=a GITHUB_ACTIONS=true":                        "",
		"GITHUB_TOKEN=a GITHUB_ACTIONS=true GITHUB_API_URL=" + root: "a",
	} {
		if got, err := findToken(t.Context(), strings.Fields(env), "git.example.com", root); got != want ||
			err != nil && !strings.Contains(err.Error(), "set GH_ENTERPRISE_TOKEN") {
			t.Errorf("%s: got %q, %v", env, got, err)
		}
	}
}

func TestOnlyTheLoginOfTheAPIsOwnHostIsUsed(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "gh"), []byte("#!/bin/sh\necho \"$4\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ host, root, want string }{
		{dotCom, "https://git.example.com/api/v3/", "git.example.com"},
		{"git.example.com", "https://api.github.com/", dotCom},
		{"git.example.com", "https://git.example.com:8443/api/v3/", "git.example.com"},
		{"acme.ghe.com", "https://api.acme.ghe.com/", "acme.ghe.com"},
		{dotCom, "http://127.0.0.1:1/", dotCom},
	} {
		if got, err := findToken(t.Context(), []string{"PATH=" + dir}, c.host, c.root); got != c.want {
			t.Errorf("%+v: got the login of %q, %v", c, got, err)
		}
	}
}
