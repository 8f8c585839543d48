package channel

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"errors"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Each run on a stack's server gets a container for itself. Sharing one would mean agreeing on its key, and on who removes it.

const (
	// longestStart is far more than the time from making a run's container to storing the run in Heat.
	longestStart = time.Hour
	// longestRun is the longest timeout and the time for which a run's URLs outlast it.
	longestRun = 61 * 24 * time.Hour
)

// runTags start a run's token, so that a container says whose it is even if Heat never heard of it.
// The region is there because regions with a Heat each can share one object store.
type runTags struct{ region, deployment string }

func (c *stackChannel) tagsFor(ctx context.Context, name string) (runTags, error) {
	scope, err := c.project.Scope(ctx)
	tag := func(text string) string {
		digest := sha256.Sum256([]byte(text))
		return base32.StdEncoding.EncodeToString(digest[:5])
	}
	return runTags{tag(scope.Region), tag(scope.Region) + tag(c.serverID+"/"+name)}, err
}

func (t runTags) newToken() string { return t.deployment + rand.Text() }

// abandonedAfter returns the age from which nobody can still want a container that no deployment refers to.
func (t runTags) abandonedAfter(token string) time.Duration {
	if strings.HasPrefix(token, t.region) {
		return longestStart
	}
	return longestRun
}

// Sweep removes an orphan of this name at once, and other orphans only when no apply can still be about to store their run.
func (c *stackChannel) Sweep(ctx context.Context, name string, known func(context.Context) (map[string]bool, error)) error {
	tags, err := c.tagsFor(ctx, name)
	if err != nil {
		return err
	}
	orphans, err := c.orphans.Get(ctx, "", func() ([]string, error) { return c.findOrphans(ctx, tags, known) })
	for _, token := range orphans {
		if strings.HasPrefix(token, tags.deployment) {
			err = errors.Join(err, c.Clear(ctx, Mailbox{Token: token}, true))
		}
	}
	return err
}

// findOrphans removes the containers of runs that are over, and returns the tokens of the others that Heat does not know.
func (c *stackChannel) findOrphans(ctx context.Context, tags runTags, known func(context.Context) (map[string]bool, error)) (orphans []string, err error) {
	containers, err := c.Store.ListContainers(ctx, store.RunPrefix)
	if len(containers) == 0 {
		return nil, err
	}
	ended, err := known(ctx)
	if err != nil {
		return nil, err
	}
	for _, container := range containers {
		token := strings.TrimPrefix(container, store.RunPrefix)
		over, inHeat := ended[token]
		if !inHeat {
			age, err := c.Store.ContainerAge(ctx, container)
			if store.IgnoreNotFound(err) != nil {
				return nil, err
			}
			over = age > tags.abandonedAfter(token)
			if !over {
				orphans = append(orphans, token)
			}
		}
		if over {
			if err := c.Clear(ctx, Mailbox{Token: token}, true); err != nil {
				return nil, err
			}
		}
	}
	return orphans, nil
}
