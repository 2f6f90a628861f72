package github

import (
	"fmt"
	"strings"
	"testing"

	"github.com/foreman/foreman/testdata/githubserver"
)

func TestParseIssue(t *testing.T) {
	for typed, want := range map[string]string{
		"12": " / 12", " #12\n": " / 12", "acme/shop#12": " acme/shop 12",
		"https://www.github.com/acme/shop/issues/12/?q=1#issuecomment-3": "github.com acme/shop 12",
		"<github.com/acme/shop/issues/12>":                               "github.com acme/shop 12",

		"0": "", "99999999999": "", "fix #12": "", "https://github.com/acme/shop/pull/12": "", "docs/a/b/issues/12": "", "../..#1": "",
	} {
		got := ""
		if ref, ok := ParseIssue(typed); ok {
			got = fmt.Sprint(ref.Repo.Host, " ", ref.Repo, " ", ref.Number)
		}
		if got != want {
			t.Errorf("%q is %q, want %q", typed, got, want)
		}
	}
}

func TestReadIssueRefusesWhatIsNotThatIssue(t *testing.T) {
	server := githubserver.New(t, githubserver.Options{})
	server.OpenIssue(githubserver.Issue{Number: 7})
	server.OpenIssue(githubserver.Issue{Number: 8, Pull: true})
	for typed, want := range map[string]string{
		"8": "acme/shop#8 is a pull request", "other/shop#7": "cannot read other/shop",
		"https://git.example.com/acme/shop/issues/7": "the issue is on git.example.com",
	} {
		ref, _ := ParseIssue(typed)
		if _, err := ReadIssue(t.Context(), server.Env(), ref); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", typed, err, want)
		}
	}
}
