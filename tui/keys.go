package tui

import (
	"cmp"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/foreman/foreman/crew"
	"github.com/foreman/foreman/crew/overview"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tui/internal/board"
	"github.com/foreman/foreman/tui/internal/diffview"
)

// scope is a set of places where a key has its meaning.
type scope uint16

const (
	onBoard scope = 1 << iota
	inPane
	approving
	landingRun
	choosing
	writing
	searching
	helping

	onScreen = onBoard | inPane
	inSheets = approving | landingRun | choosing | helping
	inLists  = onScreen | inSheets
	anywhere = inLists | writing | searching
)

// binding is one row of the table that feeds dispatch, the footer, the help and docs/keys.md.
// Several may share a key. The first that is not refused handles it. If all are refused, the last one says why.
type binding struct {
	group string
	scope scope
	keys  []string
	help  string // empty if another binding of the same key describes it
	do    func(m *model, key int)
	why   func(*model) string // says why it does nothing now, if that is so

	label string // in the footer, which leaves out a binding that has none
	rank  func(*model) int
}

// silent is a refusal that shows no notice.
const silent = "-"

func (b binding) refusal(m *model) string {
	if b.why == nil {
		return ""
	}
	return b.why(m)
}

// unless refuses the binding when one of the checks gives a reason, and shows the first.
func (b binding) unless(whys ...func(*model) string) binding {
	b.why = func(m *model) (why string) {
		for i := 0; i < len(whys) && why == ""; i++ {
			why = whys[i](m)
		}
		return why
	}
	return b
}

// footer shows the binding in the footer, where lower ranks come first.
func (b binding) footer(rank int, label string) binding {
	b.label, b.rank = label, func(*model) int { return rank }
	return b
}

// when keeps the binding out of the footer unless it is of use now.
func (b binding) when(useful func(*model) bool) binding {
	rank := b.rank
	b.rank = func(m *model) int {
		if !useful(m) {
			return -1
		}
		return rank(m)
	}
	return b
}

// on binds one key in a scope.
func on(s scope, key, help string, do func(*model)) binding {
	return binding{scope: s, keys: []string{key}, help: help, do: func(m *model, _ int) { do(m) }}
}

// pair binds keys that go forward and back in turn.
func pair(s scope, help string, do func(m *model, dir int), keys ...string) binding {
	return binding{scope: s, keys: keys, help: help, do: func(m *model, key int) { do(m, 1-2*(key%2)) }}
}

// only makes a check for unless, which gives its reason when ok is false.
func only(ok func(*model) bool, otherwise string) func(*model) string {
	return func(m *model) string {
		if ok(m) {
			return ""
		}
		return otherwise
	}
}

// The groups that the help opens on, when the user is there.
const (
	diffGroup    = "The diff"
	fanoutGroup  = "On the fan-out"
	landingGroup = "On the landing sheet"
)

func group(name string, bindings ...binding) []binding {
	for i := range bindings {
		bindings[i].group = name
	}
	return bindings
}

func bindings() []binding {
	return slices.Concat(movingKeys(), ticketKeys(), runKeys(), diffKeys(), sheetKeys(), generalKeys())
}

