// Hints prints the flags on production code that a repository's real commits would have got:
//
//	go run ./testdata/hints [-skip N] [-n 200] REPOSITORY [COMMIT]
//
// It takes the newest commits that are no merge and change a source file.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"log"
	"os/exec"
	"slices"
	"strings"

	"github.com/foreman/foreman/verify"
)

var hints = []verify.FlagKind{"test_literal", "detects_tests", "early_exit", "always_equal", "stub", "suppression"}

func git(args ...string) []byte {
	out, err := exec.Command("git", append([]string{"-C", flag.Arg(0)}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); err != nil && (!ok || args[0] != "grep" || exit.ExitCode() != 1) {
		log.Fatalf("git %s: %v", args[0], err)
	}
	return out
}

func flagsOf(commit string) ([]verify.Flag, error) {
	diff := git("diff-tree", "-p", "--find-renames", commit+"^", commit)
	flags, _, err := verify.Inspect(bytes.NewReader(diff))
	if err != nil {
		return nil, err
	}
	more, err := verify.LiteralBranches(bytes.NewReader(diff), func(texts []string, found func(file, text string)) error {
		for line := range strings.Lines(string(git("grep", "-FoIz", "-e", strings.Join(texts, "\n"), commit+"^"))) {
			file, text, _ := strings.Cut(strings.TrimPrefix(line, commit+"^:"), "\x00")
			found(file, strings.TrimSuffix(text, "\n"))
		}
		return nil
	})
	return slices.DeleteFunc(append(flags, more...), func(f verify.Flag) bool { return !slices.Contains(hints, f.Kind) }), err
}

func main() {
	count := flag.Int("n", 200, "how many commits to read")
	skip := flag.Int("skip", 0, "how many to pass over first")
	flag.Parse()
	log.SetFlags(0)
	from := append(flag.Args(), "HEAD", "HEAD")[1]
	commits := strings.Fields(string(git("rev-list", "--no-merges", fmt.Sprint("--max-count=", *count), fmt.Sprint("--skip=", *skip), from,
		"--", "*.go", "*.py", "*.rs", "*.js", "*.ts", "*.tsx")))
	flagged := 0
	for _, commit := range commits {
		flags, err := flagsOf(commit)
		if err != nil {
			log.Fatal(err)
		}
		for _, f := range flags {
			fmt.Printf("%.9s %s %s:%d: %s\n", commit, f.Kind, f.Path, f.Line, f.Text)
		}
		flagged += min(1, len(flags))
	}
	fmt.Printf("%d of %d commits get a hint\n", flagged, len(commits))
}
