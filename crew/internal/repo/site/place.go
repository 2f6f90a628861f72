package site

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"github.com/foreman/foreman/crew/internal/agent"
	"github.com/foreman/foreman/crew/internal/base/environ"
	"github.com/foreman/foreman/crew/internal/repo/git"
	"github.com/foreman/foreman/crew/internal/repo/project"
	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/remote/container"
	"github.com/foreman/foreman/crew/internal/runner/remote/kubernetes"
	"github.com/foreman/foreman/ledger"
	"github.com/foreman/foreman/tickets/config"
	"github.com/foreman/foreman/tickets/text"
)

// Remote is what a survey finds out about a runner other than the local one, without starting anything there.
type Remote struct {
	Tool     string        // podman, docker or kubectl
	Problems []git.Problem // while there is one, no work can run there
	Warnings []string
	Examined bool // the agents are those that doctor found in the image, and not only expected there

	config config.Config // before seats were chosen
}

// findAgents finds the agents where the config says that work runs, and fills in what it leaves out about that place.
// repo is nil outside a repository.
func (v *Survey) findAgents(ctx context.Context, env Env, repo *git.Repo, c *config.Config, fresh bool) {
	if !c.Runner.Remote() {
		custom := c.Agents
		if repo != nil {
			custom = withAbsolutePrograms(custom, repo.Root)
		}
		v.Found = agent.Probe(ctx, env.CacheDir(), env, custom, fresh)
		return
	}
	r := &v.Remote
	if repo != nil {
		v.readProject(ctx, repo, c)
	}
	if c.Image == "" {
		r.problem("`runner: "+string(c.Runner)+"` needs an image, and no devcontainer.json names one", "set `image` in the config")
	}
	if c.Runner == config.RunnerKubernetes {
		r.pinCluster(ctx, env, &c.Kubernetes)
	} else if r.Tool = container.New(env, c.Image).Name; environ.LookPath(env, r.Tool) == "" {
		r.problem("`runner: container` needs podman or docker, and neither is on PATH", "install one, or remove `runner` from the config")
	}
	r.config = *c
	data, err := os.ReadFile(v.imageFile(env))
	if r.Examined = err == nil && json.Unmarshal(data, &v.Found) == nil; !r.Examined {
		v.Found = agent.Expect(*c)
	}
}

func (r *Remote) problem(cause, cure string) {
	r.Problems = append(r.Problems, git.Problem{Cause: cause, Cure: cure})
}

// readProject takes the image and the pod template from the checkout, and says what of the project cannot travel.
func (v *Survey) readProject(ctx context.Context, repo *git.Repo, c *config.Config) {
	r := &v.Remote
	if c.Image == "" {
		if c.Image = project.Image(repo.Root); c.Image != "" {
			v.Proposed = append(v.Proposed, "image")
		}
	}
	if name := c.Kubernetes.Template; name != "" && c.Runner == config.RunnerKubernetes {
		path := name
		if !filepath.IsAbs(path) {
			path = filepath.Join(repo.Root, name)
		}
		data, err := ReadInput(path)
		if err == nil {
			v.Terms.Pod, err = text.Decode(name, data, fileLimit)
		}
		if err = cmp.Or(err, kubernetes.CheckTemplate(v.Terms.Pod)); err != nil {
			r.problem(fmt.Sprintf("the pod template %s cannot be used (%v)", name, err), "mend it, or kubernetes.template in the config")
		}
	}
	const stay = "set `runner: local` for this repository"
	if paths := repo.Submodules(ctx, "HEAD"); len(paths) > 0 { // the others are empty for the user too
		r.problem("submodules would be empty in a container ("+text.List(paths, 3)+")", stay+", or if the work does not need them, run `git submodule deinit --all`")
	}
	// A filter may be what encrypts a file.
	for _, name := range repo.Filters(ctx, "HEAD") {
		if name == "lfs" {
			r.problem("Git LFS files would be only pointers in a container, and a new one would be committed whole", stay)
		} else {
			r.problem("the project's files pass through the git filter "+text.Line(name)+", which does not run in a container", stay)
		}
	}
}

// pinCluster names the context and the namespace, so that a later `kubectl config use-context` cannot move approved work.
func (r *Remote) pinCluster(ctx context.Context, env Env, k *config.Kubernetes) {
	cluster := kubernetes.New(env, runner.Place{Kubernetes: *k})
	if r.Tool = cluster.Name; environ.LookPath(env, r.Tool) == "" {
		r.problem("`runner: kubernetes` needs kubectl, which is not on PATH", "install it, or remove `runner` from the config")
		return
	}
	name, namespace, err := cluster.Current(ctx)
	if err != nil {
		r.problem(fmt.Sprintf("kubectl has no such context (%v)", err), "set kubernetes.context to one that `kubectl config get-contexts` lists")
		return
	}
	k.Context, k.Namespace = name, cmp.Or(k.Namespace, namespace, "default")
}

// imageFile holds the agents that doctor last found in this place.
func (v *Survey) imageFile(env Env) string {
	c := v.Remote.config
	facts := fmt.Sprint(runner.PlaceOf(&ledger.Terms{Config: c, Pod: v.Terms.Pod}), c.Env, c.Agents)
	return filepath.Join(env.CacheDir(), fmt.Sprintf("image-%.8x.json", sha256.Sum256([]byte(facts))))
}

// FoundInImage makes the terms anew with the agents that are really in the image, and keeps those for later surveys.
func (v *Survey) FoundInImage(env Env, found []agent.Found) error {
	c := v.Terms.Config
	c.Seats, c.Roles = v.Remote.config.Seats, v.Remote.config.Roles
	v.Found, v.Remote.Examined, v.Dropped, v.Terms.Agents = found, true, nil, nil
	v.setTerms(c)
	if len(v.Terms.Agents) == 0 { // the image is about to be built again, under the same name
		return os.RemoveAll(v.imageFile(env))
	}
	data, err := json.Marshal(found)
	if err = cmp.Or(err, os.MkdirAll(env.CacheDir(), 0o700)); err != nil {
		return err
	}
	return renameio.WriteFile(v.imageFile(env), data, 0o600)
}

// PlaceIsOwn reports whether the repository has a say in where work runs, so that the user must see that first.
func (v *Survey) PlaceIsOwn() bool {
	return v.Own.Has("runner") || v.Terms.Config.Runner.Remote() &&
		(v.Own.Has("image") || v.Own.Has("kubernetes") || v.Terms.Pod != "" || slices.Contains(v.Proposed, "image"))
}
