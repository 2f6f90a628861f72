package verify

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// CodexComplete is the line that Codex must be asked to put at the end of its
// explanation. Without it, "nothing found" and "could not review" look alike.
const CodexComplete = "REVIEW_COMPLETE"

// codexGaveUp is what Codex itself says when the model gave it no review.
var codexGaveUp = []string{
	"Review was interrupted. Please re-run /review and wait for it to complete.",
	"Reviewer failed to output a response.",
}

// ParseCodexReview reads the last message of `codex exec review`. The verdict is Pass for an
// empty list of findings with no other text, and for an explanation that ends with the CodexComplete
// line, points at no line of code and does not advise against merging. Any other text is a finding.
// An error means that Codex gave no review at all. All text that is not in a finding
// is in the Summary. Paths beneath one of the roots are made relative to it.
func ParseCodexReview(message string, roots ...string) (Review, error) {
	r := codexReader{roots: roots}
	message = strings.ReplaceAll(strings.TrimPrefix(message, "\uFEFF"), "\r\n", "\n")
	// Codex passes on the model's JSON as it is when a field is missing.
	if !r.readJSON(message) {
		r.readText(message)
	}
	explanation, trailing := strings.TrimSpace(r.explanation.String()), strings.TrimSpace(r.trailing.String())
	review := Review{Summary: strings.TrimSpace(explanation + "\n\n" + trailing), Findings: r.findings}
	p := codexPatterns()
	doubtful := r.objects || trailing != "" || p.suspect.MatchString(explanation) || p.place.MatchString(explanation) || p.refusal.MatchString(explanation)
	switch {
	case len(r.findings) > 0:
		review.Verdict = Fail
	case !doubtful && (r.complete || r.listed && review.Summary == ""):
		review.Verdict = Pass
	case !doubtful && review.Summary == "":
		return review, errors.New("the review is empty")
	case slices.Contains(codexGaveUp, review.Summary):
		return review, errors.New("the review did not finish")
	default:
		review.Verdict = Fail
		review.Findings = []Finding{{Key: "unstructured", Position: NeedsFix, Reason: strings.TrimSpace(message)}}
	}
	return review, nil
}

type codexExpressions struct{ heading, bullet, tag, located, place, suspect, refusal, fence *regexp.Regexp }

var codexPatterns = sync.OnceValue(func() codexExpressions {
	return codexExpressions{
		heading: regexp.MustCompile(`(?i)^[#*\s]*(?:full )?review comments?:?[*\s]*$`),
		bullet:  regexp.MustCompile(`^(?:[-*+•]|\d+[.)])[ \t]+(\S.*)`),
		tag:     regexp.MustCompile(`(?i)^\**\[(P\d+)\]\**\s*`),
		located: regexp.MustCompile("^(.*) [—–] `?(.+?):(\\d+)(?:-(\\d+))?`?$"),
		place:   regexp.MustCompile(`(?:\.[A-Za-z]\w*|[a-z]file|\w/[\w-]+)\W?(?::L?|\W{1,2}L)\d+|(?i)\blines? #?\d+`),
		suspect: regexp.MustCompile(`(?i)\[P\d+\]|"(?:title|priority)"\s*:|"findings"\s*:\s*\[\s*[^\s\]]`),
		refusal: regexp.MustCompile(`(?i)\b(?:(?:do|should|must)(?: not|n['’]t)(?: be)?|not (?:safe|ready) to) (?:merge|land|ship)(?:p?e?d)?(?: (?:this|it|yet|until|as)\b|\s*(?:[^\w\s]|$))|\b(?:patch|change) is (?:incorrect|not correct)\b`),
		fence:   regexp.MustCompile("^\\s*(`{3,}|~{3,})"),
	}
})

type codexReader struct {
	roots    []string
	findings []Finding
	// explanation is the prose up to the CodexComplete line, trailing the prose after it.
	explanation, trailing strings.Builder
	complete              bool // the CodexComplete line was seen
	listed                bool // a JSON list of findings was seen
	objects               bool // it announced findings, or did not call the patch correct
}

func (r *codexReader) prose(lines ...string) {
	to := &r.explanation
	if r.complete {
		to = &r.trailing
	}
	to.WriteString(strings.Join(lines, "\n") + "\n")
}

func codexMarker(line string) bool { return strings.Trim(line, " \t*`_.") == CodexComplete }

