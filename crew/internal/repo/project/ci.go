package project

import (
	"cmp"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Obstacle is why a command of CI is not proposed as a gate. It completes "It is not proposed because".
type Obstacle string

// The obstacles.
const (
	Publishes     Obstacle = "it publishes or deploys"
	NeedsSecrets  Obstacle = "it is given secrets"
	NeedsServices Obstacle = "it needs a service, a container, a browser or root"
	NeedsTool     Obstacle = "the setup does not install what it needs"
	Rewrites      Obstacle = "it can rewrite files"
	NeverEnds     Obstacle = "it never ends"
	Installs      Obstacle = "it installs packages"
	Entangled     Obstacle = "it depends on the rest of its job"
	Elsewhere     Obstacle = "it is a workflow of another repository, which foreman cannot read"
	Unknown       Obstacle = "foreman cannot tell what it does"
)

// Gap is a check that the project's CI runs and the gates do not.
type Gap struct {
	Command  string   // as CI has it
	Workflow string   // the file that runs it
	Missing  []string // the programs that Command starts and no gate runs
	Gates    []string // gates that would close the gap, after Setup
	Setup    []string
	Obstacle Obstacle // why Gates do not close all of it
}

// Gaps compares gates with what the project's GitHub Actions workflows run. Its other arguments are those of Propose.
func Gaps(root string, tracked func(path string) bool, gates []string) []Gap {
	return gaps(checkout{os.DirFS(root), tracked}, gates)
}

func gaps(c checkout, gates []string) (found []Gap) {
	e := newEvidence(c)
	have, named := e.programs(gates), map[string]bool{}
	for _, check := range e.checks {
		missing := c.uncovered(check.programs, have)
		if len(missing) == 0 {
			continue
		}
		gap := e.offer(check, missing)
		for _, m := range missing {
			name := strings.Join(slices.Concat([]string{m.words.program()}, m.words[1:min(len(m.words), 2)]), " ")
			if t, known := toolOf(m); known {
				name = t.name
			} else if len(missing) > 2 { // the lines of a long script say less than its name
				continue
			}
			if !strings.Contains(gap.Command, name) && !strings.Contains(name, "$") {
				gap.Missing = appendNew(gap.Missing, name)
			}
		}
		// A matrix can repeat one program with dozens of targets, all out of reach for the same reason.
		kind := check.workflow + " " + missing[0].name() + " " + string(gap.Obstacle)
		if gap.Obstacle != "" && len(gap.Gates) == 0 && named[kind] && missing[0].line() == gap.Command {
			continue
		}
		named[kind] = true
		// What one line has named, the next need not.
		found, have = append(found, gap), append(have, missing...)
	}
	return found
}

// name is the tool that a call runs, or else its program.
func (c call) name() string {
	t, _ := toolOf(c)
	return cmp.Or(t.name, c.words.program())
}

// evidence is what a project's CI checks.
type evidence struct {
	*resolver
	checks      []check
	pipInstalls map[string][]command // of each job
	allExtras   bool                 // CI installs all of a uv project's optional dependencies
}

// check is a command of CI, with the programs that it ends up running.
type check struct {
	ciCall
	programs []call
}

func newEvidence(c checkout) *evidence {
	e := &evidence{resolver: newResolver(c), pipInstalls: map[string][]command{}}
	resolved, places := map[string][]call{}, map[string]int{}
	for _, each := range readCI(c) {
		line, bare := each.line(), each.call
		if _, known := resolved[line]; !known {
			bare.obstacle, bare.entangled, bare.optional = "", false, false // these belong to one job only
			resolved[line] = e.resolve(bare)
		}
		for _, program := range resolved[line] {
			e.allExtras = e.allExtras || program.allExtras || program.words.is("uv sync") && program.words.has("--all-extras")
			if i := slices.Index(program.words, "install"); i > 0 && program.words.is("pip, pip3, uv pip") {
				e.pipInstalls[each.job] = append(e.pipInstalls[each.job], program.words[i+1:])
			}
		}
		// A matrix repeats its commands. A row that has no obstacle stands for all.
		switch i, seen := places[line]; {
		case each.optional || !slices.ContainsFunc(resolved[line], call.isCheck):
		case !seen:
			places[line], e.checks = len(e.checks), append(e.checks, check{each, resolved[line]})
		case e.checks[i].obstacle != "" && each.obstacle == "":
			e.checks[i].ciCall = each
		}
	}
	return e
}

func (e *evidence) programs(gates []string) (programs []call) {
	for _, gate := range gates {
		programs = append(programs, e.command(gate)...)
	}
	return programs
}

// complete adds to a plan the gates that CI's checks call for, and drops those that these replace.
func (e *evidence) complete(p plan) plan {
	if i := slices.IndexFunc(p.setup, func(line string) bool { return strings.HasPrefix(line, "uv sync") }); i >= 0 && e.allExtras && !strings.Contains(p.setup[i], "--extra=") {
		p.setup[i] = strings.Replace(p.setup[i], "uv sync", "uv sync --all-extras", 1)
	}
	guessed := slices.Concat(p.checks, p.tests)
	have := e.programs(guessed)
	var added []call
	owners := map[string]string{} // the job whose way to run a tool in a folder was taken
	for _, check := range e.checks {
		missing := e.uncovered(check.programs, slices.Concat(have, added))
		// Jobs often repeat a tool with other features or targets. Every ticket would wait for them all.
		missing = slices.DeleteFunc(missing, func(m call) bool {
			t, known := toolOf(m)
			return known && cmp.Or(owners[t.name+" "+m.dir], check.job) != check.job
		})
		if len(missing) == 0 {
			continue
		}
		offer := e.offer(check, missing)
		p.setup, p.checks = appendNew(p.setup, offer.Setup...), appendNew(p.checks, offer.Gates...)
		for _, program := range e.programs(offer.Gates) {
			added, owners[program.name()+" "+program.dir] = append(added, program), check.job
		}
	}
	for _, gate := range guessed {
		isGate := func(other string) bool { return other == gate }
		if e.replaced(gate, slices.DeleteFunc(slices.Concat(p.checks, p.tests), isGate), added) {
			p.checks, p.tests = slices.DeleteFunc(p.checks, isGate), slices.DeleteFunc(p.tests, isGate)
		}
	}
	return p
}

// replaced reports whether a gate guessed from a manifest can go: either what was added from CI includes
// it, or it runs a tool across a monorepo's packages, examples and all, that CI runs in another way.
func (e *evidence) replaced(gate string, others []string, added []call) bool {
	programs := e.command(gate)
	checks := e.uncovered(programs, nil)
	// A build stays, since the gates after it may need its output.
	if len(checks) == 0 || len(e.checks) == 0 || slices.Contains(strings.Fields(gate), "build") {
		return false
	}
	if len(e.uncovered(checks, added)) == 0 {
		return true
	}
	rest := e.uncovered(checks, e.programs(others))
	return len(rest) < len(checks) && !slices.ContainsFunc(checks, func(c call) bool { return !c.delegated }) &&
		!slices.ContainsFunc(e.checks, func(ci check) bool { return len(e.uncovered(rest, ci.programs)) < len(rest) })
}

// offer finds gates for the missing programs of a check. A package script or a make target is taken
// whole if all of it is fit. Otherwise only known tools are taken, one by one.
func (e *evidence) offer(check check, missing []call) Gap {
	gap := Gap{Command: check.line(), Workflow: check.workflow, Obstacle: check.obstacle}
	whole, needsCI := check.words.is("npm, pnpm, yarn, bun, npx, make"), false
	var unfit Obstacle
	for _, program := range check.programs {
		obstacle := cmp.Or(program.obstacle, program.words.obstacle())
		if obstacle == Publishes || obstacle == NeedsServices {
			gap.Obstacle = cmp.Or(gap.Obstacle, obstacle)
		}
		t, known := toolOf(program)
		switch {
		case t.separate || known && !program.words.is(t.name) && t.language != nodeLanguage && t.language != javaLanguage:
			obstacle = cmp.Or(obstacle, NeedsTool)
		case !known && !program.named && !program.words.isTrivial():
			obstacle = cmp.Or(obstacle, Unknown)
		case t.language == pythonLanguage || pythonName().MatchString(program.words.program()):
			whole = false // it would run in the user's environment, not the worktree's
		}
		unfit, needsCI = cmp.Or(unfit, obstacle), needsCI || program.words.watchesOutsideCI()
	}
	if check.entangled {
		gap.Obstacle = cmp.Or(gap.Obstacle, Entangled)
	}
	if gap.Obstacle != "" {
		return gap
	}
	if whole && unfit == "" {
		setup, ok := e.nodeSetup(check.dir)
		if check.words.is("make") || ok {
			if needsCI {
				check.assigns = slices.Concat([]string{"CI=true"}, check.assigns)
			}
			gap.Gates, gap.Setup = []string{check.line()}, setup
			return gap
		}
	}
	for _, program := range missing {
		gate, setup, obstacle := e.gateFor(program, e.pipInstalls[check.job])
		if obstacle != "" {
			gap.Obstacle = cmp.Or(gap.Obstacle, obstacle)
			continue
		}
		gap.Gates, gap.Setup = appendNew(gap.Gates, gate), appendNew(gap.Setup, setup...)
	}
	if gap.Obstacle == Unknown && whole { // what kept the script from being taken whole says more
		gap.Obstacle = cmp.Or(unfit, Unknown)
	}
	return gap
}

// gateFor gives the gate that runs one known tool, and the setup that it needs beyond the project's own.
func (e *evidence) gateFor(c call, pipInstalls []command) (gate string, setup []string, obstacle Obstacle) {
	t, known := toolOf(c)
	info, err := fs.Stat(e.files, c.dir)
	switch obstacle = cmp.Or(c.obstacle, c.words.obstacle()); {
	case obstacle != "":
		return "", nil, obstacle
	case !known:
		return "", nil, Unknown
	case c.entangled || err != nil || !info.IsDir():
		return "", nil, Entangled
	case t.separate || len(c.words.values("--target")) > 0 || len(c.words) > 1 && strings.HasPrefix(c.words[1], "+"):
		return "", nil, NeedsTool
	}
	switch c.typed = slices.Concat(c.typed, strings.Fields(t.gateFlags)); t.language {
	case pythonLanguage:
		c.typed[0] = quote(c.words.program())
		if setup, interpreter, ok := pythonTool(e.checkout, c.words.program(), pipInstalls); ok && c.dir == "." {
			if t.name == "pyright" && interpreter == venvPython {
				c.typed = append(c.typed, "--pythonpath", interpreter)
			}
			return c.line(interpreter, "-B", "-m"), setup, ""
		}
	case nodeLanguage:
		if setup, ok := e.nodeSetup(c.dir); ok {
			if c.words.watchesOutsideCI() {
				c.assigns = slices.Concat([]string{"CI=true"}, c.assigns)
			}
			if c.words.is("node, bun") {
				return c.line(), setup, ""
			}
			root, _ := readManifest(e.checkout, ".")
			c.typed[0] = quote(c.words.program())
			return c.line(findManager(e.checkout, root).exec), setup, ""
		}
	default:
		if c.words.is(t.name) || t.language == javaLanguage {
			return c.line(), nil, ""
		}
	}
	return "", nil, NeedsTool
}

// nodeSetup reports whether the packages of dir get installed, and by what if not by the project's own setup.
func (e *evidence) nodeSetup(dir string) (setup []string, ok bool) {
	if dir == "." || slices.ContainsFunc(e.membersOf("."), func(pkg manifest) bool { return pkg.dir == dir }) {
		return nil, e.first("package.json", "pnpm-workspace.yaml") != ""
	}
	for _, install := range node(e.sub(dir)).setup {
		setup = append(setup, inDir(dir, install))
	}
	return setup, len(setup) > 0
}

func appendNew(list []string, items ...string) []string {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
