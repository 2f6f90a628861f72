package githubserver

import (
	"cmp"
	"encoding/json"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	root     = "/repos/" + Repo
	maxBody  = 65536 // characters, in a pull request or a comment
	maxShown = 250   // commits of a pull request
)

func (s *Server) route() {
	s.routes = http.NewServeMux()
	owner, name, _ := strings.Cut(Repo, "/")
	s.routes.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { refuse(w, http.StatusNotFound, "Not Found") })
	s.routes.HandleFunc("GET /user", func(w http.ResponseWriter, _ *http.Request) {
		if s.options.AppToken {
			refuse(w, http.StatusForbidden, "Resource not accessible by integration")
			return
		}
		defer s.lock()()
		send(w, http.StatusOK, user(s.login))
	})
	s.routes.HandleFunc("GET "+root, func(w http.ResponseWriter, _ *http.Request) {
		send(w, http.StatusOK, object{
			"id": 1, "name": name, "full_name": Repo, "owner": user(owner), "private": s.options.Private, "default_branch": "main",
		})
	})
	s.routes.HandleFunc("GET "+root+"/pulls", s.listPulls)
	s.routes.HandleFunc("POST "+root+"/pulls", s.createPull)
	s.routes.HandleFunc("POST "+root+"/issues/{number}/comments", s.createComment)
	s.routes.HandleFunc("GET "+root+"/issues/comments/{id}/reactions", s.commentReactions)
	s.routes.HandleFunc("PATCH "+root+"/pulls/{number}", s.onPull(s.updatePull))
	s.routes.HandleFunc("GET "+root+"/pulls/{number}", s.onPull(func(w http.ResponseWriter, _ *http.Request, p *pull) {
		wire := p.wire()
		wire["merged"], wire["mergeable"] = p.Merged, s.mergeable(p)
		send(w, http.StatusOK, wire)
	}))
	s.routeChecks()
	s.routeReviewers()
	for suffix, list := range map[string]func(*pull) []object{
		"pulls/{number}/reviews":    func(p *pull) []object { return p.reviews },
		"pulls/{number}/comments":   func(p *pull) []object { return p.inline },
		"pulls/{number}/commits":    s.commits,
		"issues/{number}/comments":  (*pull).wireComments,
		"issues/{number}/reactions": func(p *pull) []object { return p.reactions[0] },
		"issues/{number}/timeline":  func(p *pull) []object { return p.timeline },
	} {
		s.routes.HandleFunc("GET "+root+"/"+suffix, s.onPull(func(w http.ResponseWriter, r *http.Request, p *pull) {
			s.sendPage(w, r, list(p))
		}))
	}
}

// onPull runs a handler under the lock, on the pull request that the path names.
func (s *Server) onPull(handle func(http.ResponseWriter, *http.Request, *pull)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer s.lock()()
		number, _ := strconv.Atoi(r.PathValue("number"))
		if number < 1 || number > len(s.pulls) {
			refuse(w, http.StatusNotFound, "Not Found")
			return
		}
		handle(w, r, s.pulls[number-1])
	}
}

func (s *Server) listPulls(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	state, head := cmp.Or(r.FormValue("state"), "open"), r.FormValue("head")
	var list []object
	for _, p := range slices.Backward(s.pulls) {
		if (state == "all" || state == p.state()) && (!strings.Contains(head, ":") || head == p.Owner+":"+p.Branch) {
			list = append(list, p.wire())
		}
	}
	s.sendPage(w, r, list)
}

func invalid(w http.ResponseWriter, detail object) {
	refuse(w, http.StatusUnprocessableEntity, "Validation Failed", detail)
}

func decode(w http.ResponseWriter, r *http.Request, into any) bool {
	err := json.NewDecoder(r.Body).Decode(into)
	if err != nil {
		refuse(w, http.StatusBadRequest, "Problems parsing JSON")
	}
	return err == nil
}

