package tickets

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	sentenceEnd = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[.!?;]\s+|\n\s*\n|\n\s*(?:[-*+•]|\d+[.)])\s`)
	})
	denial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:not|no|never|nothing|without|avoid|except|alone|untouched|unchanged|unmodified|intact|frozen|forbidden|dont|cannot|off.limits|read.only|hands off|out of scope|as (?:it is|they are|is))\b|n['’]t\b`)
	})
	changeWord = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:(?:un)?(?:touch|chang|modif)\w*|(?:edit|alter|writ|rewrit|add|creat|updat)(?:e|s|es|ed|ing)?|leave|alone|off.limits)\b`)
	})
	// allElse is a denial of every path that the write set lacks, and onlyThese says the same without one.
	allElse = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:(?:other|new|extra|more) (?:files?|paths?|folders?|director(?:y|ies)|packages?)|(?:any|no|every)thing else|outside|elsewhere|write.set)\b`)
	})
	onlyThese = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\b(?:only (?:touch|change|modify|edit)|(?:touch|change|modify|edit) only|(?:stay|keep) (?:with)?in(?:side)? (?:the|its|your) write.set)\b`)
	})
)

// Forbids reports whether the ticket's text, or what else was said of it, tells its worker to leave
// a path alone. It reads English, and in doubt says yes. No text can allow a path: only the write set does.
func (t Ticket) Forbids(file string, said ...string) bool {
	file = strings.ToLower(file)
	forbids := func(words string, denied bool) bool {
		return slices.ContainsFunc(sentenceEnd().Split("\n"+strings.ToLower(words), -1), func(sentence string) bool {
			sentence = strings.Join(strings.Fields(sentence), " ")
			if onlyThese().MatchString(sentence) {
				return true
			}
			return (denied || denial().MatchString(sentence)) && denies(sentence, file)
		})
	}
	if slices.ContainsFunc(said, func(words string) bool { return forbids(words, false) }) {
		return true
	}
	return slices.ContainsFunc(split(t.Body), func(s section) bool {
		// A line that ends in a colon speaks for the list beneath it.
		words := listAfterColon().ReplaceAllStringFunc(s.text(), func(list string) string { return strings.ReplaceAll(list, "\n", " ") })
		return s.name != writeSetSection && forbids(words, s.name == "must_not" || denial().MatchString(strings.ReplaceAll(s.name, "_", " ")))
	})
}

var listAfterColon = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`:\s*(?:\n\s*(?:[-*+•]|\d+[.)])\s.*)+`)
})

// denies reports whether a sentence of denial is about a file. A plain word, such as "tests", names a
// folder only where the sentence speaks of changing it: "do not weaken the tests" forbids no file.
func denies(sentence, file string) bool {
	words := strings.FieldsFunc(sentence, func(r rune) bool { return strings.ContainsRune(" ,;:\"'“”()", r) })
	aboutChange := len(words) <= 2 || changeWord().MatchString(sentence)
	if aboutChange && allElse().MatchString(sentence) {
		return true
	}
	return slices.ContainsFunc(words, func(word string) bool {
		word = strings.TrimRight(word, ".!?")
		if !aboutChange && !strings.ContainsAny(word, "/.*`_") {
			return false
		}
		if word == "test" || word == "tests" {
			return strings.Contains(file, "test") || strings.Contains(path.Base(file), "spec")
		}
		if bold := strings.Trim(word, "*"); strings.HasPrefix(word, "**") && strings.HasSuffix(word, "**") && !strings.HasPrefix(bold, "/") {
			word = bold
		}
		word = strings.Trim(strings.TrimPrefix(strings.Trim(word, "`"), "./"), "/")
		return strings.Trim(word, "*") != "" && WriteSet{"**/" + word, "**/" + word + ".*"}.Covers(file)
	})
}
