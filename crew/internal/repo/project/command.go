package project

import (
	"path"
	"slices"
	"strings"
)

// command is the words of one simple command.
type command []string

func (c command) has(words ...string) bool {
	return slices.ContainsFunc(c, func(word string) bool { return slices.Contains(words, word) })
}

// program is the first word without its folder.
func (c command) program() string {
	if len(c) == 0 {
		return ""
	}
	return path.Base(c[0])
}

func (c command) startsWith(words ...string) bool {
	return len(c) >= len(words) && c.program() == words[0] && slices.Equal(c[1:len(words)], words[1:])
}

// is reports whether the command starts like one of a list such as "go get, sudo".
func (c command) is(list string) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(start string) bool { return c.startsWith(strings.Fields(start)...) })
}

// values returns what the flags are given, as "-f x" or "-f=x". A flag with nothing after it has the value "".
func (c command) values(flags ...string) (values []string) {
	for i, word := range c {
		if flag, value, joined := strings.Cut(word, "="); slices.Contains(flags, flag) {
			if !joined && i+1 < len(c) && !strings.HasPrefix(c[i+1], "-") {
				value = c[i+1]
			}
			values = append(values, value)
		}
	}
	return values
}

// operands returns the words that are neither flags nor the values of the given ones.
func (c command) operands(options ...string) (words []string) {
	for i, word := range c {
		if !strings.HasPrefix(word, "-") && (i == 0 || !slices.Contains(options, c[i-1])) {
			words = append(words, word)
		}
	}
	return words
}

// obstacle returns what the words alone have against the command as a gate.
func (c command) obstacle() Obstacle {
	switch {
	case c.publishes():
		return Publishes
	case c.is("sudo, docker, docker-compose, podman, kubectl, helm, curl, wget, ssh, playwright, cypress, redis-server, psql, mysql"):
		return NeedsServices
	case c.rewrites():
		return Rewrites
	case c.watches():
		return NeverEnds
	case c.installs():
		return Installs
	}
	return ""
}

func (c command) watches() bool {
	if c.has("--watch=false", "--watchAll=false", "--no-watch", "--single-run") {
		return false
	}
	return c.has("--watch", "--watch=true", "--watchAll", "--watchAll=true", "nodemon") ||
		c.has("-w") && c.has("tsc", "vitest", "mocha", "ava", "rollup", "webpack") ||
		c.has("vitest") && c.has("watch", "dev") ||
		c.has("ng") && c.has("test") ||
		c.has("cypress") && c.has("open")
}

func (c command) watchesOutsideCI() bool {
	return c.has("vitest") && !c.has("run", "--run") || c.has("react-scripts", "craco") && c.has("test")
}

func (c command) rewrites() bool {
	onlyLooks := c.has("--check", "--check-only", "--diff", "-diff", "--dry-run")
	return c.has("--fix", "--write", "--apply", "--apply-unsafe", "--updateSnapshot", "--update-snapshots", "--snapshot-update") ||
		c.has("-w") && c.has("prettier", "gofmt", "gofumpt", "goimports") ||
		c.has("-u", "--update") && c.has("jest", "vitest", "ava") ||
		c.has("-i") && c.is("sed, clang-format") || c.has("-update") && c.is("go test") ||
		c.has("spotless:apply", "spotlessApply") ||
		!onlyLooks && c.is(`go fmt, go fix, go generate, go get, go mod tidy, cargo fmt, cargo fix, cargo update, black, isort, ruff format,
			oxfmt, dprint fmt, pre-commit, prek, automd, git add, git commit, git checkout, git reset, git clean, git stash, git config`)
}

// publishes reports whether the command sends something away, or acts on an account.
func (c command) publishes() bool {
	if c.isTrivial() && !c.is("git push") {
		return false
	}
	return c.is("git push, docker push, gh, aws, gcloud, az, goreleaser, semantic-release, vercel, netlify, wrangler, codecov, coveralls, goveralls") ||
		slices.ContainsFunc(c.operands(), func(word string) bool {
			// A path such as tests/test_upload.py is only a name, unless it is what runs.
			return publisherName().MatchString(word) && (word == c[0] || !strings.ContainsAny(word, "/.") || c.is("node, tsx, bun, python, python3")) ||
				c.is("gradle, gradlew") && strings.Contains(word, "publish")
		})
}

// installs reports whether the command installs packages, which is for the setup to do, and only inside the worktree.
func (c command) installs() bool {
	return c.is(`pip, pip3, pipx, uv, poetry, conda, apt, apt-get, brew, rustup, corepack, gem, go install, go mod download, cargo install,
		cargo binstall, npm install, npm i, npm ci, pnpm install, pnpm i, pnpm add, yarn install, yarn add, bun install`) ||
		c.is("mvn, mvnw") && c.has("install") || len(c) == 1 && c[0] == "yarn"
}

// isTrivial reports whether the command is a script's housekeeping, which checks nothing.
func (c command) isTrivial() bool {
	return c.is(`echo, printf, set, true, false, :, exit, return, test, [, cd, popd, pwd, ls, cat, cp, mv, rm, rimraf, ln, mkdir, touch, chmod,
		tee, grep, sed, awk, cut, head, tail, sort, tr, wc, find, which, command, sleep, source, ., trap, unset, kill, mktemp, git, tar, jq, go clean, go version, go env, go list`)
}
