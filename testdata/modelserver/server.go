package modelserver

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// Tokens is what every answer reports as used: InputTokens and the rest as output.
const (
	Tokens      = 1100
	InputTokens = 1000
)

// Request is one call for the model.
type Request struct {
	Agent   string // whose protocol: claude, codex or gemini
	Model   string
	Effort  string
	Key     string   // the credential that came with it
	Tools   []string // the names of the tools on offer
	Results []string // the outputs of the conversation's tool calls, in order
	Text    string   // every string in the body, in order, one a line
}

// Offers reports whether any of the tools is on offer.
func (r Request) Offers(tools ...string) bool {
	return slices.ContainsFunc(tools, func(tool string) bool { return slices.Contains(r.Tools, tool) })
}

// OffersSubAgents reports whether the model could start or steer another agent.
func (r Request) OffersSubAgents() bool {
	return r.Offers("Task", "Agent", "Workflow", "Skill", "SendMessage", "ListAgents",
		"spawn_agent", "send_input", "send_message", "followup_task", "wait_agent", "list_agents", "invoke_agent")
}

// Server is a scripted model on loopback.
type Server struct {
	URL string
	// BehindProxy makes it answer a WebSocket with 403, as many company proxies do.
	BehindProxy atomic.Bool

	t        testing.TB
	pick     Picker
	closing  chan struct{}
	mu       sync.Mutex
	requests []Request
	unknown  []string
	weekly   int // percent used, for a ChatGPT login
}

// New starts a server that lasts as long as the test.
func New(t testing.TB, pick Picker) *Server {
	s := &Server{t: t, pick: pick, closing: make(chan struct{})}
	web := httptest.NewServer(http.HandlerFunc(s.serve))
	s.URL = web.URL
	t.Cleanup(func() {
		close(s.closing)
		web.Close()
	})
	return s
}

// Requests returns every request for the model so far, in order.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Unknown returns the paths that were asked for and that it does not serve.
func (s *Server) Unknown() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.unknown)
}

// A protocol reads one provider's requests and writes its answers.
type protocol interface {
	read(r *http.Request, body []byte) (Request, error)
	answer(w http.ResponseWriter, r Request, step Step, id string)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	var p protocol
	switch path := r.URL.Path; {
	case r.Header.Get("Upgrade") != "" && s.BehindProxy.Load():
		w.WriteHeader(http.StatusForbidden)
	case r.Header.Get("Upgrade") != "":
		// This tells a client that tried WebSocket to use plain HTTP.
		w.WriteHeader(http.StatusUpgradeRequired)
	case path == "/v1/messages":
		p = anthropic{}
	case strings.HasSuffix(path, "/responses"):
		p = openAI{}
	case strings.HasSuffix(path, ":streamGenerateContent"):
		p = google{}
	case strings.HasSuffix(path, ":generateContent"), strings.HasSuffix(path, ":countTokens"):
		googleAside(w)
	case strings.HasSuffix(path, "/usage"):
		s.mu.Lock()
		defer s.mu.Unlock()
		openAIUsage(w, s.weekly)
	default:
		s.mu.Lock()
		s.unknown = append(s.unknown, path)
		s.mu.Unlock()
		http.NotFound(w, r)
	}
	if p == nil {
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client was killed
	}
	request, err := p.read(r, body)
	if err != nil {
		s.t.Errorf("model server: unreadable request to %s: %v", r.URL.Path, err)
		fail(w, http.StatusBadRequest, "unreadable request")
		return
	}
	request.Text = texts(body)
	request.Key = r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key") +
		strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	s.mu.Lock()
	s.requests = append(s.requests, request)
	id := fmt.Sprintf("%020d", len(s.requests))
	s.mu.Unlock()

	script := s.pick(request)
	if script == nil {
		s.t.Errorf("model server: no script for a request from %s", request.Agent)
		fail(w, http.StatusBadRequest, "no script")
		return
	}
	switch step := script.next(request); {
	case step.hang:
		select {
		case <-r.Context().Done():
		case <-s.closing:
		}
	case step.status != 0:
		for pair := range slices.Chunk(step.headers, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		failAs(w, step.status, cmp.Or(step.kind, "api_error"), step.say)
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		p.answer(w, request, step, id)
	}
}

// object is JSON on its way out.
type object = map[string]any

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func reply(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprint(w, encode(body))
}

// fail writes an error that all three clients can read.
func fail(w http.ResponseWriter, status int, message string) { failAs(w, status, "api_error", message) }

func failAs(w http.ResponseWriter, status int, kind, message string) {
	problem := object{"type": kind, "message": message}
	if kind == "api_error" {
		problem["code"] = status // Gemini needs it, and with a number there Codex does not read the type
	}
	reply(w, status, object{"type": "error", "error": problem})
}

func event(w io.Writer, kind string, fields object) {
	fields["type"] = kind
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, encode(fields))
}

// texts returns the strings in JSON, keys included, one a line.
func texts(data []byte) string {
	var all strings.Builder
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		token, err := decoder.Token()
		if err != nil {
			return all.String()
		}
		if s, ok := token.(string); ok {
			all.WriteString(s + "\n")
		}
	}
}
