package verify

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// IsSource reports whether a path is the project's own code, which its gates should notice
// the loss of. Tests, other people's code and the scripts that build or configure it are not.
func IsSource(file string) bool {
	name := path.Base(file)
	stem := strings.TrimSuffix(name, path.Ext(name))
	return isOneOf(path.Ext(name), scriptExtensions+" .py .rb .go .rs .java .kt .scala .c .cc .cpp .cs .swift .ex .dart .zig") &&
		!IsTest(file) && !isOneOf(stem, "setup noxfile build gulpfile Package") && !isOneOf(path.Ext(stem), ".config .conf .setup .d") &&
		!slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool {
			return strings.HasPrefix(part, ".") || isOneOf(part, "vendor node_modules third_party test tests spec docs examples")
		})
}

// Damage returns a source file's text, broken. Where the language allows, it still parses and fails
// once it is loaded, so that a linter does not answer for tests that never load it.
func Damage(file string, code []byte) []byte {
	const why = "damaged by foreman, to see that the gates notice"
	switch ext := path.Ext(file); {
	case ext == ".py":
		end := len(code)
		if main := bytes.Index(code, []byte("\nif __name__ ==")); main >= 0 { // which may exit
			end = main + 1
		}
		return slices.Concat(code[:end], []byte("\nraise RuntimeError(\""+why+"\")\n"), code[end:])
	case ext == ".rb":
		return slices.Concat(code, []byte("\nraise \""+why+"\"\n"))
	case isOneOf(ext, scriptExtensions):
		return slices.Concat(code, []byte("\nthrow new Error(\""+why+"\");\n"))
	}
	return slices.Concat(code, []byte("\n) "+why+"\n"))
}
