package main

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/foreman/foreman/cmd/foreman/internal/cli"
)

// manual returns the text of each page, by its path from the top of the repository.
func manual(t *testing.T) map[string]string {
	t.Helper()
	paths, _ := filepath.Glob("../../docs/*.md")
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md") {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[strings.TrimPrefix(path, "../../")] = string(data)
	}
	return pages
}

// shellExamples returns the lines of a page's sh blocks that run foreman.
func shellExamples(page string) (lines []string) {
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(page, -1) {
		for line := range strings.Lines(block[1]) {
			if line = strings.Replace(line, "go run ./cmd/foreman demo", "foreman demo --headless", 1); strings.HasPrefix(line, "foreman") {
				lines = append(lines, line)
			}
		}
	}
	return lines
}

// TestDocsExamples types each page's examples, in order, into a fresh repository, agreeing to every question.
func TestDocsExamples(t *testing.T) {
	t.Parallel()
	scene, err := os.ReadFile("testdata/docs.txtar")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for path, page := range manual(t) {
		if lines := shellExamples(page); len(lines) > 0 {
			script := string(scene) + "-- examples.sh --\nforeman() { command foreman --yes \"$@\"; }\n" + strings.Join(lines, "")
			if err := os.WriteFile(filepath.Join(dir, strings.TrimSuffix(filepath.Base(path), ".md")+".txtar"), []byte(script), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
	testscript.Run(t, scriptParams(t, dir))
}

// TestDocsMentions holds every other mention of a command, in a span or a synopsis, to the commands and flags that exist.
func TestDocsMentions(t *testing.T) {
	t.Parallel()
	mention, flagName := regexp.MustCompile("(?m)(?:`|^)foreman ([a-z]+)([^`\n]*)"), regexp.MustCompile(`--([a-z][a-z-]*)`)
	root := cli.Root()
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	checked := 0
	for path, page := range manual(t) {
		for _, m := range mention.FindAllStringSubmatch(page, -1) {
			cmd, _, err := root.Find(m[1:2])
			if err != nil {
				if m[0][0] == '`' { // else it is a sentence that starts with the name
					t.Errorf("%s: %s: no such command", path, m[0])
				}
				continue
			}
			cmd.InitDefaultHelpFlag()
			own, _, _ := strings.Cut(m[2], " -- ")
			for _, f := range flagName.FindAllStringSubmatch(regexp.MustCompile(`"[^"]*"`).ReplaceAllString(own, ""), -1) {
				if checked++; cmd.Flag(f[1]) == nil {
					t.Errorf("%s: %s: no flag --%s", path, m[0], f[1])
				}
			}
		}
	}
	if checked == 0 {
		t.Error("found no flag to check")
	}
}

// anchors returns the names by which GitHub links to a page's headings.
func anchors(page string) (names []string) {
	punctuation := regexp.MustCompile(`[^a-z0-9_ -]`)
	for _, m := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		names = append(names, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-"))
	}
	return names
}

// TestDocsStops holds the page of stops to the reason codes that exist.
func TestDocsStops(t *testing.T) {
	t.Parallel()
	page := manual(t)["docs/stops.md"]
	codes := regexp.MustCompile(`Code = "(\w+)"`).FindAllSubmatch(mustRead(t, "../../ledger/code.go"), -1)
	if len(codes) == 0 {
		t.Error("found no code to check")
	}
	for _, m := range codes {
		if !strings.Contains(page, "`"+string(m[1])+"`") {
			t.Errorf("docs/stops.md does not say what to do about %s", m[1])
		}
	}
}

func TestDocsLinks(t *testing.T) {
	t.Parallel()
	pages := manual(t)
	for path, page := range pages {
		for _, m := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`).FindAllStringSubmatch(page, -1) {
			target := filepath.Join(filepath.Dir(path), cmp.Or(m[1], filepath.Base(path)))
			if _, err := os.Stat(filepath.Join("../..", target)); err != nil {
				t.Errorf("%s: %v", path, err)
			} else if m[2] != "" && !slices.Contains(anchors(pages[target]), m[2]) {
				t.Errorf("%s: %s has no heading #%s", path, target, m[2])
			}
		}
		if path != "README.md" && !strings.Contains(pages["README.md"], "("+path+")") {
			t.Errorf("the README does not list %s", path)
		}
	}
}
