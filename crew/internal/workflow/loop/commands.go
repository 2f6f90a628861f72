package loop

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/service/approval"
	"github.com/foreman/foreman/tickets/text"
)

const verificationFact approval.Kind = "Verification"

var (
	codeSpan = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("`([^`]+)`") })
	// negation matches a sentence, up to its end, that may be saying what not to run.
	negation = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:\b(?:not|never|avoid|without|skip|instead of|rather than)|n['’]t)\b(?:[^.;!?]|[.;!?]\S)*$`)
	})
	assignments = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\w+=\S*\s+)+`) })
)

// quotedCommands returns the commands that a verification prompt quotes: each fenced block of shell, each line that starts
// with "$ ", and each code span that starts with a program. Prose is never taken for a command, nor is what the prompt warns against.
func quotedCommands(prompt string, isProgram func(word string) bool) (commands []string) {
	var prose string // all before this point, with code blanked out
	add := func(command string, marked bool) {
		command = strings.TrimSpace(command)
		words := strings.Fields(assignments().ReplaceAllString(command, ""))
		// A lone word is more often a name in the code, such as `test` or `sort`.
		if len(words) == 0 || !marked && (!isProgram(words[0]) || len(words) == 1 && !strings.HasPrefix(words[0], "./") && !slices.Contains(runsAlone, words[0])) {
			return
		}
		if !negation().MatchString(prose) && !slices.Contains(commands, command) {
			commands = append(commands, command)
		}
	}
	var block []string
	fenced, language := false, ""
	for line := range strings.Lines(prompt) {
		line = strings.TrimSpace(line)
		typed, prompted := strings.CutPrefix(line, "$ ")
		switch rest, fence := strings.CutPrefix(line, "```"); {
		case fence && !fenced && !strings.Contains(rest, "`"):
			fenced, language, block = true, strings.TrimSpace(rest), nil
		case fence && fenced:
			if shell := slices.Contains([]string{"sh", "bash", "shell", "zsh"}, language); shell || language == "" {
				add(strings.Join(block, "\n"), shell)
			}
			fenced, prose = false, ""
		case prompted:
			add(typed, true)
			language = "console" // the rest of a block is output
		case fenced:
			block = append(block, line)
		default:
			at := 0
			for _, span := range codeSpan().FindAllStringSubmatchIndex(line, -1) {
				prose += line[at:span[0]] + "code"
				add(line[span[2]:span[3]], false)
				at = span[1]
			}
			prose = text.Tail(prose+line[at:], 1000) + " "
			if line == "" && !strings.HasSuffix(strings.TrimSpace(prose), ":") {
				prose = ""
			}
		}
	}
	return commands
}

var runsAlone = []string{"make", "pytest", "tox", "nox", "rake", "rspec", "ctest", "just", "phpunit", "mypy", "tsc"}

// describeVerification says what foreman will run for the reviewers that cannot run commands themselves.
func (in *Input) describeVerification(s *approval.Sheet, isProgram func(string) bool) {
	var names []string
	for _, r := range in.Reviewers {
		if a, _ := s.Survey.Terms.Agent(r.Seat.Agent); !agent.ReaderHasShell(a) {
			names = append(names, r.Name)
		}
	}
	if in.Commands = nil; len(names) == 0 {
		return
	}
	who := text.Line(strings.Join(names, ", "))
	if in.Commands = quotedCommands(in.Job.Verification, isProgram); len(in.Commands) == 0 {
		s.AddFact(verificationFact, "with no shell, "+who+" will see only what the gates ran; foreman also runs the commands that verification_prompt has in backticks")
		return
	}
	lines := []string{"run like gates for " + who + ", with no shell of its own:"}
	for _, command := range in.Commands {
		lines = append(lines, approval.Exact(command))
	}
	s.AddFact(verificationFact, lines...)
}
