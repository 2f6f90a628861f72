package verify

import (
	"path"
	"regexp"
	"sync"
)

var generatedMark = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?im)^\W*(?:.*\bgenerated\b.*\bdo not (?:edit|modify)|(?:this file is (?:automatically )?)?@generated)\b`)
})

// IsGenerated reports whether a tool writes a file: a lockfile, a snapshot or a bundle by its
// name, and any other by a notice near the start of its content.
func IsGenerated(file string, content []byte) bool {
	name := path.Base(file)
	return isOneOf(path.Ext(name), ".lock .lockfile .snap .ambr .golden") ||
		isOneOf(name, "go.sum go.work.sum package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json") ||
		isOneOf(name[max(0, len(name)-len(".min.js")):], ".min.js .js.map") ||
		generatedMark().Match(content[:min(len(content), 2<<10)])
}
