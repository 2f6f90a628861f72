package githubserver

import (
	"fmt"
	"net/http"
	"strings"
)

// Check is a job of GitHub Actions or, if Status is set, a commit status.
type Check struct {
	Name   string
	Result string // a check run's conclusion or a status's state; empty for a job in progress
	Log    string // a status's description
	Status bool
}

type ranCheck struct {
	Check
	id int64
}

func (s *Server) checksOf(commit string) []ranCheck {
	defer s.lock()()
	if _, ran := s.checks[commit]; !ran && s.options.CI != nil {
		s.checks[commit] = nil
		for _, c := range s.options.CI(s, commit) {
			s.checks[commit] = append(s.checks[commit], ranCheck{c, s.nextID()})
		}
	}
	return s.checks[commit]
}

func (s *Server) routeChecks() {
	s.routes.HandleFunc("GET "+root+"/commits/{ref}/check-runs", func(w http.ResponseWriter, r *http.Request) {
		runs := []object{}
		for _, c := range s.checksOf(r.PathValue("ref")) {
			run := object{
				"id": c.id, "name": c.Name, "head_sha": r.PathValue("ref"), "status": "in_progress", "app": object{"slug": "github-actions"},
				"html_url": fmt.Sprintf("https://github.com/%s/actions/runs/1/job/%d", Repo, c.id), "output": object{"title": nil, "summary": nil},
			}
			if c.Result != "" {
				run["status"], run["conclusion"] = "completed", c.Result
			}
			if !c.Status {
				runs = append(runs, run)
			}
		}
		send(w, http.StatusOK, object{"total_count": len(runs), "check_runs": runs})
	})
	s.routes.HandleFunc("GET "+root+"/commits/{ref}/statuses", func(w http.ResponseWriter, r *http.Request) {
		var newestFirst []object
		for _, c := range s.checksOf(r.PathValue("ref")) {
			if c.Status {
				newestFirst = append([]object{{"id": c.id, "context": c.Name, "state": c.Result, "description": c.Log}}, newestFirst...)
			}
		}
		s.sendPage(w, r, newestFirst)
	})
	s.routes.HandleFunc("GET "+root+"/actions/jobs/{id}/logs", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, s.storage+"/"+r.PathValue("id")+"?sig=signed", http.StatusFound)
	})
}

// serveLog plays the storage host. The test fails if that gets the token.
func (s *Server) serveLog(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "" {
		s.t.Errorf("githubserver: the token was sent to the host of a log")
	}
	defer s.lock()()
	for _, checks := range s.checks {
		for _, c := range checks {
			if fmt.Sprint("/", c.id) != r.URL.Path {
				continue
			}
			fmt.Fprint(w, "\ufeff")
			for line := range strings.Lines(c.Log) {
				fmt.Fprint(w, "2026-01-31T09:30:00.1234567Z ", line)
			}
			return
		}
	}
	http.NotFound(w, r)
}
