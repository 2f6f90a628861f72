package kubernetes

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/foreman/foreman/crew/internal/runner"
	"github.com/foreman/foreman/crew/internal/runner/remote"
)

// containerName is that of the container in which the work runs. Any other in a template is a sidecar.
const containerName = "workspace"

// others holds the fields that foreman passes on as the user wrote them.
type others = map[string]yaml.Node

type metadata struct {
	Name        string            `yaml:"name,omitempty"`
	Labels      map[string]string `yaml:"labels,omitempty"`
	Annotations map[string]string `yaml:"annotations,omitempty"`
}

type template struct {
	Metadata metadata `yaml:"metadata"`
	Spec     podSpec  `yaml:"spec"`
}

type podSpec struct {
	Containers     []container `yaml:"containers"`
	InitContainers []container `yaml:"initContainers,omitempty"`
	Volumes        []yaml.Node `yaml:"volumes,omitempty"`
	Security       others      `yaml:"securityContext,omitempty"`
	Others         others      `yaml:",inline"`
}

type container struct {
	Name          string      `yaml:"name"`
	Image         string      `yaml:"image,omitempty"`
	Command       []string    `yaml:"command,omitempty"`
	RestartPolicy string      `yaml:"restartPolicy,omitempty"`
	EnvFrom       []yaml.Node `yaml:"envFrom,omitempty"`
	Mounts        []yaml.Node `yaml:"volumeMounts,omitempty"`
	Security      others      `yaml:"securityContext,omitempty"`
	Others        others      `yaml:",inline"`
}

// CheckTemplate returns what is wrong with the text of a pod template, as far as that can be told without a cluster.
func CheckTemplate(text string) error {
	_, err := readTemplate(text)
	return err
}

func readTemplate(text string) (t template, err error) {
	if text == "" {
		return t, nil
	}
	var top others
	if err := yaml.Unmarshal([]byte(text), &top); err != nil {
		return t, err
	}
	if _, has := top["spec"]; !has || !slices.Contains([]string{"", "Pod"}, top["kind"].Value) {
		return t, errors.New("it does not describe a Pod: write the pod's fields under `spec`")
	}
	var document yaml.Node
	if err := errors.Join(yaml.Unmarshal([]byte(text), &document), expand(&document), document.Decode(&t)); err != nil {
		return t, err
	}
	for _, c := range t.Spec.Containers {
		if _, args := c.Others["args"]; c.Name == containerName && (c.Image != "" || c.Command != nil || args) {
			return t, fmt.Errorf("foreman sets the image and the command of the container %q: take them out", containerName)
		} else if c.Name != containerName && c.Image == "" {
			return t, fmt.Errorf("the container %q has no image: give it one, or name it %q if the work is to run in it", c.Name, containerName)
		}
	}
	return t, nil
}

// expand replaces aliases by what they stand for, since fields change places on their way into a Job.
func expand(document *yaml.Node) error {
	room := 1 << 16
	var visit func(*yaml.Node)
	visit = func(n *yaml.Node) {
		if n.Alias != nil {
			*n = *n.Alias
		}
		n.Anchor = ""
		for _, inner := range n.Content {
			if room--; room > 0 {
				visit(inner)
			}
		}
	}
	if visit(document); room <= 0 {
		*document = yaml.Node{}
		return errors.New("it is too large once its aliases are expanded")
	}
	return nil
}

// value reads YAML that is foreman's own.
func value(text string) yaml.Node {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		panic(err)
	}
	return *document.Content[0]
}

// withDefaults adds to fields those of defaults, a mapping in YAML, that it lacks.
func withDefaults(fields others, defaults string) others {
	all, mapping := others{}, value(defaults)
	for pair := range slices.Chunk(mapping.Content, 2) {
		all[pair[0].Value] = *pair[1]
	}
	maps.Copy(all, fields)
	return all
}

// job returns the manifest of a box's Job. It holds no variable's value.
func job(place runner.Place, b remote.Box) (string, error) {
	t, err := readTemplate(place.Pod)
	if err != nil {
		return "", err
	}
	spec, work := &t.Spec, container{Name: containerName}
	for _, c := range spec.Containers {
		if c.Name == containerName {
			work = c
		} else { // as a sidecar it starts before the work, and does not keep the pod alive after it
			c.RestartPolicy = "Always"
			spec.InitContainers = append(spec.InitContainers, c)
		}
	}
	work.Image = place.Image
	for _, arg := range b.Keeper() {
		work.Command = append(work.Command, strings.ReplaceAll(arg, "$", "$$")) // the kubelet expands $(NAME)
	}
	work.Mounts = append(work.Mounts, value("{name: foreman, mountPath: "+remote.Top+"}"))
	if secret := place.Kubernetes.Secret; secret != "" {
		work.EnvFrom = append(work.EnvFrom, value(fmt.Sprintf("secretRef: {name: %q}", secret)))
	}
	_, podHasUser := spec.Security["runAsUser"]
	if _, hasUser := work.Security["runAsUser"]; !hasUser && !podHasUser {
		work.Security = withDefaults(work.Security, "{runAsUser: 1000, runAsGroup: 1000, runAsNonRoot: true}")
	}
	if work.Security["privileged"].Value != "true" {
		work.Security = withDefaults(work.Security, "{allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}")
	}
	spec.Containers = []container{work}
	spec.Volumes = append(spec.Volumes, value("{name: foreman, emptyDir: {}}"))
	spec.Security = withDefaults(spec.Security, "seccompProfile: {type: RuntimeDefault}")
	spec.Others = withDefaults(spec.Others, "{automountServiceAccountToken: false, enableServiceLinks: false, terminationGracePeriodSeconds: 5}")
	spec.Others["restartPolicy"] = value("Never")

	labels := map[string]string{}
	maps.Copy(labels, t.Metadata.Labels)
	maps.Copy(labels, b.Labels())
	t.Metadata.Name, t.Metadata.Labels = "", labels
	type jobSpec struct {
		Retries  int      `yaml:"backoffLimit"` // none: a new pod would not have the files
		Deadline int      `yaml:"activeDeadlineSeconds"`
		TTL      int      `yaml:"ttlSecondsAfterFinished"`
		Template template `yaml:"template"`
	}
	manifest, err := yaml.Marshal(struct {
		APIVersion string `yaml:"apiVersion"`
		Kind       string
		Metadata   metadata
		Spec       jobSpec
	}{"batch/v1", "Job", metadata{Name: b.Name, Labels: labels}, jobSpec{Deadline: int(remote.Deadline.Seconds()), TTL: 300, Template: t}})
	return string(manifest), err
}
