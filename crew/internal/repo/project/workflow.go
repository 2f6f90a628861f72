package project

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// workflow is a GitHub Actions workflow, or a composite action. Its loosely typed parts stay nodes.
type workflow struct {
	On, Env, Defaults, Jobs, Inputs yaml.Node
	Runs                            struct{ Steps []step }
}

type job struct {
	step                                                `yaml:",inline"`
	RunsOn                                              yaml.Node `yaml:"runs-on"`
	Defaults, Services, Environment, Container, Secrets yaml.Node
	Strategy                                            struct{ Matrix yaml.Node }
	Steps                                               []step
}

type step struct {
	If, Uses, Run, Shell string
	With, Env            yaml.Node
	Dir                  string `yaml:"working-directory"`
	MayFail              string `yaml:"continue-on-error"`
}

// ciCall is a command that CI runs.
type ciCall struct {
	call
	workflow string // the file
	job      string // tells one job, with one row of its matrix, from all others
}

// actionCommands are what well-known actions run.
var actionCommands = map[string]string{
	"golangci/golangci-lint-action": "golangci-lint run", "dominikh/staticcheck-action": "staticcheck ./...",
	"golang/govulncheck-action": "govulncheck ./...", "embarkstudios/cargo-deny-action": "cargo deny check",
	"pre-commit/action": "pre-commit run --all-files", "j178/prek-action": "prek run --all-files",
	"astral-sh/ruff-action": "ruff check", "psf/black": "black --check .",
}

