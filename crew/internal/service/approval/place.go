package approval

import (
	"slices"
	"strings"

	"github.com/foreman/foreman/tickets/config"
)

// The facts about where work runs.
const (
	RunsIn      Kind = "Runs in"
	PodTemplate Kind = "Pod template"
)

// describePlace says where the work runs and what it can reach there. It is silent about the user's
// own machine, unless a file names that or the run would move there.
func (s *Sheet) describePlace(c config.Config) {
	image := Exact(c.Image)
	if slices.Contains(s.Survey.Proposed, "image") {
		image += "   (from devcontainer.json)"
	}
	remote, k := s.Survey.Remote, c.Kubernetes
	switch c.Runner {
	case config.RunnerContainer:
		s.AddFact(RunsIn, remote.Tool+" containers of "+image, "they reach the network, and none of your files, logins or variables except those listed here")
	case config.RunnerKubernetes:
		keys := "no Secret"
		if k.Secret != "" {
			keys = "every key of the Secret " + Exact(k.Secret)
		}
		s.AddFact(RunsIn, "pods of "+image, "in the namespace "+Exact(k.Namespace)+" of the context "+Exact(k.Context),
			"they get the project with its history and "+keys+", and reach whatever the cluster's network allows")
		var lines []string
		for line := range strings.Lines(s.Survey.Terms.Pod) {
			if line = strings.TrimRight(line, " \r\n"); line != "" {
				lines = append(lines, Exact(line))
			}
		}
		s.AddFact(PodTemplate, lines...)
		if len(lines) > 0 && holdsKey(s.Survey.Terms.Pod) {
			s.Warnings = append(s.Warnings, "the pod template seems to hold a key, and approving it writes that to the journal and to each pod's spec; "+
				"put it in the Secret that kubernetes.secret names")
		}
	default:
		if s.Survey.Own.Has("runner") || s.leavesImage {
			s.AddFact(RunsIn, "worktrees on this machine")
		}
		if s.leavesImage {
			s.Warnings = append(s.Warnings, "this run was approved to work in an image, and this moves work to your own machine, with your rights; "+
				"to keep it in the image, set `runner` in the config again")
		}
		return
	}
	for _, p := range remote.Problems {
		s.AddProblem(p.String())
	}
	s.Warnings = append(s.Warnings, remote.Warnings...)
	if !remote.Examined && len(remote.Problems) == 0 {
		s.Warnings = append(s.Warnings, "the image has not been checked, so its agents are assumed; foreman doctor --yes checks it")
	}
}