func movingKeys() []binding {
	hasRows := only(func(m *model) bool { return !m.boardEmpty() }, silent)
	tabs := binding{scope: onScreen, keys: []string{"1", "2", "3", "4"}, help: "activity, diff, evidence or ticket", do: func(m *model, key int) { m.openTab(tab(key)) }}
	views := binding{scope: onScreen, keys: []string{"5", "6", "7"}, help: "write-set map, timeline or ledger", do: func(m *model, key int) { m.openTab(mapTab + tab(key)) }}
	return group("Moving about",
		pair(inLists, "down or up", func(m *model, dir int) { m.mover().Move(dir) }, "j", "k", "down", "up"),
		pair(inLists, "half a screen down or up", func(m *model, dir int) { m.mover().HalfPage(dir) }, "ctrl+d", "ctrl+u"),
		pair(inLists|writing, "a screen down or up", func(m *model, dir int) { m.mover().Page(dir) }, "pgdown", "pgup"),
		pair(inLists, "to the end (which follows) or the top", func(m *model, dir int) {
			if dir > 0 {
				m.mover().Bottom()
			} else {
				m.mover().Top()
			}
		}, "G", "g", "end", "home"),
		pair(onBoard, "the next or previous pane; in a pane or the crew view, sideways", func(m *model, dir int) {
			if m.crewShown() {
				m.tiles().Pan(dir)
			} else {
				m.openTab((m.tab + mapTab + tab(dir)) % mapTab)
			}
		}, "l", "h", "right", "left").unless(hasRows),
		pair(inPane, "", func(m *model, dir int) { m.content().Pan(8 * dir) }, "l", "h", "right", "left"),
		pair(onScreen, "the next or previous row, from any pane", func(m *model, dir int) { m.table.Move(dir) }, "J", "K").
			footer(70, "ticket").when(func(m *model) bool { return m.inPane && !m.tab.ofRun() }),
		pair(onScreen, "the next or the previous attempt", (*model).stepAttempt, ">", "<").
			unless(only(func(m *model) bool { return m.row().Retried() && !m.tab.ofRun() }, "there is no other attempt")).
			footer(45, "attempt"),
		on(onScreen, "0", "the crew view, with a live tile for each worker; or the board again", (*model).toggleCrew).unless(hasRows).
			footer(36, "crew").when(func(m *model) bool { return m.counts().Workers > 0 && m.scope() == onBoard && !m.tiled }),
		tabs.unless(hasRows), views.unless(hasRows),
		on(onScreen, "tab", "focus the board or the pane", (*model).switchFocus).unless(hasRows),
		on(onBoard, "enter", "go into the pane; in the evidence, show the gates' whole output", (*model).switchFocus).unless(hasRows).footer(40, "open"),
		on(inPane, "enter", "", func(m *model) { m.wholeOutput = !m.wholeOutput }).
			unless(only(func(m *model) bool { return m.tab == evidenceTab }, silent)).footer(20, "whole output"),
		on(onScreen, "z", "zoom the board or the pane", func(m *model) { m.zoomed, m.tiled = !m.zoomed, false }).unless(hasRows).footer(80, "zoom").
			when(func(m *model) bool { return !m.tab.ofRun() && !m.tiled }),
		on(onBoard, "/", "filter the board, or search the pane", (*model).startSearch).unless(hasRows).footer(60, "filter"),
		on(inPane, "/", "", (*model).startSearch).footer(60, "search"),
		pair(inPane, "the next or the previous match", func(m *model, dir int) { m.content().NextMatch(dir) }, "n", "N").
			unless(only(func(m *model) bool { return m.query != "" }, "/ starts a search")).footer(5, "match"),
		on(onScreen, "n", "with no search, the next row that needs you", (*model).nextNeed).
			unless(only(func(m *model) bool { return !m.boardEmpty() && m.table.All()[0].NeedsUser() }, "no row needs you; + writes a new ticket, and / searches")).
			footer(5, "needs you").when(func(m *model) bool { return (!m.row().NeedsUser() || m.tab.ofRun()) && !m.reviewing() }),
		on(onScreen, "u", "mark as read what happened while you were away, or else the alarm", (*model).markRead).
			unless(only(func(m *model) bool { return m.away.summary != "" }, silent)),
		on(onScreen, "u", "", (*model).readAlarms).
			unless(only(func(m *model) bool { return m.hasNewAlarm() && !m.bannersHidden() }, "no row is marked as changed")),
	)
}

