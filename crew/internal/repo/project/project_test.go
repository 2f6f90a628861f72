package project

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

// files is a checkout. A name that ends in "?" is not committed.
type files map[string]string

func (f files) checkout() checkout {
	fsys := fstest.MapFS{}
	for name, content := range f {
		fsys[strings.TrimSuffix(name, "?")] = &fstest.MapFile{Data: []byte(content)}
	}
	return checkout{fsys, func(name string) bool { _, ok := f[name]; return ok }}
}

func TestPropose(t *testing.T) {
	const (
		tested      = `{"scripts": {"test": "node --test"}}`
		placeholder = `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`
		packages    = "packages: ['p/*', '!p/skip']"
		project     = "[project]\nname = 'x'\n"
		uvPytest    = "uv run --no-sync python -B -m pytest"
		venv        = "python3 -m venv .venv && echo '*' >.venv/.gitignore; .venv/bin/python -m pip install "
	)
	for name, c := range map[string]struct {
		files        files
		setup, gates string
	}{
		"nothing":            {},
		"not committed":      {files: files{"go.mod?": "", "package.json?": tested, "pyproject.toml?": project}},
		"broken":             {files: files{"package.json": "{", "pyproject.toml": "["}},
		"go beside make":     {files{"go.mod": "", "Makefile": "test:"}, "", "go vet ./...; go test ./..."},
		"cargo":              {files{"Cargo.toml": "", "Cargo.lock?": ""}, "", "cargo test"},
		"cargo workspace":    {files{"Cargo.toml": "[workspace]", "Cargo.lock": ""}, "", "cargo test --workspace --locked"},
		"make":               {files{"Makefile": "all test: x # a=b\r\n\ttrue\r\n"}, "", "make test"},
		"make, no test rule": {files{"Makefile": "test := 1\n.PHONY: test\n# test:\ncheck: ; A=1 x\n\techo test: x\n"}, "", "make check"},

		"npm":             {files{"package.json": "\ufeff" + tested, "package-lock.json": ""}, "npm ci", "npm run test"},
		"npm placeholder": {files{"package.json": placeholder, "package-lock.json?": ""}, "npm install --no-package-lock", ""},
		"npm workspaces": {
			files{"package.json": `{"workspaces": ["p/*"]}`, "p/a/package.json": tested},
			"npm install --no-package-lock", "npm run test --workspaces --if-present",
		},
		"build": {
			files{"package.json": `{"scripts": {"//": [], "build": "tsc", "test": "vitest"}}`, "bun.lock": "", "dist/a.js?": ""},
			"bun install --frozen-lockfile", "bun run build; CI=true bun run test",
		},
		"committed build": {files{"package.json": `{"scripts": {"build": "tsc"}}`, "package-lock.json": "", "dist/a.js": ""}, "npm ci", ""},
		"yarn classic":    {files{"package.json": tested, "yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn run test"},
		"yarn berry": {
			files{"package.json": `{"packageManager": "yarn@4.1.0", "workspaces": {"packages": ["p/*"]}}`, "yarn.lock": "", "p/a/package.json": tested},
			"yarn install --immutable", "yarn --cwd ./p/a run test",
		},
		"pnpm members": {
			files{"package.json": placeholder, "pnpm-workspace.yaml": packages, "p/a/package.json": tested, "p/skip/package.json": placeholder},
			"pnpm install --no-lockfile", "pnpm -r run test",
		},
		"pnpm root delegates": {
			files{"package.json": `{"scripts": {"test": "pnpm -r test"}}`, "pnpm-lock.yaml": "", "pnpm-workspace.yaml": packages, "p/a/package.json": tested},
			"pnpm install --frozen-lockfile", "pnpm run test",
		},
		"pnpm unfit member": {
			files{"package.json": `{"scripts": {"test": "pnpm -r test"}}`, "pnpm-workspace.yaml": packages, "p/a b/package.json": tested, "p/c/package.json": placeholder},
			"pnpm install --no-lockfile", "pnpm --filter './p/a b' run test",
		},

		"uv, no tests": {files{"pyproject.toml": project + "[tool.pytest.ini_options]", "uv.lock": ""}, "uv sync --frozen", ""},
		"uv, no lock": {
			files{"pyproject.toml": project, ".python-version": "", "tests/test_a.py": "unittest.TestCase"},
			"uv sync && rm -f uv.lock", "uv run --no-sync python -B -m unittest discover -s tests",
		},
		"uv group": {
			files{"pyproject.toml": project + "[dependency-groups]\nqa = [{include-group = 'x'}, 'pytest>=8']", "uv.lock": "", "test_a.py": ""},
			"uv sync --group=qa --frozen", uvPytest,
		},
		"uv, pytest only configured": {
			files{"pyproject.toml": project, "uv.lock": "", "pytest.ini": "", "test_a.py": ""},
			"uv sync --frozen; uv pip install --python .venv pytest", uvPytest,
		},
		"poetry": {
			files{"pyproject.toml": "[tool.poetry.group.dev.dependencies]\npytest = '^8'", "poetry.lock": "", "tests/test_a.py": ""},
			"poetry install --no-interaction", "poetry run python -B -m pytest",
		},
		"pip": {
			files{"pyproject.toml": "[build-system]\n[project.optional-dependencies]\ntest = ['pytest']", "a_test.py": ""},
			venv + "-e '.[test]'", ".venv/bin/python -B -m pytest",
		},
		"plain": {
			files{"pyproject.toml": project, "tests/__init__.py": "", "tests/test_a.py": "TestCase"},
			"", "python3 -B -m unittest discover -s .",
		},
	} {
		p := propose(c.files.checkout(), nil)
		if setup, gates := strings.Join(p.Setup, "; "), strings.Join(p.Gates, "; "); setup != c.setup || gates != c.gates {
			t.Errorf("%s:\n got %q, %q\nwant %q, %q", name, setup, gates, c.setup, c.gates)
		}
	}
}

func TestUnfitScripts(t *testing.T) {
	for script, unfit := range map[string]bool{
		"jest --watch":                  true,
		"jest --watchAll=false":         false,
		"tsc -w":                        true,
		"jest -w 2":                     false,
		"jest -u":                       true,
		"mocha -u tdd":                  false,
		"eslint . --fix":                true,
		"eslint . --fix-dry-run":        false,
		"tsc && prettier -w .":          true,
		"npm run format && jest":        true,
		"run-s 'form*'":                 true,
		"npm run hooked":                true,
		"npm run test && eslint format": false,
	} {
		s := scripts{"test": script, "format": "prettier --write .", "hooked": "true", "prehooked": "yarn format"}
		pkg := manifest{Scripts: s, dir: "."}
		data, _ := json.Marshal(pkg)
		if got, _ := newResolver(files{"package.json": string(data)}.checkout()).traits(pkg, "test"); got.unfit != unfit {
			t.Errorf("%q: unfit is %v", script, got.unfit)
		}
	}
}

func TestOnlyEnvFilesAreCopied(t *testing.T) {
	c := files{".env/bin/python?": "", ".env.local?": "", "app/.env?": "", "node_modules/x/.env?": ""}.checkout()
	got := propose(c, []string{"app/.env", ".env", ".env.local", "node_modules/x/.env", ".env.gone"}).Copy
	if !slices.Equal(got, []string{".env.local", "app/.env"}) {
		t.Errorf("got %q", got)
	}
}