var (
	mainWorkflow = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)^(ci|tests?|build|main)\b`) })
	secretUse    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$\{\{[^}]*\b(secrets\b|github\.token)`) })
	scriptName   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\w:.-]+`) })
)

// readCI lists what the workflows run for a pull request or, if none is for that, for a push to a branch.
func readCI(c checkout) (calls []ciCall) {
	files, _ := fs.Glob(c.files, ".github/workflows/*.y*ml") // the pattern is valid
	// Where two workflows run one tool in different ways, the first is followed.
	rank := func(file string) string {
		return strconv.FormatBool(!mainWorkflow().MatchString(path.Base(file))) + file
	}
	slices.SortFunc(files, func(a, b string) int { return cmp.Compare(rank(a), rank(b)) })
	for _, event := range []string{"pull_request", "push"} {
		for _, file := range files {
			if w := readWorkflow(c, file); w.runsOn(event) {
				reader := jobReader{checkout: c, workflow: file, calls: &calls, budget: new(20_000)}
				reader.jobs(w, context{"github.event_name": event, "github.workspace": ".", "github.ref": "refs/" + unknown})
			}
		}
		if slices.ContainsFunc(calls, func(c ciCall) bool { return !c.words.isTrivial() }) {
			break
		}
	}
	return calls
}

func readWorkflow(c checkout, file string) (w workflow) {
	_ = yaml.Unmarshal([]byte(c.read(file)), &w) // a value of another type spoils only itself
	return w
}

func (w workflow) runsOn(event string) bool {
	var listed []string
	var filtered map[string]yaml.Node
	_, _ = w.On.Decode(&listed), w.On.Decode(&filtered) // it is one of them, or a word
	filter, ok := filtered[event]
	var keys map[string]yaml.Node
	_ = filter.Decode(&keys)
	onlyTags := keys["tags"].Kind != 0 && keys["branches"].Kind == 0 && keys["branches-ignore"].Kind == 0
	return w.On.Value == event || slices.Contains(listed, event) || ok && !onlyTags
}

// jobReader follows one job's steps. It is copied for each job and each row of a matrix.
type jobReader struct {
	checkout
	workflow, job string
	calls         *[]ciCall
	budget        *int // steps and jobs that may still be read
	depth         int
	dir, root     string   // the default folder, and where the repository is checked out
	obstacle      Obstacle // to all that follows in the job
}

func (r jobReader) jobs(w workflow, outer context) {
	outer = r.withEnv(outer, w.Env)
	r.dir = scalars(w.Defaults, "")["run.working-directory"]
	for i := 0; i+1 < len(w.Jobs.Content); i += 2 {
		var j job
		_ = w.Jobs.Content[i+1].Decode(&j)
		for n, row := range matrixRows(j.Strategy.Matrix) {
			each, values := r, maps.Clone(outer)
			maps.Copy(values, row)
			each.job += r.workflow + " " + w.Jobs.Content[i].Value + " " + strconv.Itoa(n)
			each.readJob(j, values)
		}
	}
}

func (r *jobReader) readJob(j job, values context) {
	machine := strings.ToLower(values.fill(strings.Join(slices.Collect(maps.Values(scalars(j.RunsOn, ""))), " ")))
	if values["runner.os"] = "Linux"; strings.Contains(machine, "macos") {
		values["runner.os"] = "macOS"
	}
	if strings.Contains(machine, "windows") || r.skips(j.step, values) {
		return
	}
	values = r.withEnv(values, j.Env)
	r.dir = cmp.Or(scalars(j.Defaults, "")["run.working-directory"], r.dir)
	switch {
	case j.Environment.Kind != 0 || j.Secrets.Kind != 0 && !strings.HasPrefix(j.Uses, "./"):
		r.obstacle = NeedsSecrets
	case j.Services.Kind != 0:
		r.obstacle = NeedsServices
	}
	if j.Uses != "" {
		r.uses(j.step, values)
	}
	r.steps(j.Steps, values)
}

// skips reports whether a job or a step does not run, or cannot fail the workflow.
func (r *jobReader) skips(s step, values context) bool {
	*r.budget--
	return *r.budget < 0 || values.rulesOut(s.If) || values.fill(s.MayFail) == "true"
}

// withEnv adds variables to the context. A secret among them is an obstacle.
func (r *jobReader) withEnv(values context, env yaml.Node) context {
	added := maps.Clone(values)
	for name, value := range scalars(env, "env.") {
		// Every workflow has GitHub's own token, and many hand it to a whole job only to lift a rate limit.
		if secretUse().MatchString(value) && !strings.Contains(value, "GITHUB_TOKEN") && !strings.Contains(value, "github.token") {
			r.obstacle = NeedsSecrets
		}
		added[name] = values.fill(value)
	}
	return added
}

func (r *jobReader) steps(steps []step, values context) {
	for _, s := range steps {
		switch {
		case r.skips(s, values):
		case s.Uses != "":
			r.uses(s, values)
		case s.Shell == "" || strings.HasPrefix(s.Shell, "bash") || strings.HasPrefix(s.Shell, "sh"):
			r.run(s, values)
		}
	}
}

func (r *jobReader) run(s step, values context) {
	own := *r
	variables := map[string]string{}
	for name, value := range own.withEnv(values, s.Env) {
		if name, ok := strings.CutPrefix(name, "env."); ok {
			variables[name] = value
		}
	}
	if secretUse().MatchString(s.Run + strings.Join(slices.Collect(maps.Values(scalars(s.Env, ""))), "\n")) {
		own.obstacle = NeedsSecrets
	}
	for _, c := range parseShell(values.fill(s.Run), call{dir: path.Clean(values.fill(cmp.Or(s.Dir, r.dir)))}, variables) {
		if rest, ok := strings.CutPrefix(c.dir+"/", r.root+"/"); ok && r.root != "" {
			c.dir = path.Clean("./" + rest)
		}
		if c.words.is("git checkout, git switch, cargo update, cargo generate-lockfile") {
			r.obstacle = cmp.Or(r.obstacle, Entangled)
		}
		c.obstacle = cmp.Or(own.obstacle, r.obstacle)
		*r.calls = append(*r.calls, ciCall{c, r.workflow, r.job})
	}
}

// uses reads a step or a job that runs an action or another workflow.
func (r *jobReader) uses(s step, values context) {
	name, version, _ := strings.Cut(strings.ToLower(s.Uses), "@")
	with := scalars(s.With, "")
	switch {
	case strings.HasPrefix(name, "./"):
		if r.depth == 4 {
			return
		}
		file := path.Clean(s.Uses)
		w := readWorkflow(r.checkout, r.first(file, file+"/action.yml", file+"/action.yaml"))
		inner := maps.Clone(values)
		for key, value := range scalars(w.On, "") {
			inner[strings.TrimSuffix(strings.TrimPrefix(key, "workflow_call."), ".default")] = value
		}
		for key, value := range scalars(w.Inputs, "inputs.") {
			inner[strings.TrimSuffix(key, ".default")] = value
		}
		maps.DeleteFunc(inner, func(key, _ string) bool { return strings.HasPrefix(key, "matrix") })
		for key, value := range with {
			inner["inputs."+key] = values.fill(value)
		}
		r.depth++
		r.jobs(w, inner)
		r.steps(w.Runs.Steps, inner)
		r.depth--
	case name == "actions/checkout" && strings.Contains(with["ref"], "base"):
		r.obstacle = cmp.Or(r.obstacle, Entangled) // the job compares two commits
	case name == "actions/checkout" && with["repository"] == "" && with["path"] != "":
		r.root = path.Clean(values.fill(with["path"]))
	case strings.Contains(name, "toolchain") && (command{version, values.fill(with["toolchain"])}).has("nightly", "beta", "miri"):
		r.obstacle = cmp.Or(r.obstacle, NeedsTool)
	case name == "actions-rs/cargo":
		r.run(step{Run: "cargo " + with["command"] + " " + with["args"], Env: s.Env}, values)
	case actionCommands[name] != "":
		r.run(step{Run: actionCommands[name], Dir: with["working-directory"]}, values)
	case strings.Contains(name, "/.github/workflows/"):
		r.remoteWorkflow(s, with, values)
	}
}

// remoteWorkflow stands in for a workflow of another repository, which cannot be read. If it is given
// the names of the package's scripts, it is taken to run them.
func (r *jobReader) remoteWorkflow(s step, with map[string]string, values context) {
	root, _ := readManifest(r.checkout, ".")
	before := len(*r.calls)
	for _, key := range slices.Sorted(maps.Keys(with)) {
		for _, name := range scriptName().FindAllString(values.fill(with[key]), -1) {
			if root.Scripts[name] != "" {
				r.run(step{Run: findManager(r.checkout, root).name + " run " + quote(name)}, values)
			}
		}
	}
	name, _, _ := strings.Cut(s.Uses, "@")
	if base := path.Base(name); len(*r.calls) == before && (checkName().MatchString(base) || mainWorkflow().MatchString(base)) {
		unread := call{dir: ".", words: command{name}, typed: []string{name}, named: true, obstacle: Elsewhere}
		*r.calls = append(*r.calls, ciCall{unread, r.workflow, r.job})
	}
}

// scalars flattens a node: {a: {b: 1}} gives prefix+"a.b", and a list's items are numbered.
func scalars(node yaml.Node, prefix string) map[string]string {
	found, budget := map[string]string{}, 1000
	var visit func(n *yaml.Node, key string)
	visit = func(n *yaml.Node, key string) {
		switch budget--; {
		case budget < 0:
		case n.Kind == yaml.AliasNode:
			visit(n.Alias, key)
		case n.Kind == yaml.ScalarNode:
			found[strings.TrimSuffix(key, ".")] = n.Value
		case n.Kind == yaml.MappingNode:
			for i := 0; i+1 < len(n.Content); i += 2 {
				visit(n.Content[i+1], key+n.Content[i].Value+".")
			}
		default:
			for i, item := range n.Content {
				visit(item, key+strconv.Itoa(i)+".")
			}
		}
	}
	visit(&node, prefix)
	return found
}

// matrixRows lists the combinations of a matrix, as GitHub makes them. With no matrix there is one empty row.
func matrixRows(matrix yaml.Node) []context {
	const most = 256 // GitHub's own limit
	var axes map[string][]yaml.Node
	if matrix.Kind == 0 {
		return []context{{}}
	} else if matrix.Decode(&axes) != nil {
		return []context{{"matrix": unknown}} // it is computed
	}
	rows := []context{{}}
	for _, name := range slices.Sorted(maps.Keys(axes)) {
		if name == "include" || name == "exclude" {
			continue
		}
		var product []context
		for _, row := range rows {
			for _, value := range axes[name][:min(len(axes[name]), most-len(product))] {
				product = append(product, maps.Clone(row))
				maps.Copy(product[len(product)-1], scalars(value, "matrix."+name+"."))
			}
		}
		rows = product
	}
	// agrees reports whether an entry has a row's values on every axis that it names.
	agrees := func(row context, entry map[string]string) bool {
		for key, value := range entry {
			if axis := strings.Split(key+".", ".")[1]; axes[axis] != nil && row[key] != value {
				return false
			}
		}
		return true
	}
	for _, entry := range axes["exclude"] {
		rows = slices.DeleteFunc(rows, func(row context) bool { return agrees(row, scalars(entry, "matrix.")) })
	}
	rows = slices.DeleteFunc(rows, func(row context) bool { return len(row) == 0 })
	original := len(rows)
	for _, node := range axes["include"][:min(len(axes["include"]), most)] {
		entry, merged := scalars(node, "matrix."), false
		for _, row := range rows[:original] {
			if agrees(row, entry) {
				maps.Copy(row, entry)
				merged = true
			}
		}
		if !merged {
			rows = append(rows, entry)
		}
	}
	return rows
}
