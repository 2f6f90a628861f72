package main

import (
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/foreman/foreman/testdata/githubserver"
)

func cmdIssue(ts *testscript.TestScript, _ bool, args []string) {
	number, err := strconv.Atoi(args[0])
	ts.Check(err)
	issue := githubserver.Issue{Number: number, Title: args[1], Body: ts.ReadFile(args[2])}
	for _, file := range args[3:] {
		issue.Comments = append(issue.Comments, ts.ReadFile(file))
	}
	ts.Value("bot").(*bot).server.OpenIssue(issue)
}
