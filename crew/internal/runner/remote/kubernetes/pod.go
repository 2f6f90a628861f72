package kubernetes

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// pod is what foreman reads of one.
type pod struct {
	Metadata struct{ Name, DeletionTimestamp string }
	Status   struct {
		why
		Phase      string
		Conditions []struct {
			why
			Type, Status string
		}
		ContainerStatuses, InitContainerStatuses []struct {
			Name  string
			State struct {
				Running    *struct{}
				Waiting    why
				Terminated *struct {
					why
					ExitCode int
				}
			}
		}
	}
}

// why is the cluster's own explanation.
type why struct{ Reason, Message string }

func (w why) text() string { return strings.Trim(w.Reason+": "+w.Message, ": ") }

func (p pod) running() bool {
	for _, c := range p.Status.ContainerStatuses {
		if c.Name == containerName && c.State.Running != nil {
			return true
		}
	}
	return false
}

// ended says why the workspace will never run again, or nothing.
func (p pod) ended() string {
	cause := p.Status.text()
	for _, c := range p.Status.Conditions {
		if c.Type == "DisruptionTarget" && c.Status == "True" {
			cause = cmp.Or(cause, c.text())
		}
	}
	if p.Metadata.DeletionTimestamp != "" {
		return strings.TrimSuffix("its pod was deleted: "+cause, ": ")
	}
	over := p.Status.Phase == "Failed" || p.Status.Phase == "Succeeded"
	for _, c := range slices.Concat(p.Status.ContainerStatuses, p.Status.InitContainerStatuses) {
		if end := c.State.Terminated; end != nil && (c.Name == containerName || over && end.ExitCode != 0) {
			over, cause = true, cmp.Or(cause, fmt.Sprintf("%s (%s, exit code %d)", end.text(), c.Name, end.ExitCode))
		}
	}
	if !over {
		return ""
	}
	return strings.TrimSuffix("its pod has ended: "+cause, ": ")
}

// blocked says what keeps the pod from starting, or nothing if it is on its way. final means that waiting will not help.
func (p pod) blocked() (cause string, final bool) {
	for _, c := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		switch w := c.State.Waiting; w.Reason {
		case "", "ContainerCreating", "PodInitializing":
		case "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError":
			return w.text(), true
		default:
			return w.text(), false
		}
	}
	for _, c := range p.Status.Conditions {
		if c.Type == "PodScheduled" && c.Status == "False" {
			return c.text(), false
		}
	}
	return "", false
}