func diffKeys() []binding {
	shown := only(func(m *model) bool { return m.tab == diffTab && m.frame.pane.h > 0 }, "that key is for the diff, which 2 opens")
	reading := func(m *model) bool { return m.tab == diffTab && m.inPane }
	view := func(key, help string, do func(*model)) binding { return on(onScreen, key, help, do).unless(shown) }
	jump := func(what string, do func(v *diffview.View, dir int) bool, keys ...string) binding {
		return pair(onScreen, "the next or the previous "+what, func(m *model, dir int) {
			m.inPane = true
			if !do(m.review.View, dir) {
				m.remark("there is no " + what + " that way")
			}
		}, keys...).unless(shown)
	}
	return group(diffGroup,
		jump("hunk", (*diffview.View).NextHunk, "]", "[").footer(22, "hunk").when(reading),
		jump("file", (*diffview.View).NextFile, "}", "{").footer(23, "file").when(reading),
		jump("finding or comment", (*diffview.View).NextNote, ")", "("),
		view(" ", "mark the file as seen and fold it, until it changes", (*model).toggleSeen).footer(19, "seen").when(reading),
		on(onScreen, "c", "comment on the line or the selection, or change its comment; an empty one is removed", (*model).comment).
			unless(shown, (*model).whyNoComment).footer(20, "comment").when(reading),
		view("v", "start a selection of lines, or drop it", (*model).toggleSelect).footer(26, "select").when(reading),
		view("y", "copy the selection or the line", (*model).copySelection).footer(21, "copy").when(func(m *model) bool { return m.review.Selecting() }),
		on(inPane, "enter", "fold or unfold the file", func(m *model) { m.review.ToggleFold() }).
			unless(only(func(m *model) bool { return m.tab == diffTab }, silent)).footer(25, "fold"),
		view("m", "show ten more lines above and below the hunk", func(m *model) { m.showMore(false) }).footer(25, "more").when(reading),
		view("M", "show the whole file, or only its hunks", func(m *model) { m.showMore(true) }),
		on(onScreen, "E", "open a copy of the file in $EDITOR, at the line; what you change becomes a comment", (*model).openInEditor).unless(shown, (*model).whyNoEditor).footer(27, "editor").when(reading),
		view("b", "ignore changes of whitespace, or show them", func(m *model) { m.review.ignoreSpace = !m.review.ignoreSpace }),
		on(onScreen, "C", "send the comments as one fix attempt", (*model).sendComments).
			unless(only(func(m *model) bool { return len(m.unsent()) > 0 }, "there is no comment to send; c writes one on a line of the diff")).footer(8, "send comments"),
		on(onScreen, "i", "only what changed since the last attempt", func(m *model) { m.toggleDiffMode(sinceLast) }).
			unless(only(func(m *model) bool { return m.row().Retried() || m.review.mode == sinceLast }, "there is no earlier attempt")).footer(46, "since last").when(reading),
		on(onScreen, "D", "the whole run's diff", func(m *model) { m.toggleDiffMode(wholeRun) }).
			unless(only(func(m *model) bool { return m.view.Run != nil }, "this branch has no run yet")).footer(48, "run diff").
			when(func(m *model) bool { return m.tab == diffTab || m.counts().Landable > 0 && !m.view.Active }),
		view("|", "unified or side by side", func(m *model) { m.review.ToggleSplit() }).footer(47, "split").when(reading),
		view(`\`, "side by side, move the cursor to the other side", func(m *model) { m.review.SwitchSide() }),
		view("f", "hide or show the tree of files", func(m *model) { m.review.ToggleList() }).
			footer(21, "files").when(func(m *model) bool { return reading(m) && m.review.ListHidden() }),
		view("W", "wrap long lines, or scroll them", func(m *model) { m.review.ToggleWrap() }),
	)
}

// action binds the key of an action on the selected row, wherever the row allows that action.
func action(kind ledger.ActionKind, option ledger.ActionOption, rank int, help string, do func(*model)) binding {
	a := ledger.Action{Kind: kind, Option: option}
	key := board.KeyFor(a)
	return on(onScreen, key.Press, help, do).unless(func(m *model) string { return m.whyNot(a) }).footer(rank, key.Does)
}

func ticketKeys() []binding {
	stopped := func(m *model) bool { return m.row().NeedsUser() }
	waits := only(func(m *model) bool { return stopped(m) && m.whyNot(ledger.Action{Kind: ledger.ActionTell}) == "" }, silent)
	asks := only(func(m *model) bool { return m.row().Need == overview.NeedsAnswer }, silent)
	return group("The selected ticket",
		action(ledger.ActionAnswer, "", 10, "", (*model).openAnswer),
		action(ledger.ActionAnswer, "", 10, "", (*model).openTell).unless(waits, asks),
		action(ledger.ActionTell, "", 10, "", (*model).openTell).unless(waits),
		action(ledger.ActionTell, "", 42, "tell: answer its question, or redirect its worker", (*model).openTell),
		action(ledger.ActionWiden, "", 9, "widen its write set to the paths outside it, or to ones that you type", (*model).widen).
			when(func(m *model) bool { return len(m.row().Outside(m.live)) > 0 }),
		action(ledger.ActionRetry, "", 11, "retry it", func(m *model) { m.retry(crew.Retry{}) }).
			when(func(m *model) bool { return m.row().Phase != overview.Waiting }),
		action(ledger.ActionRetry, ledger.RetryUp, 12, "retry it one class up", (*model).retryUp).when(stopped),
		action(ledger.ActionRetry, ledger.RetryGates, 12, "run its gates again, with no worker", func(m *model) { m.retry(crew.Retry{Gates: true}) }).
			when(func(m *model) bool { return stopped(m) && m.row().Why.Code == ledger.GateRed }),
		action(ledger.ActionAccept, "", 13, "accept it without a verdict, as self-reviewed", (*model).accept).when(stopped),
		action(ledger.ActionTakeover, "", 62, "take it over, in the agent's own CLI or in a shell", (*model).takeover),
		action(ledger.ActionEdit, "", 63, "edit it in $EDITOR, which proposes a revision", func(m *model) { m.editTicket(m.row().Ticket.Latest()) }),
		action(ledger.ActionCancel, "", 64, "cancel it, or a workflow", (*model).cancel),
	)
}

func runKeys() []binding {
	open := (*model).whyNotOpen
	proposed := func(m *model) bool { return m.counts().Proposed > 0 }
	idle := func(m *model) bool { return !m.view.Active && m.counts().Proposed+m.counts().Landable == 0 }
	landable := only(func(m *model) bool { return m.counts().Landable > 0 }, "nothing is integrated yet")
	return group("The run",
		on(onScreen, "P", "plan: give the lead a goal", func(m *model) { m.plan(false) }).footer(30, "plan a goal").when(idle),
		on(onScreen, "+", "write a new ticket in $EDITOR", (*model).newTicket).footer(66, "new ticket"),
		on(onScreen, "a", "open the fan-out, to approve tickets or a changed config", (*model).openFanout).
			unless(func(m *model) string { return only(proposed, open(m))(m) }).footer(6, "approve").when(proposed),
		on(onScreen, "p", "", (*model).resume).unless(only((*model).canResume, silent)).footer(7, "resume"),
		on(onScreen, "p", "pause the run, or go on with one that is paused or held", (*model).pause).
			unless(open, only(func(m *model) bool { return !m.canResume() }, silent)).footer(61, "pause").when(func(m *model) bool { return m.view.Active }),
		on(onScreen, "!", "try the run branch, in a shell in a worktree of its own", (*model).try).
			unless(only(func(m *model) bool { return m.view.Run != nil }, "this branch has no run yet")).footer(49, "try").
			when(func(m *model) bool { return m.counts().Landable > 0 }),
		on(onScreen, "L", "open the landing sheet", (*model).openLanding).unless(open, landable).footer(35, "land"),
		on(onScreen, "O", "open a pull request, or push newer work to it", (*model).openPull).unless(open, landable),
		on(onScreen, "s", "sync: bring your new commits into the run", (*model).syncTarget).unless(open).footer(34, "sync").
			when(func(m *model) bool { return m.view.Overview.Behind.Code != "" }),
		on(onScreen, "U", "undo the last landing", (*model).openUndo).
			unless(only(func(m *model) bool { return m.view.Run != nil }, "this branch has no run yet")).
			footer(37, "undo").when(func(m *model) bool { return m.view.Run.Landed != nil }),
		on(onScreen, "X", "close the run without landing", (*model).closeRun).unless(open),
		on(onScreen, "S", "switch to another run", (*model).switchRun),
		on(onScreen, "I", "the inbox: the open runs of all your repositories", func(m *model) { m.toInbox = true; m.leave() }),
	)
}

func sheetKeys() []binding {
	ready, entry := (*model).whyNoSheet, (*model).whyNoEntry
	inSight := only(func(m *model) bool { return m.fanout().inSight() }, "the tickets are beneath the summary; j goes to them")
	planned := func(m *model) bool {
		return slices.ContainsFunc(m.view.Run.Flows, func(f *ledger.Flow) bool { return f.Kind == "plan" })
	}
	return slices.Concat(group(fanoutGroup,
		on(approving, "y", "approve all that is on the sheet", (*model).approve).unless((*model).whyNoApproval).footer(1, "approve"),
		on(approving, "c", "consent to an agent that bills another account", (*model).consent).
			unless(ready, only(func(m *model) bool { return len(m.fanout().sheet.Consent) > 0 }, "no agent lacks consent")).footer(2, "consent"),
		on(approving, " ", "leave the ticket out, or put it back", (*model).leaveOut).unless(entry, inSight).footer(4, "leave out"),
		on(approving, "s", "give it another class or seat", (*model).reseat).unless(entry, inSight).footer(5, "seat"),
		on(approving, "e", "edit it in $EDITOR", func(m *model) { m.editTicket(m.fanout().entry().Ticket) }).unless(entry, inSight).footer(6, "edit"),
		on(approving, "f", "fold or unfold the tickets' write sets and seats", func(m *model) { m.fanout().toggle(&m.fanout().refolded) }).
			unless(entry).footer(4, "write sets"),
		on(approving, "t", "tell the lead what to change in its plan", func(m *model) { m.plan(true) }).
			unless(entry, only(planned, "no lead made this plan")).footer(8, "tell the lead"),
		on(approving, "o", "one ticket at a time, which is cheaper", func(m *model) { m.fanout().toggle(&m.fanout().how.OneAtATime) }).
			unless(entry).footer(7, "one at a time"),
		on(approving, "S", "share every path, so that no ticket waits for another's", func(m *model) { m.fanout().toggle(&m.fanout().how.ShareAll) }).unless(entry),
		on(approving, "w", "let tickets take paths that nobody holds", func(m *model) { m.fanout().toggle(&m.fanout().how.AutoWiden) }).unless(entry),
		on(approving, "r", "allow gates that are red on the baseline, as advisory", func(m *model) { m.fanout().toggle(&m.fanout().how.AllowRed) }).unless(entry),
		on(approving, "T", "approve the tickets to do by hand, with no agent", (*model).approveByHand).unless(ready, entry).footer(3, "do by hand").
			when(func(m *model) bool { return len(m.fanout().sheet.Problems) > 0 }),
	), group(landingGroup,
		on(landingRun, "y", "land", (*model).land).unless((*model).whyNoLanding).footer(1, "land"),
		on(landingRun, "enter", "read the ticket's diff; esc comes back", (*model).readFromLanding).unless((*model).whyNoLandingTicket).footer(2, "open"),
		on(landingRun, " ", "leave the ticket out, or put it back", (*model).toggleLanding).unless((*model).whyNoLandingTicket).footer(3, "leave out"),
		on(landingRun, "s", "squash into one commit, or not", func(m *model) { m.landing().Squash = !m.landing().Squash }).footer(4, "squash"),
		on(landingRun, "o", "only this ticket and what it comes after, or all again", (*model).landOnlySelected).
			unless((*model).whyNoLandingTicket).footer(5, "only this"),
	), group("In a menu or a text box",
		on(choosing, "enter", "pick the choice, or send the text", func(m *model) { d := m.dialog().(*menu); d.pick(m, d.cursor) }).footer(1, "pick"),
		on(writing|searching, "enter", "", func(m *model) { m.dialog().(editor).enter(m) }).footer(1, "done"),
		binding{scope: writing, keys: []string{"ctrl+j"}, help: "start a new line", do: func(m *model, _ int) { m.dialog().(editor).edit(m, tea.KeyMsg{Type: tea.KeyCtrlJ}) }}.
			footer(2, "new line").when(func(m *model) bool { return !m.dialog().(*prompt).short }),
		on(writing, "ctrl+o", "go on with the text in $EDITOR", func(m *model) { m.dialog().(*prompt).openEditor(m) }).
			unless(only(func(m *model) bool { return !m.dialog().(*prompt).short }, silent)).footer(3, "$EDITOR"),
		on(writing, "ctrl+t", "attach a file to a goal", func(m *model) { m.dialog().(*prompt).askForFile(m) }).
			unless(only(func(m *model) bool { return m.dialog().(*prompt).takesFiles }, silent)).footer(4, "attach"),
	))
}

func generalKeys() []binding {
	nested := func(m *model) bool { return m.scope() != onBoard || m.zoomed || m.tiled || m.table.Filter() != "" }
	return group("Anywhere",
		on(anywhere, "esc", "back out; a text box keeps its text for next time", (*model).back).footer(pinned, "back").when(nested),
		on(onScreen|approving|landingRun, "?", "list the keys", (*model).openHelp).footer(pinned, "keys"),
		on(helping, "?", "", (*model).back),
		on(inSheets, "q", "", (*model).back),
		on(approving|landingRun, "n", "", (*model).back),
		on(onScreen, "q", "quit, or close a sheet; with live workers it asks first", (*model).quit).footer(pinned, "quit").
			when(func(m *model) bool { return m.scope() == onBoard }),
		on(anywhere, "ctrl+z", "suspend; the crew goes on", func(m *model) { m.later(tea.Suspend) }),
		on(anywhere, "ctrl+c", "quit from anywhere; a second leaves the crew working", (*model).quit),
	)
}

// footerBindings returns the bindings that the footer shows now, in their order.
func (m *model) footerBindings() (shown []binding) {
	taken := map[string]bool{}
	for _, b := range m.keys {
		if b.label != "" && b.scope&m.scope() != 0 && !taken[b.keys[0]] && b.refusal(m) == "" {
			taken[b.keys[0]] = true
			if b.rank(m) >= 0 {
				shown = append(shown, b)
			}
		}
	}
	slices.SortStableFunc(shown, func(a, b binding) int { return cmp.Compare(a.rank(m), b.rank(m)) })
	return shown
}
