package remote

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/foreman/foreman/tickets/text"
)

var (
	//go:embed session.sh
	sessionScript string
	//go:embed tree.sh
	treeScript string
	//go:embed step.sh
	stepScript string
)

// programs is what those scripts need in the image.
var programs = strings.Fields("git cat chmod cp date df env find grep head ln mkdir mkfifo mv readlink rm rmdir setsid sleep sort stat tail tar tr uniq wc xargs")

// request is one call of a function in those scripts.
type request struct {
	call    []string
	input   *io.SectionReader // may be nil
	output  io.Writer
	silence time.Duration // after which the connection counts as dead; zero means longSilence
}

// longSilence is more than the checkout of a very large repository takes.
const longSilence = 10 * time.Minute

// failure is a call that was made, and did not succeed.
type failure struct {
	status int
	said   string
}

const (
	statusAbsent  = 66
	statusRunning = 75
)

func (f *failure) Error() string {
	return fmt.Sprintf("%s (status %d)", text.Line(text.Tail(f.said, 600)), f.status)
}

func (f *failure) Is(target error) bool { return target == fs.ErrNotExist && f.status == statusAbsent }

// broken is a connection that ended before the answer did. The call may or may not have been made.
type broken struct{ error }

// session is a shell in a box. Opening one takes a few tenths of a second, and a request a few thousandths.
type session struct {
	to, from *os.File
	answers  *bufio.Reader
	end      func() error // returns why the connection ended
	idle     *time.Timer
}

func dial(backend Backend, b Box, home string) (*session, error) {
	ctx, kill := context.WithCancel(context.Background())
	cmd := backend.Command(ctx, b, false, "/bin/sh", "-c", "nl='\n'; IFS= read -r line && eval \"$line\"", "foreman-session")
	stdin, to, err := os.Pipe()
	from, stdout, err2 := os.Pipe()
	said := &limited{room: 16 << 10, drop: true}
	if err = errors.Join(err, err2); err == nil {
		cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = stdin, stdout, said, &syscall.SysProcAttr{Setsid: true}
		err = cmd.Start()
	}
	_, _ = stdin.Close(), stdout.Close()
	s := &session{to: to, from: from, answers: bufio.NewReader(from)}
	s.end = sync.OnceValue(func() error {
		_, _ = to.Close(), from.Close()
		defer kill()
		defer time.AfterFunc(2*time.Second, kill).Stop() // with its input closed, an idle shell ends by itself
		_ = cmd.Wait()
		return Complaint(said.String(), errors.New("the connection was lost"))
	})
	if err != nil {
		_ = s.end()
		return nil, broken{err}
	}
	// It fits in the pipe. If the shell is not there, the first request finds out.
	_, _ = fmt.Fprintf(to, "root=%s; export HOME=%s; library=%s; eval \"$library\"; serve\n",
		word(b.Root), word(home), word(sessionScript+treeScript+stepScript))
	return s, nil
}

// do makes one call. After any error but a *failure, the session is of no more use.
func (s *session) do(ctx context.Context, r request) error {
	defer context.AfterFunc(ctx, func() { _ = s.from.Close() })()
	if r.input == nil {
		r.input = bytesInput(nil)
	}
	if r.silence == 0 {
		r.silence = longSilence
	}
	mark := rand.Text()
	var line strings.Builder
	fmt.Fprintf(&line, "%s %d", mark, r.input.Size())
	for _, arg := range r.call {
		line.WriteString(" " + word(arg))
	}
	go func() { // a failure shows as an answer that ends early
		_, _ = io.Copy(s.to, io.MultiReader(strings.NewReader(line.String()+"\n"), io.NewSectionReader(r.input, 0, r.input.Size())))
	}()
	if err := s.copyUntil(r.output, "\x01"+mark+" ", r.silence); err != nil {
		return err
	}
	trailer := &limited{room: 64 << 10, drop: true}
	if err := s.copyUntil(trailer, "\x00", r.silence); err != nil {
		return err
	}
	number, said, _ := strings.Cut(trailer.String(), " ")
	status, err := strconv.Atoi(number)
	if err != nil || status == 0 {
		return err
	}
	return &failure{status, said}
}

// copyUntil passes on what the box prints, as it comes, up to a mark.
func (s *session) copyUntil(w io.Writer, mark string, silence time.Duration) error {
	for want := 1; ; {
		_ = s.from.SetReadDeadline(time.Now().Add(silence))
		if _, err := s.answers.Peek(want); err != nil {
			return broken{s.end()}
		}
		data, _ := s.answers.Peek(s.answers.Buffered())
		n := bytes.Index(data, []byte(mark))
		found := n >= 0
		if !found { // hold back what may be the mark's beginning
			n = max(len(data)-len(mark)+1, 0)
			for !strings.HasPrefix(mark, string(data[n:])) {
				n++
			}
		}
		if _, err := w.Write(data[:n]); err != nil {
			return err
		}
		if found {
			_, err := s.answers.Discard(n + len(mark))
			return err
		}
		_, _ = s.answers.Discard(n)
		want = len(data) - n + 1
	}
}

// sessions keeps each box's idle sessions for a while, since requests come in bursts.
type sessions struct {
	mu   sync.Mutex
	idle map[string][]*session
}

const sessionLife = 10 * time.Second

// take returns an idle session of the box, or nil.
func (p *sessions) take(box string) *session {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, s := range slices.Backward(p.idle[box]) {
		if s.idle.Stop() {
			p.drop(box, s)
			return s
		}
	}
	return nil
}

func (p *sessions) put(box string, s *session) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s.idle = time.AfterFunc(sessionLife, func() {
		p.mu.Lock()
		p.drop(box, s)
		p.mu.Unlock()
		_ = s.end()
	})
	p.idle[box] = append(p.idle[box], s)
}

func (p *sessions) drop(box string, s *session) {
	if p.idle[box] = slices.DeleteFunc(p.idle[box], func(o *session) bool { return o == s }); len(p.idle[box]) == 0 {
		delete(p.idle, box)
	}
}

// close ends the box's idle sessions.
func (p *sessions) close(box string) {
	for s := p.take(box); s != nil; s = p.take(box) {
		_ = s.end()
	}
}

// quote makes s one word of a script.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// word is quote for a request, which is one line.
func word(s string) string { return strings.ReplaceAll(quote(s), "\n", `'"$nl"'`) }

func seconds(d time.Duration) string { return strconv.FormatFloat(d.Seconds(), 'f', -1, 64) }

func bytesInput(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}

// limited is a buffer that a box cannot make grow without end. Past its room it fails, or drops what comes.
type limited struct {
	data []byte
	room int
	drop bool
}

func (l *limited) Write(p []byte) (int, error) {
	fits := min(len(p), l.room-len(l.data))
	if fits < len(p) && !l.drop {
		return 0, fmt.Errorf("the workspace's answer is longer than %d MiB", l.room>>20)
	}
	l.data = append(l.data, p[:fits]...)
	return len(p), nil
}

func (l *limited) String() string { return string(l.data) }
