package agent

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/foreman/foreman/crew/internal/agent/adapter"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
)

// The types of the user's own agent set-up.
type (
	// Setup is what the user's own agents get from their settings.
	Setup = adapter.Setup
	// Extra is a skill, an MCP server or a hook.
	Extra = adapter.Extra
	// Own is what one call takes of a Setup.
	Own = adapter.Own
	// Instruction is a nested or local file of instructions.
	Instruction = adapter.Instruction
)

// FindSetup reads the user's and the checkout's settings for every built-in agent, installed or not,
// since a deny rule for one holds for all. It marks as Given what the config lets workers inherit.
func FindSetup(env []string, checkout string, c config.Config) Setup {
	var s Setup
	for _, b := range builtins {
		if finder, ok := b.adapter.(adapter.SetupFinder); ok {
			finder.FindSetup(&adapter.Finder{Setup: &s, Agent: b.name, Env: env, Checkout: checkout})
		}
	}
	for i := range s.Extras {
		e := &s.Extras[i]
		if c.Runner.Remote() {
			e.Never, e.Always = "it stays on this machine", false
		}
		e.Given = e.Always || e.Never == "" && c.Inherits(e.Part)
	}
	return s
}

// Inherited returns the digests of the hooks and MCP servers that workers would get, which an approval records.
func Inherited(s Setup) (sums []string) {
	for _, e := range s.Extras {
		if e.Given && e.Part != config.InheritSkills {
			sums = append(sums, e.Sum())
		}
	}
	return sums
}

// OwnFor returns what a call takes of the set-up as it is now. Deny rules hold if they were approved, or have been added
// since. A hook or a server is given only as it was approved, and changed lists those that are left out for that reason.
// Files reads the call's Dir.
func OwnFor(c Call, now Setup, terms *ledger.Terms, checkout string, files fs.FS) (own Own, changed []Extra) {
	own = Own{Checkout: checkout, Denials: slices.Clone(terms.Denials)}
	for _, d := range now.Denials {
		if !slices.Contains(own.Denials, d) {
			own.Denials = append(own.Denials, d)
		}
	}
	// A rule that names a file of the checkout by its full path also covers the workspace's copy.
	for _, d := range own.Denials {
		if rest, inside := strings.CutPrefix(d.Pattern, checkout+"/"); inside && checkout != "" && (d.Kind == ledger.DenyRead || d.Kind == ledger.DenyEdit) {
			d.Pattern = rest
			own.Denials = append(own.Denials, d)
		}
	}
	for _, e := range now.Extras {
		if e.Agent != c.Agent.Name || c.Agent.Custom {
			continue
		}
		e.Given = e.Given && c.Write && !e.Always
		if e.Given && e.Part != config.InheritSkills && (!slices.Contains(terms.Inherited, e.Sum()) || !e.ScriptsIntact(c.Machine, c.Dir)) {
			e.Given, changed = false, append(changed, e)
		}
		own.Extras = append(own.Extras, e)
	}
	// A CLI that runs any hooks loads all of the user's by itself.
	if slices.ContainsFunc(changed, func(e Extra) bool { return e.Part == config.InheritHooks && !e.InProject() }) {
		for i, e := range own.Extras {
			if e.Given && e.Part == config.InheritHooks {
				own.Extras[i].Given, changed = false, append(changed, e)
			}
		}
	}
	if can := CapabilitiesOf(c.Agent); (can.Confinable || can.DeniesInTools) && !c.Agent.Contained {
		locate(&own, c.Dir, files)
		if c.Agent.Sandbox {
			locate(&own, checkout, os.DirFS(checkout))
			locateAbsolute(&own)
		}
	}
	return own, changed
}

// packageFolders names the folders of dependencies. A rule holds inside one only if it names it,
// since a rule such as Read(./build) would otherwise hide parts of every package.
var packageFolders = []string{"node_modules", ".venv"}

// reaches reports whether a pattern is followed to a path.
func reaches(pattern, path string) bool {
	return !slices.ContainsFunc(packageFolders, func(dir string) bool {
		return strings.Contains("/"+path, "/"+dir+"/") && !strings.Contains(pattern, dir+"/")
	})
}

