package githubserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// Pull is a pull request.
type Pull struct {
	Number                int
	URL, Title, Body      string
	Base, Branch, Head    string
	Owner                 string // of the branch
	Draft, Closed, Merged bool
	Created               time.Time
	Comments              []Comment
	Replies               []Reply
}

// Comment is a comment in a pull request's conversation.
type Comment struct {
	ID               int64
	Actor, Body, URL string
	At               time.Time
}

// Review is a review to submit. Actor defaults to Bot, Commit to the head, and
// the bot's Body to its usual words about that commit.
type Review struct {
	Actor, Commit, Body string
	State               string // COMMENTED, if empty
	Inline              []Inline
}

// Inline is a review's comment on one line.
type Inline struct {
	Path string
	Line int
	Body string
}

// Badge returns a finding as the bot writes it.
func Badge(priority int, title, detail string) string {
	return fmt.Sprintf("**<sub><sub>![P%d Badge](https://img.shields.io/badge/P%[1]d-yellow?style=flat)</sub></sub>  %s**\n\n%s",
		priority, title, detail)
}

// NoIssues returns the comment with which the bot passes a commit.
func NoIssues(commit string) string {
	return "Codex Review: Didn't find any major issues.\n\n" + reviewed(commit)
}

func reviewed(commit string) string { return fmt.Sprintf("**Reviewed commit:** `%.10s`\n", commit) }

type pull struct {
	Pull
	pushes                    int // reflog entries already applied
	reviews, inline, timeline []object
	compared                  string // the head and base of which conflicts speaks
	conflicts                 bool
	reactions                 map[int64][]object // by comment; 0 is the pull request
}

// tick gives each event a second of its own, so that scripted events have an order.
func (s *Server) tick() time.Time {
	s.clock = s.clock.Add(time.Second)
	return s.clock
}

func (s *Server) nextID() int64 {
	s.lastID++
	return s.lastID
}

// Pulls returns the pull requests, oldest first.
func (s *Server) Pulls() (all []Pull) {
	defer s.lock()()
	for _, p := range s.pulls {
		copied := p.Pull
		copied.Comments, copied.Replies = slices.Clone(p.Comments), slices.Clone(p.Replies)
		all = append(all, copied)
	}
	return all
}

// Edit changes a pull request as a person would: closes it, rewrites its body,
// deletes a comment. change must not call the server.
func (s *Server) Edit(number int, change func(*Pull)) {
	defer s.lock()()
	change(&s.pulls[number-1].Pull)
}

// Comment adds a comment.
func (s *Server) Comment(number int, actor, body string) Comment {
	defer s.lock()()
	return s.comment(s.pulls[number-1], actor, body)
}

func (s *Server) comment(p *pull, actor, body string) Comment {
	c := Comment{ID: s.nextID(), Actor: actor, Body: body, At: s.tick()}
	c.URL = fmt.Sprintf("%s#issuecomment-%d", p.URL, c.ID)
	p.Comments = append(p.Comments, c)
	event := c.wire()
	event["event"] = "commented"
	p.timeline = append(p.timeline, event)
	return c
}

// React adds a reaction, such as "+1" or "eyes", to a comment, or to the pull
// request if comment is 0.
func (s *Server) React(number int, comment int64, actor, content string) {
	defer s.lock()()
	p := s.pulls[number-1]
	p.reactions[comment] = append(p.reactions[comment],
		object{"id": s.nextID(), "user": user(actor), "content": content, "created_at": s.tick()})
}

// Review submits a review. Its inline comments are older than it, as on GitHub.
func (s *Server) Review(number int, r Review) {
	defer s.lock()()
	p, id := s.pulls[number-1], s.nextID()
	actor, commit := user(cmp.Or(r.Actor, Bot)), cmp.Or(r.Commit, p.Head)
	if r.Actor == "" || r.Actor == Bot {
		r.Body = cmp.Or(r.Body, "\n### 💡 Codex Review\n\n"+reviewed(commit))
	}
	for _, c := range r.Inline {
		commentID := s.nextID()
		p.inline = append(p.inline, object{
			"id": commentID, "pull_request_review_id": id, "user": actor, "body": c.Body, "path": c.Path, "line": c.Line,
			"original_line": c.Line, "author_association": "COLLABORATOR", "commit_id": commit, "created_at": s.tick(),
			"html_url": fmt.Sprintf("%s#discussion_r%d", p.URL, commentID),
		})
	}
	p.reviews = append(p.reviews, object{
		"id": id, "node_id": fmt.Sprint("PRR_", id), "user": actor, "state": cmp.Or(r.State, "COMMENTED"), "author_association": "COLLABORATOR", "commit_id": commit, "submitted_at": s.tick(),
		"body":     r.Body,
		"html_url": fmt.Sprintf("%s#pullrequestreview-%d", p.URL, id),
	})
}

func user(login string) object {
	if strings.HasSuffix(login, "[bot]") {
		return object{"login": login, "type": "Bot"}
	}
	return object{"login": login, "type": "User"}
}

func (p Pull) state() string {
	if p.Closed {
		return "closed"
	}
	return "open"
}

func (p Pull) wire() object {
	return object{
		"id": p.Number, "number": p.Number, "html_url": p.URL, "state": p.state(), "draft": p.Draft, "title": p.Title,
		"body": p.Body, "user": user(Login), "created_at": p.Created,
		"head": object{"ref": p.Branch, "sha": p.Head}, "base": object{"ref": p.Base},
	}
}

func (p *pull) wireComments() (list []object) {
	for _, c := range p.Comments {
		list = append(list, c.wire())
	}
	return list
}

func (c Comment) wire() object {
	return object{"id": c.ID, "user": user(c.Actor), "body": c.Body, "html_url": c.URL, "created_at": c.At, "updated_at": c.At}
}
