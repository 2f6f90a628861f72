package isolate

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/tickets/text"
	"github.com/foreman/foreman/verify"
)

// server is a process that runs in the user's checkout and listens on a TCP port.
type server struct {
	PID  int
	Name string
	Port int
}

// connection is one end of a TCP connection on this machine. The system still lists it for half a minute or more after it has closed.
type connection struct {
	Local, Remote int // ports
	Open          bool
}

// watch is what is known of a gate and the servers beside it. It is kept with the step, for a scheduler that adopts it.
type watch struct {
	Servers []server
	Before  []connection
	Named   []int  // the servers' ports that the gate or the tests mention
	Called  []int  // those that got a connection while the gate ran
	Done    bool   // Verdict is final
	Verdict string // why the gate's result is void, if it is
}

const watchFile = "servers.json"

// lookEvery is shorter than the time for which any system lists a closed connection.
const lookEvery = 2 * time.Second

// noteServers records which servers run in the checkout, before a gate starts.
func (w Worktree) noteServers(ctx context.Context, s runner.Step, c runner.Command) error {
	m := w.mover()
	servers := slices.DeleteFunc(listeners(ctx, func(dir string) bool { _, ok := m.within(dir); return ok }), func(found server) bool {
		return slices.Contains(c.Services, found.Port)
	})
	if len(servers) == 0 {
		return nil
	}
	seen := watch{Servers: servers, Before: connections(ctx)}
	for _, found := range servers {
		if w.mentions(ctx, c, found.Port) {
			seen.Named = append(seen.Named, found.Port)
		}
	}
	return seen.save(s)
}

// ServerWatch looks out for a gate's connections to those servers.
type ServerWatch struct {
	Step runner.Step

	ended, done chan struct{} // nil unless it has begun to look
}

// Begin starts looking, if servers have been noted for the step. Any other step costs nothing while it runs.
func (w *ServerWatch) Begin(ctx context.Context) {
	if seen, _ := runner.ReadRecord[watch](w.Step, watchFile); seen == nil || w.ended != nil { // End reports a record that cannot be read
		return
	}
	w.ended, w.done = make(chan struct{}), make(chan struct{})
	go func() {
		defer close(w.done)
		for {
			select {
			case <-w.ended:
				return
			case <-time.After(lookEvery): // no system reports another process's connections as they are made
				_, _ = w.look(ctx, false) // the last look reports a record that cannot be kept
			}
		}
	}()
}

// End is called once the gate has ended, and says why its result is void, if it is.
func (w *ServerWatch) End(ctx context.Context) (verdict string, err error) {
	if w.ended != nil {
		close(w.ended)
		<-w.done
	}
	return w.look(ctx, true)
}

func (w *ServerWatch) look(ctx context.Context, last bool) (string, error) {
	seen, err := runner.ReadRecord[watch](w.Step, watchFile)
	if seen == nil {
		return "", err
	}
	if called := len(seen.Called); !seen.Done {
		if seen.update(connections(ctx), last); last || len(seen.Called) > called {
			err = seen.save(w.Step)
		}
	}
	return seen.Verdict, err
}

// update takes in the present connections. The system does not say whose a closed one was. But once the gate's processes
// are dead, an open one is somebody else's, such as a browser's. The new ones may then be theirs too, and count only if the port is named.
func (w *watch) update(now []connection, last bool) {
	w.Done = last
	for _, s := range w.Servers {
		shared := false
		for _, c := range now {
			client, ok := c.clientOf(s.Port)
			shared = shared || c.Open && c.Remote == s.Port
			if ok && !slices.Contains(w.Called, s.Port) && !slices.ContainsFunc(w.Before, func(old connection) bool {
				earlier, ok := old.clientOf(s.Port)
				return ok && earlier == client
			}) {
				w.Called = append(w.Called, s.Port)
			}
		}
		if last && slices.Contains(w.Called, s.Port) && (!shared || slices.Contains(w.Named, s.Port)) {
			w.Verdict = fmt.Sprintf("a gate used the server that runs in your checkout (%s, pid %d, port %d)\n"+
				"That tests your files, not the worktree's. Stop the server, or have the gate start its own on $FOREMAN_PORT. "+
				"If it serves none of the project's code, add %[3]d to `services`.", text.Line(s.Name), s.PID, s.Port)
		}
	}
}

// clientOf returns the client's port, if this is either end of a connection to a server's port.
func (c connection) clientOf(port int) (int, bool) {
	return c.Local + c.Remote - port, c.Local == port || c.Remote == port
}

func (w *watch) save(s runner.Step) error {
	return durable.Save(filepath.Join(string(s), watchFile), w)
}

// mentions reports whether a port appears in a gate's command or variables, in the tests, or in a file that runs them.
func (w Worktree) mentions(ctx context.Context, c runner.Command, port int) bool {
	number, command := strconv.Itoa(port), strings.Join(c.Argv, " ")
	if slices.Contains(strings.FieldsFunc(command+" "+strings.Join(c.Env, " "), func(r rune) bool { return r < '0' || r > '9' }), number) {
		return true
	}
	files, _ := w.Repo.In(w.Dir).Run(ctx, "grep", "-lzIwF", "--no-color", "-e", number) // it fails if there is none
	return slices.ContainsFunc(strings.Split(files, "\x00"), func(file string) bool {
		name := strings.ToLower(path.Base(file))
		return file != "" && (verify.IsTest(file) || strings.Contains(command, file) ||
			slices.ContainsFunc([]string{"test", "e2e", "playwright", "cypress", "wdio", "package.json", "makefile"}, func(word string) bool {
				return strings.Contains(name, word)
			}))
	})
}
