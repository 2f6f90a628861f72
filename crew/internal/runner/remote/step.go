package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/foreman/foreman/crew/internal/base/durable"
	"github.com/foreman/foreman/crew/internal/base/lock"
	"github.com/foreman/foreman/crew/internal/runner"
)

// started is the start record of a step in a box.
type started struct {
	runner.Start
	Box     string        `json:"box"`
	Lease   runner.Lease  `json:"lease"`
	Name    string        `json:"name"` // of its folder in the box
	Program string        `json:"program"`
	Kind    runner.Kind   `json:"kind"`
	Timeout time.Duration `json:"timeout"`
	Stall   time.Duration `json:"stall"`
}

// Owns reports whether a step was started in a box.
func Owns(s runner.Step) bool {
	begun, _ := runner.ReadRecord[started](s, runner.StartFile) // whoever gets the step reports a damaged record
	return begun != nil && begun.Box != ""
}

// Stop implements runner.Runner.
func (p *Pool) Stop(ctx context.Context, s runner.Step) error {
	begun, err := runner.ReadRecord[started](s, runner.StartFile)
	if begun == nil {
		return err
	}
	stopped, stop := context.WithCancel(ctx)
	stop()
	_, err = (&workspace{pool: p, lease: begun.Lease}).Run(stopped, s, nil)
	return err
}

func (w *workspace) Run(ctx context.Context, s runner.Step, command func() (runner.Command, error)) (runner.Exit, error) {
	if exit, err := runner.ReadRecord[runner.Exit](s, runner.ExitFile); exit != nil || err != nil {
		return *cmp.Or(exit, &runner.Exit{}), err
	}
	held, err := w.lockStep(ctx, s)
	if err != nil {
		return runner.Exit{}, err
	}
	defer held.Release()
	if exit, err := runner.ReadRecord[runner.Exit](s, runner.ExitFile); exit != nil || err != nil {
		return *cmp.Or(exit, &runner.Exit{}), err
	}
	command = sync.OnceValues(command)
	begun, err := runner.ReadRecord[started](s, runner.StartFile)
	if begun == nil && err == nil {
		if begun, err = w.begin(ctx, s, command); begun == nil && ctx.Err() != nil {
			return runner.Exit{Code: -1, End: runner.Stopped, Detail: "stopped before it started"}, nil
		}
	}
	if err != nil {
		return runner.Exit{}, err
	}
	exit, err := w.see(ctx, s, *begun, command)
	if evicted(err) || errors.Is(err, runner.ErrNoLease) {
		exit, err = runner.Exit{Code: -1, End: runner.Lost, Detail: err.Error()}, nil
	}
	if err != nil {
		return runner.Exit{}, err
	}
	exit.Started, exit.Ended = begun.Time, cmp.Or(exit.Ended, time.Now().UTC())
	return exit, durable.Save(filepath.Join(string(s), runner.ExitFile), exit)
}

// lockStep makes this the one caller that copies the step's output. If ctx ends first, it stops the step under the one who does.
func (w *workspace) lockStep(ctx context.Context, s runner.Step) (*lock.Lock, error) {
	file := filepath.Join(string(s), "lock")
	held, err := lock.Try(file)
	if held == nil && err == nil {
		held, err = lock.Take(ctx, file)
	}
	if err == nil || ctx.Err() == nil {
		return held, err
	}
	ctx = context.WithoutCancel(ctx)
	if begun, _ := runner.ReadRecord[started](s, runner.StartFile); begun != nil {
		if _, err := w.ask(ctx, "halt", begun.Name, string(runner.Stopped)); err != nil && !evicted(err) && !errors.Is(err, runner.ErrNoLease) {
			return nil, err
		}
	}
	return lock.Take(ctx, file)
}

// begin records that the step may start. It returns nil if ctx has ended.
func (w *workspace) begin(ctx context.Context, s runner.Step, command func() (runner.Command, error)) (*started, error) {
	if ctx.Err() != nil {
		return nil, nil
	}
	c, err := command()
	if err != nil || ctx.Err() != nil {
		return nil, err
	}
	if len(c.Argv) == 0 {
		return nil, fmt.Errorf("the step in %s has no command", s)
	}
	rec, err := w.running()
	if err != nil {
		return nil, err
	}
	for file, content := range map[string]string{s.Prompt(): c.Stdin, s.Stdout(): "", s.Stderr(): ""} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			return nil, err
		}
	}
	begun := &started{
		Start: runner.Start{Time: time.Now().UTC(), Format: c.Format}, Box: rec.Box.Name, Lease: w.lease, Name: rand.Text(),
		Program: c.Argv[0], Kind: c.Kind, Timeout: c.Timeout, Stall: c.Stall,
	}
	return begun, durable.Save(filepath.Join(string(s), runner.StartFile), begun)
}

