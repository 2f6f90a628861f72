package config

import (
	"strings"

	"github.com/foreman/foreman/tickets/internal/form"
)

// Runner says where setup, gates and agents run. The zero value means the user's own machine.
type Runner string

// The runners.
const (
	runnerLocal      Runner = "local"
	RunnerContainer  Runner = "container"
	RunnerKubernetes Runner = "kubernetes"
)

var runners = []Runner{runnerLocal, RunnerContainer, RunnerKubernetes}

// Remote reports whether the work runs in an image, and not on the user's machine.
func (r Runner) Remote() bool { return r == RunnerContainer || r == RunnerKubernetes }

// Kubernetes says where on a cluster the work runs.
type Kubernetes struct {
	Context   string `json:"context,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Secret    string `json:"secret,omitempty"`   // its keys become the pods' variables
	Template  string `json:"template,omitempty"` // a file that describes a pod, from the repository's root
}

func (r *reader) kubernetes(v form.Value) {
	k := &r.Kubernetes
	fields := map[string]*string{"context": &k.Context, "namespace": &k.Namespace, "secret": &k.Secret, "template": &k.Template}
	for key, value := range v.Fields(keysOf[Kubernetes]()...) {
		*fields[key] = argument(value)
	}
}

// argument reads a name that is handed to another program, which must not take it for a flag.
func argument(v form.Value) string {
	s := v.Text()
	if strings.HasPrefix(s, "-") || strings.ContainsAny(s, "\x00\r\n") {
		v.Fail("%s is not a name; write it on one line, with no - in front", form.Quote(s))
	}
	return s
}
