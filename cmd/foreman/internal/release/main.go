// Command release writes what ships beside the binary into the folder that it is
// given: completions, man pages and third-party notices. It is a program of its
// own, so that foreman links no man generator. Run it from the top of the checkout.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/foreman/foreman/cmd/foreman/internal/cli"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: release FOLDER VERSION")
	}
	dir, version := os.Args[1], os.Args[2]
	man, completions := filepath.Join(dir, "man1"), filepath.Join(dir, "completions")
	// A page of a command that is gone must not ship.
	if err := errors.Join(os.RemoveAll(man), os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		log.Fatal(err)
	}
	root := cli.Root()
	root.InitDefaultCompletionCmd()
	if err := errors.Join(
		root.GenBashCompletionFileV2(filepath.Join(completions, "foreman.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_foreman")),
		root.GenFishCompletionFile(filepath.Join(completions, "foreman.fish"), true),
		writePages(man, root, version),
		writeNotices(filepath.Join(dir, "THIRD_PARTY_NOTICES")),
	); err != nil {
		log.Fatal(err)
	}
}

var (
	indented = regexp.MustCompile(`((?:\n  .*)+)`)
	argument = regexp.MustCompile(`(?m)^(\\fB-.*\\fP)(?:\[=.*\]|="?([^"\n]*)"?)\n\t`)
)

// writePages writes the page of a command, and of each beneath it.
func writePages(dir string, cmd *cobra.Command, version string) error {
	// The generator reads the description as Markdown, and shows a flag's default where its argument belongs.
	cmd.Long = indented.ReplaceAllString(cmd.Long, "\n\n```$1\n```\n")
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		if !slices.Contains([]string{"", "0", "false", "[]"}, f.DefValue) {
			f.Usage += " (default " + f.DefValue + ")"
		}
		f.DefValue, _ = pflag.UnquoteUsage(f)
	})
	var roff, page bytes.Buffer
	err := doc.GenMan(cmd, &doc.GenManHeader{Source: "foreman " + version, Manual: "foreman manual"}, &roff)
	zip := gzip.NewWriter(&page)
	_, zipErr := zip.Write(argument.ReplaceAll(roff.Bytes(), []byte(".TP\n$1 \\fI$2\\fP\n")))
	errs := []error{err, zipErr, zip.Close()}
	name := strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1.gz"
	errs = append(errs, os.WriteFile(filepath.Join(dir, name), page.Bytes(), 0o644))
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			errs = append(errs, writePages(dir, sub, version))
		}
	}
	return errors.Join(errs...)
}

// writeNotices gathers the licences of the data and the modules that are in the binary. One that has none is an error.
func writeNotices(path string) error {
	var modules []string
	for _, system := range []string{"linux", "darwin"} {
		list := exec.Command("go", "list", "-deps", "-f", "{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}", "./cmd/foreman")
		list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "CGO_ENABLED=0"), os.Stderr
		out, err := list.Output()
		if err != nil {
			return err
		}
		modules = append(modules, strings.Split(strings.TrimSpace(string(out)), "\n")...)
	}
	slices.Sort(modules)
	type part struct {
		name  string
		files []string
	}
	parts := []part{{"The secret-detection rules of gitleaks (github.com/gitleaks/gitleaks)", []string{"crew/internal/base/redact/gitleaks.LICENSE"}}}
	for _, line := range slices.Compact(modules) {
		name, dir, _ := strings.Cut(line, "\t")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		p := part{name: name}
		for _, e := range entries {
			if stem, _, _ := strings.Cut(strings.ToUpper(e.Name()), "."); slices.Contains([]string{"LICENSE", "LICENCE", "COPYING", "NOTICE"}, stem) {
				p.files = append(p.files, filepath.Join(dir, e.Name()))
			}
		}
		if len(p.files) == 0 {
			return fmt.Errorf("%s has no licence file", name)
		}
		parts = append(parts, p)
	}
	notices := []byte("The foreman binary holds Go's runtime and standard library (https://go.dev/LICENSE), and the following.\n")
	for _, p := range parts {
		notices = fmt.Appendf(notices, "\n===== %s\n", p.name)
		for _, file := range p.files {
			licence, err := os.ReadFile(file)
			if err != nil {
				return err
			}
			notices = fmt.Appendf(notices, "\n%s\n", bytes.TrimSpace(licence))
		}
	}
	return os.WriteFile(path, notices, 0o644)
}
