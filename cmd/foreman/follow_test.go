package main

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/foreman/foreman/testdata/githubserver"
)

// ci has a job, test, that fails if T1.txt says "bug", and a status, links, that is red on every commit.
func ci(s *githubserver.Server, commit string) []githubserver.Check {
	test := githubserver.Check{Name: "test", Result: "success"}
	if strings.Contains(s.Show(commit, "T1.txt"), "bug") {
		test.Result = "failure"
		test.Log = "--- FAIL: TestTotal with " + githubserver.Token + "\n##[error]Process completed with exit code 1.\nCleaning up\n"
	}
	return []githubserver.Check{test, {Name: "links", Result: "pending", Status: true}, {Name: "links", Result: "failure", Status: true}}
}

// cmdHub is what people do on GitHub:
//
//	hub review N LOGIN PATH TEXT   comments on a line; only "maintainer" has write access
//	hub merge|squash|rebase N      merges
//	hub forbid PATH                answers 403 to every request whose path ends so
//	hub looks N                    waits until #1 has been read N more times
//	hub list                       prints each pull request's branches, state and replies
//	hub await REGEXP               waits until that list matches
func cmdHub(ts *testscript.TestScript, _ bool, args []string) {
	s := ts.Value("bot").(*bot).server
	list := func() (out string) {
		for _, p := range s.Pulls() {
			out += fmt.Sprintf("#%d %s:%s into %s draft=%t T1=%q T2=%q %q\n", p.Number, p.Owner, p.Branch, p.Base, p.Draft,
				s.Show(p.Head, "T1.txt"), s.Show(p.Head, "T2.txt"), p.Body)
			for _, r := range p.Replies {
				out += fmt.Sprintf("reply on #%d at %s: %q\n", p.Number, r.Path, r.Body)
			}
		}
		return out
	}
	await := func(done func() bool) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
		defer cancel()
		for !done() {
			select {
			case <-ctx.Done():
				_ = ts.Exec("foreman", "status", "--json") // for the log
				ts.Fatalf("it did not happen, and GitHub has:\n%s", list())
			case <-time.After(150 * time.Millisecond):
			}
		}
	}
	switch number, _ := strconv.Atoi(args[min(1, len(args)-1)]); args[0] {
	case "review":
		s.AllowWrite("maintainer")
		s.Review(number, githubserver.Review{Actor: args[2], Inline: []githubserver.Inline{{Path: args[3], Line: 1, Body: args[4]}}})
	case "squash", "merge":
		s.Merge(number, args[0] == "squash")
	case "rebase":
		s.Rebase(number)
	case "forbid":
		s.Fail(githubserver.Fault{Path: args[1], Times: -1, Status: http.StatusForbidden})
	case "looks":
		looks := func() int {
			return len(slices.DeleteFunc(s.Requests(), func(r githubserver.Request) bool { return !strings.HasSuffix(r.Path, "/pulls/1") }))
		}
		before := looks()
		await(func() bool { return looks() >= before+number })
	case "await":
		want := regexp.MustCompile("(?m)" + args[1])
		await(func() bool { return want.MatchString(list()) })
		fallthrough
	default:
		fmt.Fprint(ts.Stdout(), list())
	}
}
