package project

import (
	"maps"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in a script for a value that only CI has.
const unknown = "${unknown}"

// call is one simple command of a script, and how it was reached.
type call struct {
	dir     string
	words   command
	typed   []string // each word as a shell must be given it
	assigns []string // the NAME=value words before it

	entangled bool     // it needs the rest of its script: a variable, a condition, a loop
	optional  bool     // its failure is ignored
	named     bool     // a script or target named like a check runs it
	delegated bool     // a monorepo's root runs it in a package
	allExtras bool     // uv runs it with all of the project's optional dependencies
	obstacle  Obstacle // what is known against it besides its words
}

// line is the call as a shell command at the root of the checkout, run by prefix if there is one.
func (c call) line(prefix ...string) string {
	return inDir(c.dir, strings.Join(slices.Concat(c.assigns, prefix, c.typed), " "))
}

// from drops the first n words.
func (c call) from(n int) call {
	c.words, c.typed = c.words[n:], c.typed[n:]
	return c
}

func inDir(dir, line string) string {
	if dir == "." {
		return line
	}
	return "cd " + quote("./"+dir) + " && " + line
}

// shell lists the calls of a script without running any. It follows cd and variables, and takes every branch.
type shell struct {
	script    string
	variables map[string]string
	calls     []call
	dir       string
}

// parseShell returns the calls of a script. Each inherits the folder and the marks of parent.
func parseShell(script string, parent call, variables map[string]string) []call {
	parent.words, parent.typed = nil, nil
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		parent.words, parent.entangled = strings.Fields(script), true
		parent.typed = parent.words
		return []call{parent}
	}
	s := shell{script: script, variables: map[string]string{}, dir: parent.dir}
	maps.Copy(s.variables, variables)
	for _, statement := range file.Stmts {
		s.statement(statement, parent)
	}
	return s.calls
}

func (s *shell) statement(statement *syntax.Stmt, c call) {
	inner := c
	inner.entangled = true
	if statement.Background || statement.Negated {
		c = inner
	}
	switch node := statement.Cmd.(type) {
	case nil:
		return
	case *syntax.BinaryCmd:
		left, right := c, inner
		switch node.Op {
		case syntax.AndStmt:
			right = c
		case syntax.OrStmt:
			left.optional = c.optional || command(strings.Fields(s.text(node.Y))).is("true, :, echo")
			right.optional = left.optional
		default:
		}
		s.statement(node.X, left)
		s.statement(node.Y, right)
		return
	case *syntax.Subshell:
		defer func(dir string) { s.dir = dir }(s.dir)
		for _, each := range node.Stmts {
			s.statement(each, c)
		}
		return
	case *syntax.DeclClause:
		s.assign(node.Args)
	case *syntax.CallExpr:
		s.call(node, c)
	}
	syntax.Walk(statement.Cmd, func(node syntax.Node) bool {
		nested, ok := node.(*syntax.Stmt)
		if ok {
			s.statement(nested, inner)
		}
		return !ok
	})
}

func (s *shell) assign(assigns []*syntax.Assign) {
	for _, a := range assigns {
		if a.Name == nil || a.Naked {
			continue
		}
		fields, known := s.fields(a.Value)
		if s.variables[a.Name.Value] = strings.Join(fields, " "); !known || a.Array != nil {
			s.variables[a.Name.Value] = unknown
		}
	}
}

func (s *shell) call(node *syntax.CallExpr, c call) {
	if len(node.Args) == 0 {
		s.assign(node.Assigns)
		return
	}
	c.dir, c.assigns = s.dir, slices.Clip(c.assigns)
	for _, a := range node.Assigns {
		c.assigns = append(c.assigns, s.text(a))
		c.entangled = c.entangled || strings.ContainsAny(s.text(a), "$`")
	}
	for _, word := range node.Args {
		fields, known := s.fields(word)
		c.entangled = c.entangled || !known
		for _, field := range fields {
			typed := s.text(word)
			if known && (len(fields) > 1 || strings.Contains(typed, "$")) {
				typed = quote(field)
			}
			c.words, c.typed = append(c.words, field), append(c.typed, typed)
		}
	}
	if len(c.words) == 2 && (c.words[0] == "cd" || c.words[0] == "pushd") {
		s.dir = within(s.dir, c.words[1])
	} else if len(c.words) > 0 {
		s.calls = append(s.calls, c)
	}
}

// fields expands a word. One whose value cannot be known stays as it was typed.
func (s *shell) fields(word *syntax.Word) (fields []string, known bool) {
	if word == nil || s.text(word) == `"$@"` || s.text(word) == "$@" {
		return nil, true
	}
	known = !strings.Contains(s.text(word), unknown)
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.ParamExp:
			value, set := s.variables[node.Param.Value]
			known = known && set && !strings.Contains(value, unknown) && len(value) < 4096
		case *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp:
			known = false
		}
		return known
	})
	// Braces are left to the shell, since a range in them can be of any size.
	if known && !strings.Contains(strings.ReplaceAll(s.text(word), "${", ""), "{") {
		environment := expand.FuncEnviron(func(name string) string { return s.variables[name] })
		if fields, err := expand.Fields(&expand.Config{Env: environment}, word); err == nil {
			return fields, true
		}
	}
	return []string{strings.Trim(s.text(word), `"'`)}, known && !strings.Contains(s.text(word), "$")
}

func (s *shell) text(node syntax.Node) string {
	return s.script[node.Pos().Offset():node.End().Offset()]
}

// within joins a folder and a path from it. An absolute path stays absolute, and so outside the checkout.
func within(dir, name string) string {
	if path.IsAbs(name) {
		return name
	}
	return path.Join(dir, name)
}