// see takes a recorded step to its end: it launches it if the box has not heard of it, and copies its output.
func (w *workspace) see(ctx context.Context, s runner.Step, begun started, command func() (runner.Command, error)) (runner.Exit, error) {
	if rec, err := w.running(); err != nil {
		return runner.Exit{}, err
	} else if rec.Box.Name != begun.Box {
		return runner.Exit{}, &runner.Evicted{Why: "its workspace was replaced"}
	}
	out, err := openOutput(s.Stdout(), begun.Format)
	if err != nil {
		return runner.Exit{}, err
	}
	defer func() { _ = out.file.Close() }()
	early, err := w.follow(ctx, begun, out)
	if errors.Is(err, fs.ErrNotExist) {
		if err = w.launch(ctx, begun, command); err == nil {
			early, err = w.follow(ctx, begun, out)
		}
	}
	if err != nil && ctx.Err() != nil {
		early, err = runner.Stopped, nil
	}
	ctx = context.WithoutCancel(ctx)
	for err == nil && early != "" {
		if _, err = w.ask(ctx, "halt", begun.Name, string(early)); err == nil {
			out.watch = nil
			early, err = w.follow(ctx, begun, out)
		}
	}
	if err != nil {
		return runner.Exit{}, err
	}
	return w.collect(ctx, s, begun, out)
}

func (w *workspace) launch(ctx context.Context, begun started, command func() (runner.Command, error)) error {
	c, err := command()
	if err != nil {
		return err
	}
	in := func(file string) string {
		return quote(path.Join(w.pool.root(w.lease.Slot), "steps", begun.Name, file))
	}
	errs := "2>&1"
	if c.Kind == runner.Agent {
		errs = "2>>" + in("stderr")
	}
	// In braces, a script that arrives in part does not run.
	script := fmt.Sprintf("{\necho $$ >%s\n[ ! -L %s ] || exit\n%sexport FOREMAN_STEP=%s\n"+
		"cd %s && program=$(command -v %s) && { [ -x \"$program\" ] || [ \"$program\" = \"${program#*/}\" ]; } || { : >%s; exit 127; }\n"+
		"exec %s <%s >>%s %s\n}\n",
		in("pid"), in("reason"), exports(c.Env), begun.Name,
		quote(w.lease.Dir), quote(c.Argv[0]), in("missing"),
		words(c.Argv), in("prompt"), in("stdout"), errs)
	_, err = w.feed(ctx, bytesInput([]byte(c.Stdin)), "launch", begun.Name, seconds(c.Timeout), script)
	return err
}

var variable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*=`) })

// exports returns the lines of a script that set the variables which a shell can hold.
func exports(env []string) string {
	var lines strings.Builder
	for _, entry := range env {
		if variable().MatchString(entry) {
			lines.WriteString("command export " + quote(entry) + "\n")
		}
	}
	return lines.String()
}

func words(argv []string) string {
	quoted := make([]string, len(argv))
	for i, arg := range argv {
		quoted[i] = quote(arg)
	}
	return strings.Join(quoted, " ")
}

// collect fetches what is left of a step whose supervisor is gone.
func (w *workspace) collect(ctx context.Context, s runner.Step, begun started, out *output) (runner.Exit, error) {
	said, err := w.ask(ctx, "outcome", begun.Name)
	if err != nil {
		return runner.Exit{}, err
	}
	errs, err := openOutput(s.Stderr(), "")
	if err != nil {
		return runner.Exit{}, err
	}
	defer func() { _ = errs.file.Close() }()
	out.watch = nil
	for stream, to := range map[string]*output{"stdout": out, "stderr": errs} {
		err := w.call(ctx, func() request {
			return request{call: []string{"rest", begun.Name, stream, strconv.FormatInt(to.size, 10)}, output: to}
		})
		if err := cmp.Or(err, to.file.Sync()); err != nil {
			return runner.Exit{}, err
		}
	}
	return readExit(begun, said), nil
}

// readExit reads what the script's outcome prints.
func readExit(begun started, said string) runner.Exit {
	lines := append(strings.Split(said, "\n"), "", "", "")
	exit := runner.Exit{Code: -1, End: runner.End(lines[0])}
	from, _ := readInfo("", lines[2])
	if to, err := readInfo("", lines[3]); err == nil { // by the box's clock, since the result may be collected much later
		exit.Ended = begun.Time.Add(max(to.time.Sub(from.time), 0))
	}
	switch code, unknown := strconv.Atoi(lines[1]); {
	case exit.End == runner.TimedOut:
		exit.Detail = fmt.Sprintf("still running after %v", begun.Timeout)
	case exit.End == runner.Stalled:
		exit.Detail = fmt.Sprintf("silent for %v with no command running", begun.Stall)
	case exit.End == runner.Aborted:
		exit.Detail = "ended early because of what it printed"
	case exit.End == runner.Stopped:
		exit.Detail = "stopped"
	case exit.End == runner.NotStarted:
		exit.Detail = fmt.Sprintf("%q is not in the image, or not on its PATH", begun.Program)
	case unknown != nil:
		exit.End, exit.Detail = runner.Lost, "its container was restarted, or its supervisor was killed"
	default:
		exit.End, exit.Code = runner.Exited, code
	}
	return exit
}
