package codex

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/text"
)

// appServer is a conversation with codex app-server, one JSON line at a time.
type appServer struct {
	in   io.Writer
	out  *bufio.Scanner
	last int // request id
}

// rpcError is the app server's refusal of a request.
type rpcError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (e *rpcError) Error() string { return text.Line(text.Clip(e.Message, adapter.MaxOutput)) }

// withAppServer starts Codex's app server for the length of talk.
func withAppServer(ctx context.Context, cli adapter.CLI, talk func(*appServer) error) error {
	ctx, cancel := context.WithTimeout(ctx, adapter.AskTimeout/2)
	defer cancel()
	cmd := cli.Command(ctx, "app-server")
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	// A read must end with the deadline, whoever else holds the pipe.
	context.AfterFunc(ctx, func() { out.Close() })
	defer func() {
		// It exits at the end of its input, and is given a moment to save a renewed token.
		in.Close()
		defer time.AfterFunc(2*time.Second, cancel).Stop()
		_ = cmd.Wait()
	}()

	s := &appServer{in: in, out: bufio.NewScanner(out)}
	s.out.Buffer(nil, adapter.MaxLine)
	if _, err := request[struct{}](s, "initialize", `{"clientInfo":{"name":"foreman","version":"1"}}`); err != nil {
		return err
	}
	if _, err := fmt.Fprintln(in, `{"method":"initialized"}`); err != nil {
		return err
	}
	return talk(s)
}

// request makes one request and waits for its answer, past any notifications.
func request[T any](s *appServer, method, params string) (result T, err error) {
	s.last++
	if _, err := fmt.Fprintf(s.in, `{"id":%d,"method":%q,"params":%s}`+"\n", s.last, method, params); err != nil {
		return result, err
	}
	for s.out.Scan() {
		var answer struct {
			ID     int             `json:"id"`
			Method string          `json:"method"`
			Result json.RawMessage `json:"result"`
			Error  *rpcError       `json:"error"`
		}
		if json.Unmarshal(s.out.Bytes(), &answer) != nil || answer.ID != s.last || answer.Method != "" {
			continue
		}
		if answer.Error != nil {
			return result, answer.Error
		}
		return result, json.Unmarshal(answer.Result, &result)
	}
	return result, fmt.Errorf("no answer to %s: %w", method, cmp.Or(s.out.Err(), io.ErrUnexpectedEOF))
}

// listModels returns the account's models and the hidden ones among them, or none unless
// the whole list is known. With a provider of the user's own, Codex's list says nothing.
func listModels(ctx context.Context, cli adapter.CLI) (models, hidden []string, ownProvider bool) {
	type page struct {
		Data []struct {
			ID     string `json:"id"`
			Hidden bool   `json:"hidden"`
		} `json:"data"`
		Next json.RawMessage `json:"nextCursor"`
	}
	type login struct {
		OpenAI *bool `json:"requiresOpenaiAuth"`
	}
	err := withAppServer(ctx, cli, func(s *appServer) error {
		if l, err := request[login](s, "account/read", "{}"); err == nil && l.OpenAI != nil && !*l.OpenAI {
			ownProvider = true
			return nil
		}
		cursor := "null"
		for range 20 {
			p, err := request[page](s, "model/list", `{"includeHidden":true,"cursor":`+cursor+"}")
			for _, model := range p.Data {
				models = append(models, text.Line(model.ID))
				if model.Hidden {
					hidden = append(hidden, text.Line(model.ID))
				}
			}
			if cursor = cmp.Or(string(p.Next), "null"); err != nil || cursor == "null" {
				return err
			}
		}
		return errors.New("the list of models does not end")
	})
	if err != nil {
		return nil, nil, ownProvider
	}
	return models, hidden, ownProvider
}

// Allowance implements adapter.AllowanceReader.
func (Adapter) Allowance(ctx context.Context, cli adapter.CLI) (*ledger.Allowance, error) {
	type window struct {
		Used    *float64 `json:"usedPercent"`
		Minutes int      `json:"windowDurationMins"`
		Resets  int64    `json:"resetsAt"`
	}
	type answer struct {
		Limits struct {
			Primary   window `json:"primary"`
			Secondary window `json:"secondary"`
		} `json:"rateLimits"`
	}
	var got answer
	err := withAppServer(ctx, cli, func(s *appServer) (err error) {
		got, err = request[answer](s, "account/rateLimits/read", "null")
		return err
	})
	const notChatGPT, week = -32600, 7 * 24 * 60
	if refusal, ok := errors.AsType[*rpcError](err); ok && refusal.Code == notChatGPT {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading Codex's allowance: %w", err)
	}
	for _, w := range []window{got.Limits.Primary, got.Limits.Secondary} {
		if w.Minutes != week || w.Used == nil {
			continue
		}
		allowance := &ledger.Allowance{UsedPercent: *w.Used}
		if w.Resets > 0 {
			allowance.Resets = time.Unix(w.Resets, 0)
		}
		return allowance, nil
	}
	return nil, nil
}
