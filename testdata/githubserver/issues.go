package githubserver

import (
	"fmt"
	"net/http"
)

// Issue is an issue that someone has opened.
type Issue struct {
	Number      int // one that no pull request of the test will get
	Title, Body string
	Comments    []string
	Closed      bool
	Pull        bool // it is a pull request, which GitHub serves as an issue too
}

// OpenIssue adds an issue.
func (s *Server) OpenIssue(issue Issue) {
	path, page := fmt.Sprintf("%s/issues/%d", root, issue.Number), fmt.Sprintf("https://github.com/%s/issues/%d", Repo, issue.Number)
	const opened = "2026-01-31T09:30:00Z"
	wire := object{
		"number": issue.Number, "html_url": page, "title": issue.Title, "body": issue.Body, "state": "open",
		"user": user("reporter"), "created_at": opened, "comments": len(issue.Comments),
	}
	if issue.Closed {
		wire["state"] = "closed"
	}
	if issue.Pull {
		wire["pull_request"] = object{"url": fmt.Sprintf("%s%s/pulls/%d", s.URL, root, issue.Number)}
	}
	var comments []object
	for i, body := range issue.Comments {
		comments = append(comments, object{"id": i + 1, "user": user("commenter"), "body": body, "created_at": opened})
	}
	s.routes.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) { send(w, http.StatusOK, wire) })
	s.routes.HandleFunc("GET "+path+"/comments", func(w http.ResponseWriter, r *http.Request) { s.sendPage(w, r, comments) })
}
