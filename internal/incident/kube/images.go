package kube

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/casebook/casebook/internal/base/text"
	"github.com/casebook/casebook/internal/incident/kube/fault"
	"github.com/casebook/casebook/internal/incident/kube/state"
)

var (
	pulledImage = text.Pattern(`image "([^"\s]+)"`)
	pullSecrets = text.Pattern(`image pull secrets \(([^)]*)\)`)
)

func (p podContainer) imagePull() *finding {
	e := p.event(saying("Failed", "pull image", p.Image))
	message, image := p.Now.Message, p.Image
	if e != nil {
		message = e.Message
	}
	if m := pulledImage().FindStringSubmatch(message); image == "" && m != nil {
		image = m[1]
	}
	f := p.see(p.finding(fault.ImagePull, named, "", p.ImageSeen), e)
	f.since = cmp.Or(f.since, p.pod.ReadySince, p.pod.Created)
	why, advice := p.whyNotPulled(f, image, message)
	f.What = strings.TrimSpace("its image "+image) + " cannot be pulled" + why
	return p.advise(f, advice)
}

func (p podContainer) whyNotPulled(f *finding, image, message string) (why, advice string) {
	registry := "docker.io"
	if host, _, ok := strings.Cut(image, "/"); ok && strings.ContainsAny(host, ".:") {
		registry = host
	}
	if image != "" { // its name must not be taken for the registry's answer
		message = strings.ReplaceAll(message, image, "the image")
	}
	switch {
	case p.Now.Reason == "InvalidImageName":
		return ": that is not a valid name", "Correct the image's name."
	case p.Now.Reason == "ErrImageNeverPull":
		return ": the node lacks it and imagePullPolicy is Never", "Load the image on the node, or change the policy."
	case mentions(message, "no such host", "server misbehaving", "name resolution"):
		return fmt.Sprintf(": the registry's name %s does not resolve", registry), "Correct the registry's name, or the DNS that the nodes use."
	case mentions(message, "toomanyrequests", "too many requests", "pull qps"):
		return fmt.Sprintf(": %s limits the rate of pulls", registry), "Pull with credentials or from a mirror."
	case mentions(message, "unauthorized", "forbidden", "denied", "authoriz", "authentication", "no basic auth"):
		return fmt.Sprintf(": %s refuses access%s", registry, p.credentials(f)), "Give the pod a valid image pull secret, and check that the repository exists."
	case mentions(message, "not found", "manifest unknown"):
		return ": the registry has no such name or tag", "Correct the image's name or tag, or push the image."
	case mentions(message, "failed"):
		return " (" + gist(message) + ")", "Check that the nodes can reach the registry."
	}
	return "", "Check the image's name, the registry and the pull secret."
}

// credentials says what is wrong with the pod's pull secrets, where that shows.
func (p podContainer) credentials(f *finding) string {
	if e := p.event(saying("FailedToRetrieveImagePullSecret")); e != nil {
		if m := pullSecrets().FindStringSubmatch(e.Message); m != nil {
			p.see(f, e)
			return fmt.Sprintf(", and the pull secret named %s is missing", m[1])
		}
	}
	if p.pod.Detail == state.Whole && len(p.pod.PullSecrets) == 0 {
		return ", and the pod names no image pull secret"
	}
	return ""
}
