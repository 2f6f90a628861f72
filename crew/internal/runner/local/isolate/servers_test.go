package isolate

import (
	"testing"

	"github.com/foreman/foreman/crew/internal/runner"
)

func TestOnlyAStepWithServersBesideItIsPolled(t *testing.T) {
	w := ServerWatch{Step: runner.Step(t.TempDir())}
	if w.Begin(t.Context()); w.ended != nil {
		t.Fatal("it polls for a step that has no server beside it, so an idle crew uses CPU")
	}
	noted := watch{Servers: []server{{PID: 1, Name: "vite", Port: 1}}}
	if err := noted.save(w.Step); err != nil {
		t.Fatal(err)
	}
	if w.Begin(t.Context()); w.ended == nil {
		t.Fatal("it does not poll once a server is noted")
	}
	if verdict, err := w.End(t.Context()); verdict != "" || err != nil {
		t.Errorf("got %q, %v for a server that nobody called", verdict, err)
	}
}
