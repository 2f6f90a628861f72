package project

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// context holds what a workflow's expressions can refer to, by names such as "matrix.os".
type context map[string]string

var (
	placeholder     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)\$\{\{(.*?)\}\}`) })
	expressionToken = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'(?:[^']|'')*'|&&|\|\||[=!<>]=|[\w.*-]+|\S`) })
)

// fill replaces each ${{ expression }} with its value, or with unknown.
func (c context) fill(text string) string {
	return placeholder().ReplaceAllStringFunc(text, func(found string) string { return c.evaluate(found[3 : len(found)-2]) })
}

// rulesOut reports whether an if condition is known to be false.
func (c context) rulesOut(condition string) bool {
	return condition != "" && isFalse(c.evaluate(placeholder().ReplaceAllString(condition, "$1")))
}

func isFalse(value string) bool { return value == "" || value == "false" || value == "0" }

// evaluate knows the operators and functions that choose among a matrix's values. All else is unknown.
func (c context) evaluate(text string) string {
	e := expression{c, expressionToken().FindAllString(text, 200)}
	if value := e.or(); len(e.tokens) == 0 {
		return value
	}
	return unknown
}

// expression is the tokens that are still to be read.
type expression struct {
	context context
	tokens  []string
}

func (e *expression) take(token string) bool {
	found := len(e.tokens) > 0 && e.tokens[0] == token
	if found {
		e.tokens = e.tokens[1:]
	}
	return found
}

func (e *expression) or() string {
	value := e.and()
	for e.take("||") {
		if other := e.and(); isFalse(value) {
			value = other
		}
	}
	return value
}

func (e *expression) and() string {
	value := e.comparison()
	for e.take("&&") {
		if other := e.comparison(); !isFalse(value) && (value != unknown || other == "false") {
			value = other
		}
	}
	return value
}

func (e *expression) comparison() string {
	value := e.operand()
	for _, operator := range []string{"==", "!=", "<", "<=", ">", ">="} {
		if e.take(operator) {
			other := e.operand()
			if operator != "==" && operator != "!=" {
				return unknown
			}
			return truth(strings.EqualFold(value, other) == (operator == "=="), value, other)
		}
	}
	return value
}

// truth is a result as a value, unless what it was computed from is unknown.
func truth(result bool, from ...string) string {
	if strings.Contains(strings.Join(from, ""), unknown) {
		return unknown
	}
	return strconv.FormatBool(result)
}

func (e *expression) operand() string {
	if len(e.tokens) == 0 {
		return unknown
	}
	token := e.tokens[0]
	e.tokens = e.tokens[1:]
	switch {
	case token == "!":
		value := e.operand()
		return truth(isFalse(value), value)
	case token == "(":
		defer e.take(")")
		return e.or()
	case token[0] == '\'':
		return strings.ReplaceAll(strings.TrimSuffix(token[1:], "'"), "''", "'")
	case token == "true" || token == "false" || token[0] >= '0' && token[0] <= '9':
		return token
	case e.take("("):
		var args []string
		for len(e.tokens) > 0 && !e.take(")") {
			args = append(args, e.or())
			e.take(",")
		}
		return function(strings.ToLower(token), args)
	}
	if value, ok := e.context[token]; ok {
		return value
	} else if strings.HasPrefix(token, "matrix.") && e.context["matrix"] != unknown {
		return "" // a key that only other rows have
	}
	return unknown
}

func function(name string, args []string) string {
	switch {
	case name == "failure" || name == "cancelled":
		return "false"
	case name == "format" && len(args) > 0:
		for i, arg := range args[1:] {
			args[0] = strings.ReplaceAll(args[0], "{"+strconv.Itoa(i)+"}", arg)
		}
		return args[0]
	case name == "contains" && len(args) == 2:
		return truth(strings.Contains(args[0], args[1]), args...)
	case name == "startswith" && len(args) == 2:
		return truth(strings.HasPrefix(args[0], args[1]), args...)
	}
	return unknown
}
