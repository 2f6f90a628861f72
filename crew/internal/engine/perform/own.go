package perform

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// callConfig returns the config with the ticket's own shell and network, if the try has a ticket.
func (t *try) callConfig() config.Config {
	if ticket := t.ticket(); ticket != nil {
		return t.config.For(ticket.Ticket)
	}
	return t.config
}

// own returns what a call takes from the user's own agent set-up. That is read from their home and checkout, never from a worktree.
func (e *executor) own(call agent.Call, terms *ledger.Terms) (own agent.Own, changed []agent.Extra) {
	own, changed = agent.OwnFor(call, e.Env.AgentSetup(e.checkout, e.config), terms, e.checkout, e.workspace.Files(e.dir()))
	if call.Agent.Sandbox {
		own.Hidden = append(own.Hidden, e.Store.Dir()) // it holds the workers' reports
	}
	return own, changed
}

// addOwn gives a try's call the user's own set-up.
func (t *try) addOwn(call *agent.Call) (err error) {
	var changed []agent.Extra
	call.Own, changed = t.own(*call, t.terms)
	for _, e := range changed {
		t.warn("%s's worker goes without %s %s from %s: it, a hook beside it or a script that it names is not as you approved it. "+
			"Commit that script or name it under `copy`, or approve the change with foreman approve", e.Agent, e.Part, e.Name, e.Source)
	}
	if ticket := t.ticket(); call.Write && ticket != nil && agent.CapabilitiesOf(call.Agent).Confinable {
		call.Own.Instructions, err = t.workerInstructions(ticket.WriteSet)
	}
	return err
}

var (
	instructionNames = []string{"AGENTS.override.md", "AGENTS.md", "CLAUDE.md", "GEMINI.md"}
	localNames       = append([]string{"CLAUDE.local.md"}, instructionNames...)
)

// workerInstructions returns the instructions beyond the top-level file, which the CLIs load only from a project that they trust.
// The user's uncommitted ones, and those for the write set's folders, are quoted as far as there is room. Others are named.
func (t *try) workerInstructions(writes tickets.WriteSet) (found []agent.Instruction, err error) {
	const most, mostBytes = 200, 64 << 10
	files, err := t.Repo.Files(t.ctx, cmp.Or(t.Base, t.run.Tip))
	if err != nil {
		return nil, err
	}
	near := func(dir string) bool {
		_, overlaps := writes.Overlap(tickets.WriteSet{dir + "/**"})
		return dir == "." || overlaps
	}
	var quoted, named []string
	folders, committed := map[string]bool{".": true}, map[string]bool{}
	for _, file := range files {
		dir := path.Dir(file)
		for up := dir; !folders[up] && strings.Count(up, "/") < 4; up = path.Dir(up) {
			folders[up] = true
		}
		switch {
		case strings.HasPrefix(file, ".claude/rules/") && path.Ext(file) == ".md":
			named = append(named, file)
		case !slices.Contains(localNames, path.Base(file)):
		case dir == "." && slices.Contains(instructionNames, file): // the adapter sees to it
			committed[file] = true
		case near(dir):
			quoted, committed[file] = append(quoted, file), true
		default:
			named, committed[file] = append(named, file), true
		}
	}
	room := mostBytes
	quote := func(files fs.FS, name string) string {
		if info, err := fs.Stat(files, name); err != nil || !info.Mode().IsRegular() || info.Size() > int64(room) {
			return ""
		}
		data, _ := fs.ReadFile(files, name)
		content, _ := text.Decode(name, data, room) // what cannot be quoted is named
		room -= len(content)
		return strings.TrimSpace(content)
	}
	checkout := os.DirFS(t.run.Checkout)
	for _, dir := range slices.Sorted(maps.Keys(folders)) {
		if !near(dir) {
			continue
		}
		for _, name := range localNames {
			if name = path.Join(dir, name); !committed[name] {
				if content := quote(checkout, name); content != "" {
					found = append(found, agent.Instruction{Path: text.Line(name), Text: content, Local: true})
				}
			}
		}
	}
	worktree := t.workspace.Files(t.dir())
	for _, name := range quoted {
		i := agent.Instruction{Path: text.Line(name)}
		// A link could lead out of the worktree, to a file that the worker may not read.
		if info, err := t.workspace.Machine().Lstat(path.Join(t.dir(), name)); err == nil && info.Mode().IsRegular() {
			i.Text = quote(worktree, name)
		} else if slices.ContainsFunc(quoted, func(o string) bool { return o != name && path.Dir(o) == path.Dir(name) }) {
			continue // it stands for the file beside it
		}
		found = append(found, i)
	}
	for _, name := range named {
		found = append(found, agent.Instruction{Path: text.Line(name)})
	}
	return found[:min(len(found), most)], nil
}
