package githubserver

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Reply is an answer in a review thread.
type Reply struct {
	Path, Body string
}

// AllowWrite gives someone write access. Everyone else may only read, though reviews call them collaborators.
func (s *Server) AllowWrite(login string) {
	defer s.lock()()
	s.writers = append(s.writers, login)
}

func (s *Server) routeReviewers() {
	s.routes.HandleFunc("GET "+root+"/collaborators/{login}/permission", func(w http.ResponseWriter, r *http.Request) {
		defer s.lock()()
		login, level := r.PathValue("login"), "read"
		if login == Login || slices.Contains(s.writers, login) {
			level = "write"
		}
		send(w, http.StatusOK, object{"permission": level, "role_name": level, "user": user(login)})
	})
	s.routes.HandleFunc("POST /graphql", s.reviewNode)
	s.routes.HandleFunc("POST "+root+"/pulls/{number}/comments", func(w http.ResponseWriter, r *http.Request) {
		var on Pull
		var made Comment
		s.onPull(func(w http.ResponseWriter, r *http.Request, p *pull) { made, on = s.reply(w, r, p), p.Pull })(w, r)
		if made.ID != 0 && s.options.OnComment != nil {
			s.options.OnComment(s, on, made)
		}
	})
}

// reviewNode answers the one GraphQL query that the server knows: whether a review's author can push.
func (s *Server) reviewNode(w http.ResponseWriter, r *http.Request) {
	var in struct {
		Query     string
		Variables struct{ ID string }
	}
	if !decode(w, r, &in) {
		return
	}
	defer s.lock()()
	for _, p := range s.pulls {
		for _, review := range p.reviews {
			if review["node_id"] == in.Variables.ID && strings.Contains(in.Query, "on PullRequestReview { authorCanPushToRepository }") {
				can := slices.Contains(s.writers, fmt.Sprint(review["user"].(object)["login"]))
				send(w, http.StatusOK, object{"data": object{"node": object{"authorCanPushToRepository": can}}})
				return
			}
		}
	}
	send(w, http.StatusOK, object{"data": object{"node": nil}, "errors": []object{{"type": "NOT_FOUND"}}})
}

// reply answers a thread's first comment. As on GitHub, it comes in an empty review of its own.
func (s *Server) reply(w http.ResponseWriter, r *http.Request, p *pull) Comment {
	var in struct {
		Body string
		To   int64 `json:"in_reply_to"`
	}
	if !decode(w, r, &in) {
		return Comment{}
	}
	i := slices.IndexFunc(p.inline, func(c object) bool { return c["id"] == in.To && c["in_reply_to_id"] == nil })
	if i < 0 || in.Body == "" {
		invalid(w, object{"resource": "PullRequestReviewComment", "field": "in_reply_to", "code": "invalid"})
		return Comment{}
	}
	review, first := s.nextID(), p.inline[i]
	c := Comment{ID: s.nextID(), Actor: s.login, Body: in.Body, At: s.tick()}
	c.URL = fmt.Sprintf("%s#discussion_r%d", p.URL, c.ID)
	wire := c.wire()
	wire["in_reply_to_id"], wire["pull_request_review_id"], wire["path"], wire["line"] = in.To, review, first["path"], first["line"]
	p.inline, p.Replies = append(p.inline, wire), append(p.Replies, Reply{fmt.Sprint(first["path"]), in.Body})
	p.reviews = append(p.reviews, object{"id": review, "user": user(s.login), "state": "COMMENTED", "body": "", "submitted_at": c.At})
	send(w, http.StatusCreated, wire)
	return c
}
