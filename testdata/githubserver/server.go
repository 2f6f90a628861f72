// Package githubserver is a loopback GitHub for tests, written from the REST
// documentation. It serves one repository, whose branches are those of a real bare
// repository. It shares no code with foreman's client.
package githubserver

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// The names that the server knows.
const (
	Repo  = "acme/shop"
	Login = "developer" // owns Token
	Token = "test-token-for-loopback"
	Bot   = "chatgpt-codex-connector[bot]"
)

// Options are fixed when the server starts.
type Options struct {
	Private  bool
	PageSize int  // caps per_page, so that a few entries fill several pages
	AppToken bool // Token is an installation's, and may not read /user
	// OnOpen and OnComment play the bot. They run once the write has happened and
	// before its reply, and may call any method of the server.
	OnOpen    func(s *Server, p Pull)
	OnComment func(s *Server, p Pull, c Comment)
	// CI returns the checks of a commit, the first time that they are asked for. It may call Show.
	CI func(s *Server, commit string) []Check
}

// Server is one running GitHub.
type Server struct {
	URL    string // for GITHUB_API_URL
	Remote string // the bare repository; its default branch is main

	t       testing.TB
	options Options
	routes  *http.ServeMux

	mu       sync.Mutex
	clock    time.Time
	login    string
	lastID   int64
	pulls    []*pull
	writers  []string
	checks   map[string][]ranCheck // by commit
	storage  string                // the other host, which has the logs
	faults   []*Fault
	requests []Request
}

// Request is one line of the server's log.
type Request struct {
	Method, Path string
	Status       int // 0 if the reply was lost
}

// New starts a server that stops with the test. The test fails on any request to
// merge, close or delete.
func New(t testing.TB, o Options) *Server {
	s := &Server{t: t, options: o, Remote: t.TempDir(), clock: time.Now().UTC().Truncate(time.Second), lastID: 1000, login: Login}
	s.git("init", "--bare", "--initial-branch=main")
	s.git("config", "core.logAllRefUpdates", "true")
	s.route()
	web := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(web.Close)
	storage := httptest.NewServer(http.HandlerFunc(s.serveLog))
	t.Cleanup(storage.Close)
	s.URL, s.storage, s.checks = web.URL, storage.URL, map[string][]ranCheck{}
	return s
}

// Env returns the variables that point foreman at this server.
func (s *Server) Env() []string {
	return []string{"GITHUB_API_URL=" + s.URL, "GH_TOKEN=" + Token, "GH_REPO=" + Repo}
}

// SignIn makes Token another account's.
func (s *Server) SignIn(login string) {
	defer s.lock()()
	s.login = login
}

// Requests returns the log so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Fault spoils the replies to some requests.
type Fault struct {
	Method string // any, if empty
	Path   string // how the path ends; any, if empty
	Times  int    // once, if zero; for good, if negative

	Status  int // zero drops the connection
	Message string
	Header  map[string]string
	Apply   bool // the request takes effect all the same
}

// SecondaryLimit is GitHub's answer to a client that is too quick.
func SecondaryLimit(retryAfter int) Fault {
	return Fault{
		Status: http.StatusForbidden, Header: map[string]string{"Retry-After": strconv.Itoa(retryAfter)},
		Message: "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.",
	}
}

// LostReply lets the next POST to a path that ends so succeed, and drops its reply.
func LostReply(path string) Fault { return Fault{Method: http.MethodPost, Path: path, Apply: true} }

// Fail adds a fault. The first that matches a request is used.
func (s *Server) Fail(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f.Times = cmp.Or(f.Times, 1)
	s.faults = append(s.faults, &f)
}

func (s *Server) takeFault(r *http.Request) *Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, f := range s.faults {
		if f.Times != 0 && cmp.Or(f.Method, r.Method) == r.Method && strings.HasSuffix(r.URL.Path, f.Path) {
			f.Times--
			return f
		}
	}
	return nil
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodDelete || r.Method == http.MethodPut {
		s.t.Errorf("githubserver: forbidden request %s %s", r.Method, r.URL.Path)
	}
	reply, fault := httptest.NewRecorder(), s.takeFault(r)
	switch auth := r.Header.Get("Authorization"); {
	case auth != "Bearer "+Token && auth != "token "+Token:
		refuse(reply, http.StatusUnauthorized, "Bad credentials")
	case fault == nil || fault.Apply:
		s.routes.ServeHTTP(reply, r)
	}
	if fault != nil {
		reply = httptest.NewRecorder()
		for name, value := range fault.Header {
			reply.Header().Set(name, value)
		}
		if reply.Code = 0; fault.Status != 0 {
			refuse(reply, fault.Status, cmp.Or(fault.Message, http.StatusText(fault.Status)))
		}
	}
	if r.Method == http.MethodGet && reply.Code == http.StatusOK {
		s.revalidate(reply, r)
	}
	s.mu.Lock()
	s.requests = append(s.requests, Request{r.Method, r.URL.Path, reply.Code})
	s.mu.Unlock()
	if reply.Code == 0 {
		panic(http.ErrAbortHandler)
	}
	for name, values := range reply.Header() {
		w.Header()[name] = values
	}
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // the client may have been killed
}

// revalidate tags a reply by its body, and empties it if the client has it. A 304
// carries no Link. A client cannot know that a capped page is full, so there the
// tag covers the Link too.
func (s *Server) revalidate(reply *httptest.ResponseRecorder, r *http.Request) {
	content := reply.Body.String()
	if s.options.PageSize > 0 {
		content += reply.Header().Get("Link")
	}
	etag := fmt.Sprintf(`W/"%x"`, sha256.Sum256([]byte(content)))
	reply.Header().Set("ETag", etag)
	if r.Header.Get("If-None-Match") == etag {
		reply.Code = http.StatusNotModified
		reply.Header().Del("Link")
		reply.Body.Reset()
	}
}

// object is a JSON object on the wire.
type object = map[string]any

func send(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json; charset=utf-8")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // w is a recorder
}

func refuse(w http.ResponseWriter, status int, message string, details ...object) {
	body := object{"message": message, "documentation_url": "https://docs.github.com/rest", "status": strconv.Itoa(status)}
	if details != nil {
		body["errors"] = details
	}
	send(w, status, body)
}

// sendPage sends the page of a list that page and per_page ask for.
func (s *Server) sendPage(w http.ResponseWriter, r *http.Request, list []object) {
	query := r.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	size = min(cmp.Or(size, 30), cmp.Or(s.options.PageSize, 100))
	page, _ := strconv.Atoi(query.Get("page"))
	page = max(page, 1)
	link := func(n int, rel string) string {
		query.Set("page", strconv.Itoa(n))
		return fmt.Sprintf(`<http://%s%s?%s>; rel=%q`, r.Host, r.URL.Path, query.Encode(), rel)
	}
	if last := (len(list) + size - 1) / size; page < last {
		w.Header().Set("Link", link(page+1, "next")+", "+link(last, "last"))
	}
	send(w, http.StatusOK, append([]object{}, list[min((page-1)*size, len(list)):min(page*size, len(list))]...))
}
