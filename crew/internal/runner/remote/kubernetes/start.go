package kubernetes

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/remote"
)

// launchLimit is how long a pod that nothing is known to block may take to start. A large image takes minutes.
const launchLimit = 20 * time.Minute

// Start implements remote.Backend.
func (c Cluster) Start(ctx context.Context, b remote.Box, blocked func(string)) (string, error) {
	if err := c.create(ctx, b); err != nil {
		return "", err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pods, warnings, lost := make(chan pod), make(chan why), make(chan error, 2)
	go func() { lost <- watch(ctx, c, pods, "pods", selector(b)) }()
	// A Job that may not make its pod, as under a quota, says so only in events. Most have a pod at once.
	late, limit := time.NewTimer(2*time.Second), time.NewTimer(launchLimit)
	const cannot = "its pod cannot start: "
	for name := ""; ; {
		select {
		case p := <-pods:
			late.Stop()
			limit.Reset(launchLimit)
			name = p.Metadata.Name
			switch cause, final := p.blocked(); {
			case p.Metadata.DeletionTimestamp != "":
				return "", &runner.Evicted{Why: p.ended()}
			case p.ended() != "":
				return "", &runner.NoWorkspace{Why: p.ended()}
			case p.running():
				return name, nil
			case final:
				return "", &runner.NoWorkspace{Why: cannot + cause}
			case cause != "":
				limit.Stop()
				blocked(cannot + cause)
			default:
				blocked("")
			}
		case <-late.C:
			// If events may not be read, the wait only lacks its reason.
			go func() {
				_ = watch(ctx, c, warnings, "events", "--field-selector=type=Warning,involvedObject.name="+b.Name)
			}()
		case w := <-warnings:
			if name == "" {
				limit.Stop()
				// Each try has a pod name of its own, which is no news.
				_, cause, forbidden := strings.Cut(w.Message, " is forbidden: ")
				if !forbidden {
					cause = w.text()
				}
				blocked(cannot + cause)
			}
		case <-limit.C:
			return "", &runner.NoWorkspace{Why: "its pod did not start in 20 minutes; `kubectl get events` says why"}
		case err := <-lost:
			if strings.Contains(err.Error(), "Forbidden") {
				err = &runner.NoWorkspace{Why: err.Error()}
			}
			return "", err
		}
	}
}

// create makes the Job. A failure is a refusal if it happens twice with the API server answering in between.
func (c Cluster) create(ctx context.Context, b remote.Box) error {
	manifest, err := job(c.place, b)
	if err != nil {
		return &runner.NoWorkspace{Why: err.Error()}
	}
	for range 2 {
		if _, err = c.Ask(ctx, manifest, "create", "--filename=-", "--request-timeout=30s"); err == nil || strings.Contains(err.Error(), "(AlreadyExists)") {
			return nil
		}
		if err := c.ping(ctx); err != nil {
			return err
		}
	}
	return &runner.NoWorkspace{Why: "the cluster refuses its Job: " + err.Error()}
}

// ping asks what every user may ask.
func (c Cluster) ping(ctx context.Context) error {
	_, err := c.Ask(ctx, "", "get", "--raw=/readyz", "--request-timeout=10s")
	return err
}

// watch sends each version of the objects that args choose, until ctx or the connection ends. Its error is never nil.
func watch[T any](ctx context.Context, c Cluster, to chan<- T, args ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var said bytes.Buffer
	cmd := c.Tool.Command(ctx, append([]string{"get", "--watch", "--output=json"}, args...)...)
	cmd.Stderr = &said
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	for objects := json.NewDecoder(out); ctx.Err() == nil; {
		var object T
		if objects.Decode(&object) != nil {
			break
		}
		select {
		case to <- object:
		case <-ctx.Done():
		}
	}
	cancel()
	_ = cmd.Wait()
	return remote.Complaint(said.String(), errors.New("the watch ended"))
}