// locate adds the files and folders under dir that are denied. A sandbox takes paths that exist, and not patterns.
func locate(own *Own, dir string, files fs.FS) {
	read, edit := own.Denied(ledger.DenyRead), own.Denied(ledger.DenyEdit)
	// Other absolute patterns are found without a walk.
	shallow := func(pattern string) bool { return filepath.IsAbs(pattern) && !strings.Contains(pattern, "**") }
	if read, edit = slices.DeleteFunc(read, shallow), slices.DeleteFunc(edit, shallow); len(read)+len(edit) == 0 {
		return
	}
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed cannot be read by a command either
		path := filepath.Join(dir, name)
		covers := func(pattern string) bool {
			return reaches(pattern, name) &&
				(doublestar.MatchUnvalidated(pattern, name) || filepath.IsAbs(pattern) && doublestar.MatchUnvalidated(pattern, path))
		}
		switch {
		case err != nil || name == ".":
			return nil
		case entry.Name() == ".git": // git must go on working
		case slices.ContainsFunc(read, covers):
			own.Hidden = withReal(own.Hidden, path, entry)
		case slices.ContainsFunc(edit, covers) && !slices.ContainsFunc(own.Frozen, func(above string) bool { return strings.HasPrefix(path, above+"/") }):
			own.Frozen = withReal(own.Frozen, path, entry)
			return nil // something in it may be hidden
		case !slices.Contains(packageFolders, entry.Name()),
			slices.ContainsFunc(slices.Concat(read, edit), func(pattern string) bool { return reaches(pattern, name+"/") }):
			return nil
		}
		if entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
}

// withReal adds a path, or what it links to, since a sandbox cannot cover a link.
func withReal(paths []string, path string, entry fs.DirEntry) []string {
	if entry == nil || entry.Type() == fs.ModeSymlink {
		var err error
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return paths
		}
	}
	if slices.Contains(paths, path) {
		return paths
	}
	return append(paths, path)
}

// tooWide reports whether only a search of the whole home or disk would find a pattern's files.
func tooWide(pattern string) bool {
	base, _ := doublestar.SplitPattern(pattern)
	home, _ := os.UserHomeDir() // with none, only the root is too wide
	return filepath.IsAbs(pattern) && strings.Contains(pattern, "**") && strings.HasPrefix(home+"/", strings.TrimSuffix(base, "/")+"/")
}

// locateAbsolute adds the denied paths outside the project.
func locateAbsolute(own *Own) {
	for _, d := range own.Denials {
		if !filepath.IsAbs(d.Pattern) || tooWide(d.Pattern) {
			continue
		}
		var how []doublestar.GlobOption
		if strings.Contains(d.Pattern, "**") { // links may run in a circle
			how = append(how, doublestar.WithNoFollow())
		}
		paths, _ := doublestar.FilepathGlob(d.Pattern, how...) // a malformed one matches nothing
		for _, path := range paths {
			switch d.Kind {
			case ledger.DenyRead:
				own.Hidden = withReal(own.Hidden, path, nil)
			case ledger.DenyEdit:
				own.Frozen = withReal(own.Frozen, path, nil)
			default:
			}
		}
	}
}

// Hold is how far a deny rule holds for an agent.
type Hold int

// The degrees to which a rule can hold.
const (
	NotHeld     Hold = iota
	ToolsOnly        // its file tools refuse, but nothing stops a command
	ProjectOnly      // its sandbox hides the project's files, and the rest are too far to look for
	FoundOnly        // its sandbox hides the files that locate finds when a call starts
	Held
)

// Holds says how far a worker of a is held to a rule under that shell setting. A reader is held at least as far.
func Holds(a ledger.Agent, shell config.Shell, d ledger.Denial) Hold {
	can := CapabilitiesOf(a)
	keeper, keeps := adapterFor(ProtocolOf(a)).(adapter.RuleKeeper)
	files := d.Kind == ledger.DenyRead || d.Kind == ledger.DenyEdit
	switch sandboxed := files && a.Sandbox && shell != config.Open; {
	case sandboxed && tooWide(d.Pattern):
		return ProjectOnly
	case sandboxed && !can.DeniesInTools:
		return FoundOnly
	// With no sandbox it cannot be given its own rules, since one that allows a command would let a reader write.
	case sandboxed, keeps && keeper.Obeys(d) && a.Sandbox:
		return Held
	case !can.DeniesInTools, d.Kind == ledger.DenyOther && d.Agent != a.Name:
		return NotHeld
	case files:
		return ToolsOnly
	}
	return Held
}

// ReaderHasShell reports whether a can run commands, such as the tests, when it only reads.
func ReaderHasShell(a ledger.Agent) bool {
	can := CapabilitiesOf(a)
	return can.ReaderHasShell || can.SandboxedReader && a.Sandbox
}