func (s *Server) createPull(w http.ResponseWriter, r *http.Request) {
	var in struct {
		Title, Head, Base, Body string
		Draft                   bool
	}
	if !decode(w, r, &in) {
		return
	}
	owner, branch, named := strings.Cut(in.Head, ":") // a fork's branches are kept in the same bare repository
	if !named {
		owner, branch = path.Dir(Repo), in.Head
	}
	p, problem := s.open(Pull{Owner: owner, Title: in.Title, Branch: branch, Base: in.Base, Body: in.Body, Draft: in.Draft})
	if problem != nil {
		invalid(w, problem)
		return
	}
	send(w, http.StatusCreated, p.wire())
	if s.options.OnOpen != nil {
		s.options.OnOpen(s, p)
	}
}

func (s *Server) open(in Pull) (Pull, object) {
	defer s.lock()()
	custom := func(message string) object {
		return object{"resource": "PullRequest", "code": "custom", "message": message}
	}
	in.Head = s.tip(in.Branch)
	switch {
	case in.Title == "":
		return in, object{"resource": "PullRequest", "field": "title", "code": "missing_field"}
	case in.Head == "":
		return in, object{"resource": "PullRequest", "field": "head", "code": "invalid"}
	case s.tip(in.Base) == "":
		return in, object{"resource": "PullRequest", "field": "base", "code": "invalid"}
	case len([]rune(in.Body)) > maxBody:
		return in, custom("body is too long (maximum is 65536 characters)")
	case len(s.commits(&pull{Pull: in})) == 0:
		return in, custom("No commits between " + in.Base + " and " + in.Branch)
	case slices.ContainsFunc(s.pulls, func(p *pull) bool { return !p.Closed && p.Branch == in.Branch && p.Base == in.Base }):
		return in, custom("A pull request already exists for " + in.Branch + ".")
	}
	in.Number, in.Created = len(s.pulls)+1, s.tick()
	in.URL = "https://github.com/" + Repo + "/pull/" + strconv.Itoa(in.Number)
	s.pulls = append(s.pulls, &pull{Pull: in, pushes: len(s.reflog(in.Branch)), reactions: map[int64][]object{}})
	return in, nil
}

func (s *Server) updatePull(w http.ResponseWriter, r *http.Request, p *pull) {
	var in struct{ Title, Body, State, Base *string }
	if !decode(w, r, &in) {
		return
	}
	if in.State != nil {
		s.t.Errorf("githubserver: forbidden request to make #%d %s", p.Number, *in.State)
	}
	p.Title, p.Body, p.Base = *cmp.Or(in.Title, &p.Title), *cmp.Or(in.Body, &p.Body), *cmp.Or(in.Base, &p.Base)
	send(w, http.StatusOK, p.wire())
}

func (s *Server) createComment(w http.ResponseWriter, r *http.Request) {
	var in struct{ Body string }
	if !decode(w, r, &in) {
		return
	}
	var on Pull
	var made Comment
	s.onPull(func(w http.ResponseWriter, _ *http.Request, p *pull) {
		if in.Body == "" || len([]rune(in.Body)) > maxBody {
			invalid(w, object{"resource": "IssueComment", "field": "body", "code": "invalid"})
			return
		}
		on, made = p.Pull, s.comment(p, s.login, in.Body)
		send(w, http.StatusCreated, made.wire())
	})(w, r)
	if made.ID != 0 && s.options.OnComment != nil {
		s.options.OnComment(s, on, made)
	}
}

func (s *Server) commentReactions(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	for _, p := range s.pulls {
		if slices.ContainsFunc(p.Comments, func(c Comment) bool { return c.ID == id }) {
			s.sendPage(w, r, p.reactions[id])
			return
		}
	}
	refuse(w, http.StatusNotFound, "Not Found")
}

func (s *Server) commits(p *pull) (list []object) {
	ids := strings.Fields(s.git("rev-list", "--reverse", "refs/heads/"+p.Base+".."+p.Head))
	for _, id := range ids[:min(len(ids), maxShown)] {
		list = append(list, object{"sha": id})
	}
	return list
}
