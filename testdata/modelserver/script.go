// Package modelserver lets tests drive the real agent CLIs with no account: a
// scripted model on loopback that speaks the Anthropic, OpenAI and Gemini
// protocols, and a scratch machine on which the CLIs can reach nothing else.
// It is test support, and no part of foreman's API.
package modelserver

import (
	"slices"
	"strings"
	"sync"
)

// Step is the model's answer to one request, whatever the protocol.
type Step struct {
	say, run, read string
	write, content string
	tool, input    string
	status         int
	kind           string
	headers        []string
	hang           bool
}

// Say ends the turn with a message.
func Say(text string) Step { return Step{say: text} }

// Run calls the CLI's shell tool, whether or not it was offered.
func Run(command string) Step { return Step{run: command} }

// Write calls the CLI's edit tool to make a file. A relative path is in the working directory.
func Write(path, content string) Step { return Step{write: path, content: content} }

// Read calls the CLI's tool for reading a file.
func Read(path string) Step { return Step{read: path} }

// Call calls any of the CLI's tools, such as an MCP server's, with a JSON object.
func Call(tool, input string) Step { return Step{tool: tool, input: input} }

// Fail answers with an HTTP error.
func Fail(status int, message string) Step { return Step{status: status, say: message} }

// As gives an error its type, and headers, each a name and then a value.
func (s Step) As(kind string, headers ...string) Step {
	s.kind, s.headers = kind, headers
	return s
}

// Hang answers nothing until the client or the server goes away.
func Hang() Step { return Step{hang: true} }

// Script is the steps of one part. Each request takes the next, and the last is repeated for ever.
type Script struct {
	mu       sync.Mutex
	steps    []Step
	requests []Request
}

// NewScript returns a script of at least one step.
func NewScript(first Step, rest ...Step) *Script {
	return &Script{steps: append([]Step{first}, rest...)}
}

// Requests returns the requests that the script has answered.
func (s *Script) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Last returns the latest request, which holds the whole conversation, or the zero Request.
func (s *Script) Last() Request {
	if all := s.Requests(); len(all) > 0 {
		return all[len(all)-1]
	}
	return Request{}
}

func (s *Script) next(r Request) Step {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r)
	return s.steps[min(len(s.requests), len(s.steps))-1]
}

// Picker chooses the script for a request. Nil fails the test.
type Picker func(Request) *Script

// Always gives every request to one script.
func Always(s *Script) Picker { return func(Request) *Script { return s } }

// ByMarker picks by text in the request. Of several markers the latest wins, so
// a resumed conversation follows its newest prompt.
func ByMarker(scripts map[string]*Script) Picker {
	return func(r Request) (picked *Script) {
		latest, longest := -1, 0
		for marker, script := range scripts {
			if at := strings.LastIndex(r.Text, marker); at > latest || at >= 0 && at == latest && len(marker) > longest {
				picked, latest, longest = script, at, len(marker)
			}
		}
		return picked
	}
}
