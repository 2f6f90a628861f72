package project

import (
	"fmt"
	"strings"
	"testing"
)

const ciFile = ".github/workflows/ci.yml"

// pullRequest is a workflow with one job, whose keys and steps are given in YAML's flow style.
func pullRequest(keys string, steps ...string) string {
	for i, s := range steps {
		if !strings.HasPrefix(s, "{") {
			steps[i] = fmt.Sprintf("{run: %q}", s)
		}
	}
	return "on: [pull_request]\njobs:\n  main: {" + keys + " steps: [" + strings.Join(steps, ", ") + "]}\n"
}

func describe(found []Gap) string {
	var lines []string
	for _, g := range found {
		lines = append(lines, g.Command+": "+string(g.Obstacle)+strings.Join(g.Gates, ", "))
	}
	return strings.Join(lines, "; ")
}

func TestProposalsFollowCI(t *testing.T) {
	const uv = "uv run --no-sync python -B -m "
	for name, c := range map[string]struct {
		files              files
		setup, gates, gaps string
	}{
		"a monorepo whose test script rewrites files": {
			files{
				"package.json":   `{"scripts": {"lint": "eslint . --fix", "test": "pnpm lint && vitest"}}`,
				"pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages: ['p/*']",
				"p/a/package.json":       `{"scripts": {"test": "vitest run"}}`,
				"p/example/package.json": `{"scripts": {"test": "playwright test"}}`,
				ciFile:                   pullRequest("", "pnpm i", "pnpm lint", "pnpm exec vitest run"),
			},
			"pnpm install --frozen-lockfile", "pnpm exec vitest run", "pnpm lint: " + string(Rewrites),
		},
		"scripts handed to another repository's workflow": {
			files{
				"package.json": `{"scripts": {"types": "tsc --noEmit", "test": "vitest run", "release": "npm publish"}}`, "package-lock.json": "",
				ciFile: "on: pull_request\njobs:\n  all: {uses: o/r/.github/workflows/run.yml@v1, with: {commands: '[\"types\", \"test\", \"release\"]'}}\n" +
					"  more: {uses: o/r/.github/workflows/lint.yml@v1}",
			},
			"npm ci", "npm run types; npm run test", "o/r/.github/workflows/lint.yml: " + string(Elsewhere),
		},
		"a justfile, and linters that the setup does not bring": {
			files{
				"uv.lock": "", "test_a.py": "", "pyproject.toml": "[dependency-groups]\ndev = ['ruff', 'pytest']",
				"justfile": "py := \"\"\n\nlint:\n\t@uv run ruff check\n\ncov *args='-x': lint # both\n" +
					"    uv run {{ if py != '' { '-p ' + py } else { '' } }} --all-extras pytest {{args}}\n",
				ciFile: pullRequest("", "just py=3.13 cov", "shellcheck run.sh"),
			},
			"uv sync --all-extras --frozen", uv + "ruff check --no-fix; " + uv + "pytest", "shellcheck run.sh: " + string(NeedsTool),
		},
		"tox in a matrix, and pre-commit": {
			files{
				"uv.lock": "", "test_a.py": "",
				"pyproject.toml": "[dependency-groups]\ndev = ['ruff', 'pytest']\ntyping = ['mypy']\n" +
					"[tool.tox.env_run_base]\ncommands = [['pytest', {replace = 'posargs'}]]\n[tool.tox.env.typing]\ncommands = [['mypy']]",
				".pre-commit-config.yaml": "repos: [{rev: v1.0, hooks: [{id: ruff, args: [--fix]}, {id: trailing-whitespace}]}]",
				ciFile: pullRequest("strategy: {matrix: {include: [{python: '3.13'}, {tox: typing}]}},",
					"uv run tox run -e ${{ matrix.tox || format('py{0}', matrix.python) }}", "{uses: pre-commit/action@v3}"),
			},
			"uv sync --frozen; uv sync --frozen --inexact --group=typing", uv + "ruff check --no-fix; " + uv + "mypy; " + uv + "pytest",
			"pre-commit run --all-files: " + string(Rewrites),
		},
		"tox.ini pins a tool": {
			files{
				"setup.py": "", ciFile: pullRequest("", "tox -e lint"),
				"tox.ini": "\ufeff[testenv]\r\ndeps =\r\n  lint: mypy==1.8\r\ncommands =\r\n  lint: mypy {posargs:src}\r\n  docs: pylint x\r\n",
			},
			makeVenv + "; " + venvPython + " -m pip install -e .; " + venvPython + " -m pip install mypy==1.8", venvPython + " -B -m mypy src", "",
		},
		"tox.ini has colons, comments and an unknown tool": {
			files{
				"setup.py": "", ciFile: pullRequest("", "tox -e lint", "tox -e check"),
				"tox.ini": "[testenv:lint]\ndeps =\n  mypy\n  ; pylint\n; later\ncommands_pre:\n  mkdir out\ncommands: mypy --python-version=3.12 src\n" +
					"[testenv:check]\ndeps = pycodestyle\ncommands = pycodestyle src\n",
			},
			makeVenv + "; " + venvPython + " -m pip install -e .; " + venvPython + " -m pip install mypy", venvPython + " -B -m mypy --python-version=3.12 src",
			"tox -e check: " + string(Unknown),
		},
		"make, and a tool that nothing installs": {
			files{
				"go.mod": "", "Makefile": "FLAGS ?= -race\nci: unit\nunit:\n\t@go test $(FLAGS) \\\n\t  ./...\n",
				ciFile: pullRequest("", "make ci", "{uses: golangci/golangci-lint-action@v8}"),
			},
			"", "go vet ./...; make ci", "golangci-lint run: " + string(NeedsTool),
		},
		"a composite action, in a folder with its own packages": {
			files{
				"go.mod": "", "web/package.json": `{"scripts": {"test": "jest"}}`, "web/package-lock.json": "",
				".github/actions/web/action.yml": "inputs: {dir: {default: web}}\nruns: {steps: [{run: npm test, working-directory: '${{ inputs.dir }}'}]}",
				ciFile:                           pullRequest("", "{uses: ./.github/actions/web}"),
			},
			"cd ./web && npm ci", "go vet ./...; cd ./web && npm test; go test ./...", "",
		},
		"only what a pull request must pass": {
			files{
				"Cargo.toml": "", ".github/workflows/tag.yml": "on: {push: {tags: ['*']}}\njobs: {a: {steps: [{run: cargo doc}]}}",
				ciFile: pullRequest("runs-on: '${{ matrix.os }}', strategy: {matrix: {os: [windows-latest, ubuntu-latest]}},",
					"cargo fmt --check", "cargo doc || true", "{run: cargo clippy, continue-on-error: true}",
					`{run: cargo clippy, if: "startsWith(matrix.os, 'windows') || github.event_name == 'schedule'"}`),
			},
			"", "cargo fmt --check; cargo test", "",
		},
		"maven":             {files{"pom.xml": "", "mvnw": "", ciFile: pullRequest("", "./mvnw -B verify")}, "", "./mvnw -B verify", ""},
		"gradle with no CI": {files{"build.gradle.kts": ""}, "", "gradle test", ""},
		"broken and circular": {
			files{
				"go.mod": "", "Makefile": "A = $(A)$(A)\ntest: test\n\t$(MAKE) test\n", ".github/workflows/a.yml": "on: [",
				ciFile: pullRequest("", "{uses: ./"+ciFile+"}", "make test", "echo 'open"),
			},
			"", "go vet ./...; go test ./...", "",
		},
	} {
		p := propose(c.files.checkout(), nil)
		got := [3]string{strings.Join(p.Setup, "; "), strings.Join(p.Gates, "; "), describe(gaps(c.files.checkout(), p.Gates))}
		if want := [3]string{c.setup, c.gates, c.gaps}; got != want {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func TestUnfitStepsAreNeverProposed(t *testing.T) {
	const scripts = `{"scripts": {"check": "tsc && npm publish", "test:site": "node scripts/deploy.js", "lint:all": "npm run tidy",
		"tidy": "prettier --write .", "check:x": "tsc", "postcheck:x": "git push", "test:e2e": "playwright test", "release:check": "tsc"}}`
	for _, workflow := range []string{
		pullRequest("", "npm run check", "npm run test:site", "npm run lint:all", "npm run check:x", "npm run test:e2e", "npm run release:check"),
		pullRequest("", "make verify", "make lint", "mvn deploy", "mvn install", "./gradlew publishToSonatype", "cargo fmt", "npx eslint --fix ."),
		pullRequest("", "{run: npx tsc, env: {TOKEN: '${{ secrets.GITHUB_TOKEN }}'}}", "npx jest --key ${{ secrets.KEY }}"),
		pullRequest("env: {KEY: '${{ secrets.KEY }}'},", "npx tsc"),
		pullRequest("environment: production,", "npx tsc"),
		pullRequest("services: {db: {image: postgres}},", "npx jest"),
		pullRequest("", "npx jest '${{ github.head_ref }}'", "npx tsc -p $(cat x)", "cd /; npx tsc", "cd ..; go test ./..."),
		pullRequest("", "git checkout main", "npx tsc"),
	} {
		c := files{
			"package.json": scripts, ciFile: workflow,
			"Makefile": "verify: ship\n\tgo vet ./...\nship:\n\tdocker push x\nlint:\n\tgofmt -w .\n",
		}.checkout()
		if p := propose(c, nil); len(p.Gates) > 0 {
			t.Errorf("%s gives %q", workflow, p.Gates)
		}
	}
}

func TestGatesThatCheckLessThanCI(t *testing.T) {
	for _, c := range []struct {
		ci, gate string
		covered  bool
	}{
		{"go test -v -coverprofile=c.out ./...", "go test ./...", true},
		{"go test ./sub", "go test ./...", true},
		{"go test ./...", "go test ./sub/...", false},
		{"go test ./...", "go test", false},
		{"go test -race ./...", "go test ./...", false},
		{"go test ./...", "go test -short ./...", false},
		{"go test ./...", "go test ./... || true", false},
		{"cd sub && go test ./...", "go test ./...", false},
		{"coverage run -m pytest sub", "uv run pytest -q", true},
		{"pytest", "pytest sub", false},
		{"npx vitest run", "cd sub && npx vitest run", false},
		{"cargo test --all", "cargo test --workspace --locked", true},
		{"cargo test --all-features", "cargo test", false},
		{"mvn test", "./mvnw verify", true},
		{"mvn verify", "mvn test", false},
	} {
		found := gaps(files{"sub/a": "", ciFile: pullRequest("", c.ci)}.checkout(), []string{c.gate})
		if covered := len(found) == 0; covered != c.covered {
			t.Errorf("%q for CI's %q: covered is %v", c.gate, c.ci, covered)
		}
	}
}
