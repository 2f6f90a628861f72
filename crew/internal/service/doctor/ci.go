package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/foreman/foreman/crew/internal/base/section"
	"github.com/foreman/foreman/crew/internal/repo/project"
	"github.com/foreman/foreman/crew/internal/service/approval"
)

// compareWithCI names each check that the project's CI runs and the gates do not.
func (d *doctor) compareWithCI(ctx context.Context) section.Section {
	s := section.Section{Title: "CI"}
	repo, c := d.client.Site.Repo, d.survey.Terms.Config
	files, _ := repo.Files(ctx, "HEAD") // none before the first commit, which the preflight reports
	tracked := map[string]bool{}
	for _, name := range files {
		tracked[name] = true
	}
	for _, gap := range project.Gaps(repo.Root, func(name string) bool { return tracked[name] }, slices.Concat(c.Gates, c.FinalGates)) {
		var advice []string
		for _, command := range gap.Setup {
			if !slices.Contains(c.Setup, command) {
				advice = append(advice, "add to `setup`: "+approval.Exact(command))
			}
		}
		for _, command := range gap.Gates {
			advice = append(advice, "add to `gates`: "+approval.Exact(command))
		}
		if gap.Obstacle != "" && len(gap.Gates) > 0 {
			advice = append(advice, "foreman proposes no gate for the rest, because "+string(gap.Obstacle))
		} else if gap.Obstacle != "" {
			advice = append(advice, "foreman proposes no gate for it, because "+string(gap.Obstacle)+"; if it works here, add it to `gates`")
		}
		what := approval.Exact(gap.Command)
		if len(gap.Missing) > 0 {
			what = strings.Join(gap.Missing, ", ") + " through " + what
		}
		s.Add(section.Doubt, strings.Join(advice, "\n"), "the gates do not run %s, which %s does", what, gap.Workflow)
	}
	for _, name := range otherCI {
		if tracked[name] {
			s.Add(section.Doubt, "compare the gates with it yourself; foreman reads only GitHub Actions", "%s was not read", name)
		}
	}
	return s
}

// otherCI lists the files of CI services that foreman cannot read.
var otherCI = []string{
	".gitlab-ci.yml", ".circleci/config.yml", ".travis.yml", "Jenkinsfile", "azure-pipelines.yml",
	"bitbucket-pipelines.yml", ".buildkite/pipeline.yml", ".drone.yml", ".woodpecker.yml", ".cirrus.yml",
}