func (r *codexReader) readText(message string) {
	p, lines := codexPatterns(), strings.Split(message, "\n")
	listing := !slices.ContainsFunc(lines, p.heading.MatchString)
	for len(lines) > 0 {
		line, n := strings.TrimRight(lines[0], " \t"), 1
		bullet := p.bullet.FindStringSubmatch(line)
		switch {
		case p.fence.MatchString(line):
			fence := p.fence.FindStringSubmatch(line)[1]
			end := 1 + slices.IndexFunc(lines[1:], func(l string) bool { return strings.HasPrefix(strings.TrimSpace(l), fence) })
			if n = end + 1; end == 0 {
				n, end = len(lines), len(lines)
			}
			if !r.readJSON(strings.Join(lines[1:end], "\n")) {
				r.prose(lines[:n]...)
			}
		case codexMarker(line):
			r.complete, listing = true, true
		case p.heading.MatchString(line):
			r.objects, listing = true, true
		// Only where a heading sets the findings apart is a plain list before it part of the explanation.
		case bullet != nil && (listing || p.tag.MatchString(bullet[1]) || p.located.MatchString(bullet[1])):
			var body []string
			for ; n < len(lines) && (strings.TrimSpace(lines[n]) == "" || strings.IndexAny(lines[n], " \t") == 0); n++ {
				body = append(body, strings.TrimPrefix(lines[n], "  "))
			}
			title, target := bullet[1], ""
			if m := p.located.FindStringSubmatch(title); m != nil {
				title, target = m[1], r.target(m[2], m[3], m[4])
			}
			r.add("", title, target, strings.Join(body, "\n"))
		default:
			r.prose(lines[0])
		}
		lines = lines[n:]
	}
}

func (r *codexReader) add(priority, title, target, body string) {
	if m := codexPatterns().tag.FindStringSubmatch(title); m != nil {
		priority, title = m[1], title[len(m[0]):]
	}
	r.findings = append(r.findings, Finding{
		Key: strings.TrimSpace(target + " " + title), Position: NeedsFix, Severity: strings.ToUpper(priority),
		Target: target, Reason: strings.TrimSpace(title + "\n\n" + strings.Trim(body, "\n")),
	})
}

func (r *codexReader) target(file, from, to string) string {
	for _, root := range r.roots {
		if rest, ok := strings.CutPrefix(path.Clean(file), path.Clean(root)+"/"); ok {
			file = rest
			break
		}
	}
	switch {
	case from == "":
		return file
	case to == "" || to == from:
		return file + ":" + from
	}
	return file + ":" + from + "-" + to
}

// codexObject is a JSON object whose fields are taken out as they are understood,
// so that the rest can be kept as text.
type codexObject map[string]json.RawMessage

// take removes a field and returns it as text.
func (o codexObject) take(key string) string {
	raw := o[key]
	delete(o, key)
	var s string
	if json.Unmarshal(raw, &s) != nil {
		return string(raw)
	}
	return s
}

func (o codexObject) rest() (text string) {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		text += "\n" + key + ": " + o.take(key)
	}
	return text
}

// readJSON reads a list of findings, or an object that has one.
func (r *codexReader) readJSON(text string) bool {
	var whole codexObject
	var list []codexObject
	if json.Unmarshal([]byte(text), &whole) == nil {
		text = whole.take("findings")
	}
	if json.Unmarshal([]byte(text), &list) != nil || list == nil {
		return false
	}
	r.listed = true
	for _, f := range list {
		r.readFinding(f)
	}
	if whole == nil {
		return true
	}
	whole.take("overall_confidence_score")
	if !slices.Contains([]string{"", "correct", "patch is correct"}, fold(whole.take("overall_correctness"))) {
		r.objects = true
	}
	explanation := whole.take("overall_explanation")
	r.prose(whole.rest())
	r.readText(explanation)
	return true
}

func (r *codexReader) readFinding(f codexObject) {
	var location codexObject
	if json.Unmarshal(f["code_location"], &location) == nil {
		delete(f, "code_location")
		maps.Copy(f, location)
	}
	var span struct{ Start, End json.Number }
	var pair []json.Number
	lines := f.take("line_range")
	from, to, _ := strings.Cut(lines, "-")
	if json.Unmarshal([]byte(lines), &span) == nil {
		from, to = span.Start.String(), span.End.String()
	} else if json.Unmarshal([]byte(lines), &pair) == nil && len(pair) == 2 {
		from, to = pair[0].String(), pair[1].String()
	}
	priority := f.take("priority")
	if len(priority) == 1 {
		priority = "P" + priority
	}
	f.take("confidence_score")
	target := r.target(cmp.Or(f.take("absolute_file_path"), f.take("file")), from, to)
	title, body := cmp.Or(f.take("title"), fmt.Sprintf("Finding %d", len(r.findings)+1)), f.take("body")
	r.add(priority, title, target, body+f.rest())
}
