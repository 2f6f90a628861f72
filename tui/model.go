package tui

import (
	"context"
	"io"
	"maps"
	"strings"
	"sync"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/diffview"
	"github.com/foreman/foreman/tui/internal/feed"
	"github.com/foreman/foreman/tui/internal/memory"
	"github.com/foreman/foreman/tui/internal/pager"
	"github.com/foreman/foreman/tui/internal/terminal"
	"github.com/foreman/foreman/tui/internal/theme"
)

// reader is what the panes read beside the view. It is feed.Reader, except in tests.
type reader interface {
	Transcript(ctx context.Context, run *ledger.Run, jobs []*ledger.Job, show func([]feed.Chunk)) error
	Output(run *ledger.Run, step string) feed.Chunk
	Diff(ctx context.Context, of feed.DiffOf, have *crew.Range, opening func(*diffview.Diff)) (*diffview.Diff, crew.Range, error)
	File(ctx context.Context, ends crew.Range, path string) ([]byte, error)
	Landing(ctx context.Context, ids []string) (*crew.Landing, error)
}

type model struct {
	// These are set before the program starts, and commands may use them.
	ctx        context.Context
	home       *crew.Crew // the client that the dashboard was opened on
	store      *memory.Store
	out        io.Writer
	send       func(tea.Msg)
	requesting sync.RWMutex // read-locked by each request

	crew    *crew.Crew
	reader  reader
	monitor *feed.Monitor
	clock   func() time.Time
	timer   func(time.Duration, func(time.Time) tea.Msg) tea.Cmd
	keys    []binding
	options Options

	view    *crew.View
	views   int // how many there have been
	live    board.Live
	memory  *memory.Run
	broken  error // why the run cannot be read, while that lasts
	alerted alerts
	away    absence

	theme         *theme.Theme
	width, height int
	frame         frame
	table         board.Table
	sought        string // the row to select when it appears
	tab, rowTab   tab    // what the pane shows, and what it last showed of a row
	inPane        bool   // it has the focus, rather than the board
	zoomed        bool
	tiled         bool   // the crew view takes the board's place
	attempt       int    // the one that the panes show; zero follows the latest
	attemptOf     string // the row that it was chosen for
	text          pager.Pager
	textOf        string // the subject that text shows
	query         string // searched for in the pane
	wholeOutput   bool
	review        review
	dialogs       []dialog          // the last is on top, and has the keys
	drafts        map[string]string // what was typed into prompts and not sent, by title; and goals, by plan
	notice        notice
	pending       []string // what the running requests are doing
	quitting      bool     // as soon as they have ended
	toInbox       bool     // in place of quitting

	slots    struct{ run, text, diff, files, sheet slot }
	ticking  bool
	aging    bool // a slower clock runs, for how long stopped rows have waited
	commands []tea.Cmd
}

func newModel(ctx context.Context, t *theme.Theme, o Options) *model {
	return &model{
		ctx: ctx, theme: t, options: o, clock: time.Now, timer: tea.Tick, keys: bindings(), view: &crew.View{}, memory: memory.Blank(),
		live: board.Live{Edits: map[string]feed.Edits{}}, drafts: map[string]string{}, review: review{View: diffview.New(t)},
	}
}

// Init implements tea.Model. It draws the first frame itself, since the renderer would wait a tick for it.
func (m *model) Init() tea.Cmd {
	cmd := m.catchUp()
	if !m.tooSmall() {
		_, _ = io.WriteString(m.out, strings.ReplaceAll(m.View(), "\n", "\r\n")) // the renderer's own follows
	}
	return cmd
}

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case change:
		if msg.ctx.Err() == nil {
			msg.apply(m)
		}
	case tea.BlurMsg:
		m.lookAway()
	case tea.FocusMsg:
		m.lookBack()
	case tea.KeyMsg:
		m.lookBack()
		m.typed(msg)
	case tea.MouseMsg:
		m.mouse(tea.MouseEvent(msg))
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case tea.ResumeMsg:
		m.later(tea.EnableMouseCellMotion)
	case terminal.Background:
		m.theme = theme.New(m.theme.Depth(), msg.Dark)
		m.review.SetTheme(m.theme)
	}
	return m, m.catchUp()
}

// catchUp updates the layout and the panes after a change to the model, and returns the commands that are due.
func (m *model) catchUp() tea.Cmd {
	m.live.Now = m.clock()
	if key := m.row().Key; key != m.attemptOf {
		m.attempt, m.attemptOf = 0, key
		if m.review.mode == wholeRun {
			m.review.mode = wholeAttempt
		}
	}
	m.arrange()
	m.loadText()
	m.loadDiff()
	m.loadFiles()
	m.tick()
	m.expireNotice()
	commands := m.commands
	m.commands = nil
	return tea.Batch(commands...)
}

// show takes in a newer view.
func (m *model) show(r preparedView) {
	m.view, m.broken = r.view, nil
	m.views++
	m.table.SetRows(r.rows)
	if m.view.Run == nil {
		m.memory = memory.Blank()
		m.markRead()
	}
	if r.memory != nil {
		clear(m.live.Edits)
		m.memory, m.alerted.known = r.memory, false
		m.table.Top()
		m.table.Select(r.memory.Row)
		m.catchUpSince(r.memory.Looked)
		if r.memory.Row != "" && r.memory.Pane >= 0 && r.memory.Pane < len(tabNames) {
			m.openTab(tab(r.memory.Pane))
		}
	}
	if sought := m.sought; sought != "" {
		m.sought = ""
		m.seek(sought)
	}
	if r.err != nil {
		m.fail(r.err)
	}
	if run := m.view.Run; run != nil {
		maps.DeleteFunc(m.live.Edits, func(name string, _ feed.Edits) bool { return run.Job(name) == nil || run.Job(name).Result != nil })
		if m.monitor != nil {
			m.monitor.Aim(run)
		}
	}
	m.alert()
}

// tick keeps a clock going only while the screen shows a time that moves.
func (m *model) tick() {
	counting := m.counts().Jobs > 0
	if m.view.Repo != nil {
		for _, down := range m.view.Repo.Downtime {
			counting = counting || down.Until.After(m.live.Now)
		}
	}
	if counting && !m.ticking {
		m.ticking = true
		m.after(time.Second, func(m *model) { m.ticking = false })
	}
	if m.view.Overview.Phase == overview.Stopped && !m.aging {
		m.aging = true
		m.after(time.Minute, func(m *model) { m.aging = false })
	}
}

func (m *model) counts() overview.Counts { return m.view.Overview.Counts }

func (m *model) runID() string {
	if m.view.Run == nil {
		return ""
	}
	return m.view.Run.ID
}

// row returns the selected row, which is empty if there is none.
func (m *model) row() *board.Row {
	if r := m.table.Selected(); r != nil {
		return r
	}
	return &board.Row{}
}

// remember changes the run's memory, here and on disk.
func (m *model) remember(apply func(*memory.Run)) {
	apply(m.memory)
	m.store.Queue(m.runID(), apply)
	m.background(m.ctx, func(post poster) {
		if err := m.store.Flush(); err != nil {
			post(func(m *model) { m.fail(err) })
		}
	})
}

// keepPlace remembers the selection and the time as the user leaves the run.
func (m *model) keepPlace() {
	m.keepBookmark()
	if row, pane, looked := m.row().Key, int(m.tab), m.lookedAt(); m.view.Run != nil {
		m.remember(func(r *memory.Run) { r.Row, r.Pane, r.Looked = row, pane, looked })
	}
}
