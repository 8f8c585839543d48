package node

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// runContainerPrefix names the container that each run on a stack's server gets for itself. Sharing one would
// mean agreeing on its key, and on who removes it.
const runContainerPrefix = "heat-run-"

const (
	// longestStart is far more than the time from making a run's container to storing the run in Heat.
	longestStart = time.Hour
	// longestRun is the longest timeout and the time for which a run's URLs outlast it.
	longestRun = 61 * 24 * time.Hour
)

// runTags start a run's token, so that a container says whose it is even if Heat never heard of it.
// The region is there because regions with a Heat each can share one object store.
type runTags struct{ region, deployment string }

func (n *Nodes) tagsFor(ctx context.Context, serverID, deployment string) (runTags, error) {
	scope, err := n.cloud.Scope(ctx)
	tag := func(text string) string {
		digest := sha256.Sum256([]byte(text))
		return base32.StdEncoding.EncodeToString(digest[:5])
	}
	return runTags{tag(scope.Region), tag(scope.Region) + tag(serverID+"/"+deployment)}, err
}

func (t runTags) newToken() string { return t.deployment + rand.Text() }

// abandonedAfter returns the age from which nobody can still want a container that no deployment refers to.
func (t runTags) abandonedAfter(token string) time.Duration {
	if strings.HasPrefix(token, t.region) {
		return longestStart
	}
	return longestRun
}

// RunTokens returns the tokens of the runs on stacks' servers that have a container.
func (n *Nodes) RunTokens(ctx context.Context) ([]string, error) {
	names, err := n.swift.ListContainers(ctx, runContainerPrefix)
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, runContainerPrefix)
	}
	return names, err
}

// IsAbandoned is for a run that no deployment refers to.
func (n *Nodes) IsAbandoned(ctx context.Context, token string) (bool, error) {
	tags, err := n.tagsFor(ctx, "", "")
	if err != nil {
		return false, err
	}
	age, err := n.swift.ContainerAge(ctx, runContainerPrefix+token)
	return age > tags.abandonedAfter(token), openstack.IgnoreNotFound(err)
}

// IsRunOf reports whether a token was made for the named deployment.
func (n *Nodes) IsRunOf(ctx context.Context, token, serverID, deployment string) bool {
	tags, err := n.tagsFor(ctx, serverID, deployment)
	return err == nil && strings.HasPrefix(token, tags.deployment)
}
