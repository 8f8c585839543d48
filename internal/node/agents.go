package node

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/artifact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
)

const (
	// keyMarker is in a store that has been given a key. An object can be read from its newest replica, and a
	// container's metadata cannot.
	keyMarker = "has-key"
	// replicaPatience is how long a key that is known to exist may stay out of sight.
	replicaPatience = 10 * time.Second
	// keyCacheTime is above the minute for which Swift's proxies remember a container's keys.
	keyCacheTime = 75 * time.Second
)

// store is what nodes keep in the project's shared container: the agents by digest, and an entry for each name.
type store struct {
	*channel.Store
	swift     *swift.Client
	agentURLs keyed.Cache[string]
	signers   keyed.Cache[swift.Signer]
}

// agentURL returns where a node gets its agent: the user's mirror, or the store once the agent is in it.
func (s *store) agentURL(ctx context.Context, spec Spec, scheme swift.Scheme) (url, digest string, err error) {
	if spec.Agent == "" {
		return "", "", nil
	}
	ref, err := artifact.ParseRef(spec.Agent)
	if err != nil || spec.AgentURL != "" {
		return spec.AgentURL, ref.SHA256, err
	}
	url, err = s.agentURLs.Get(ctx, fmt.Sprint(ref.SHA256, scheme), func() (string, error) { return s.serveAgent(ctx, ref, scheme) })
	return url, ref.SHA256, err
}

func (s *store) serveAgent(ctx context.Context, ref artifact.Ref, scheme swift.Scheme) (string, error) {
	container, err := s.Open(ctx)
	if err != nil {
		return "", err
	}
	object := "agent-" + ref.SHA256
	if err := s.upload(ctx, container, object, ref); err != nil {
		return "", err
	}
	signer, err := s.signer(ctx, scheme, object)
	if err != nil {
		return "", err
	}
	return signer.URL(http.MethodGet, object, swift.Forever), nil
}

// signer returns a signer for the shared container, once the store has been seen to take its URL for an object.
func (s *store) signer(ctx context.Context, scheme swift.Scheme, object string) (swift.Signer, error) {
	return s.signers.Get(ctx, fmt.Sprint(scheme), func() (signer swift.Signer, err error) {
		container, err := s.Open(ctx)
		if err != nil {
			return signer, err
		}
		key, err := s.key(ctx, container, scheme)
		if err != nil {
			return signer, err
		}
		if signer, err = s.swift.Signer(ctx, container, scheme, key); err != nil {
			return signer, err
		}
		url := signer.URL(http.MethodGet, object, swift.Forever)
		patience, cancel := context.WithTimeout(ctx, keyCacheTime)
		defer cancel()
		if err := openstack.Wait(patience, func(ctx context.Context) (bool, error) { return s.swift.Accepts(ctx, url) }); err != nil {
			return signer, fmt.Errorf("waiting for the object store to take a signed URL for the container %s: %w", container, err)
		}
		return signer, nil
	})
}

func (s *store) upload(ctx context.Context, container, object string, ref artifact.Ref) error {
	if stored, err := s.swift.HasObject(ctx, container, object); stored || err != nil {
		return err
	}
	agent, err := artifact.Load(ref.Arch)
	if err != nil {
		return err
	}
	if agent.Ref != ref {
		return fmt.Errorf("the agent %s is neither in this provider nor in the project's store; use the artifact of data heat_agent, or set agent_url", ref)
	}
	if err := s.swift.PutObject(ctx, container, object, agent.Binary, 0); err != nil {
		return fmt.Errorf("storing the agent: %w", err)
	}
	return nil
}

func (s *store) key(ctx context.Context, container string, scheme swift.Scheme) (string, error) {
	if !scheme.AccountKey {
		return s.containerKey(ctx, container)
	}
	keys, err := s.swift.AccountKeys(ctx)
	if err == nil && keys.Best() == "" {
		err = errors.New("the account has no temp URL key any more to sign the URLs of the agent and of files with; put the old one back, or replace the node")
	}
	return keys.Best(), err
}

// containerKey never replaces a key, since every node's user data has a URL that is signed with it. A replica that
// lags shows none, so one is made only in a store without the marker, and only in the second slot: the first is where
// a store from before the marker has its key.
func (s *store) containerKey(ctx context.Context, container string) (string, error) {
	hasKey, err := s.swift.HasObject(ctx, container, keyMarker)
	if err == nil && !hasKey {
		var key string
		if key, err = s.firstKey(ctx, container); key != "" {
			return key, err
		}
	}
	if err != nil {
		return "", err
	}
	var keys swift.Keys
	patience, cancel := context.WithTimeout(ctx, replicaPatience)
	defer cancel()
	err = openstack.Wait(patience, func(ctx context.Context) (done bool, err error) {
		keys, err = s.swift.ContainerKeys(ctx, container)
		return keys.Best() != "", openstack.IgnoreNotFound(err)
	})
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("the container %[1]s was given a temp URL key, but shows none. A replica may lag, so apply again. "+
			"If the key was removed, `openstack object delete %[1]s %s` has a new one made, with which earlier nodes cannot download their agent", container, keyMarker)
	}
	return keys.Best(), err
}

// firstKey returns "" if another pipeline has given the store its key meanwhile.
func (s *store) firstKey(ctx context.Context, container string) (string, error) {
	unlock, err := s.swift.Lock(ctx, container, keyMarker)
	if err != nil {
		return "", err
	}
	defer unlock()
	if hasKey, err := s.swift.HasObject(ctx, container, keyMarker); hasKey || err != nil {
		return "", err
	}
	keys, err := s.swift.ContainerKeys(ctx, container)
	if openstack.IgnoreNotFound(err) != nil {
		return "", err
	}
	key := keys.Best()
	if key == "" {
		key = swift.NewKey()
		if err := s.swift.SetSecondKey(ctx, container, key); err != nil {
			return "", err
		}
	}
	return key, s.swift.PutObject(ctx, container, keyMarker, []byte("{}"), 0)
}
