package node

import (
	"context"
	"fmt"
	"net/http"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/artifact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// agentURL returns where a node gets its agent: the user's mirror, or the store once the agent is in it.
func (n *Nodes) agentURL(ctx context.Context, spec Spec, signing store.Signing) (url, digest string, err error) {
	if spec.Agent == "" {
		return "", "", nil
	}
	ref, err := artifact.ParseRef(spec.Agent)
	if err != nil || spec.AgentURL != "" {
		return spec.AgentURL, ref.SHA256, err
	}
	url, err = n.agentURLs.Get(ctx, ref.SHA256+string(signing.Method), func() (string, error) { return n.serveAgent(ctx, ref, signing) })
	return url, ref.SHA256, err
}

func (n *Nodes) serveAgent(ctx context.Context, ref artifact.Ref, signing store.Signing) (string, error) {
	object := "agent-" + ref.SHA256
	// A machine may boot at any time, so where URLs expire the agent is served with no signature.
	renewals, expire := n.store.Renewals()
	if expire {
		return renewals.PublicURL(object), n.uploadAgent(ctx, renewals.Public(), object, ref)
	}
	shared, err := n.store.OpenShared(ctx)
	if err != nil {
		return "", err
	}
	if err := n.uploadAgent(ctx, shared, object, ref); err != nil {
		return "", err
	}
	signer, err := n.store.SharedSigner(ctx, signing)
	if err != nil {
		return "", err
	}
	return signer.URL(http.MethodGet, object, store.Forever), nil
}

func (n *Nodes) uploadAgent(ctx context.Context, container, object string, ref artifact.Ref) error {
	stored, err := store.Has(ctx, n.store, container, object)
	if stored || err != nil {
		return err
	}
	agent, err := artifact.Load(ref.Arch)
	if err != nil {
		return err
	}
	if agent.Ref != ref {
		return fmt.Errorf("the agent %s is neither in this provider nor in the project's store; use the artifact of data heat_agent, or set agent_url", ref)
	}
	if err := n.store.Put(ctx, container, object, agent.Binary); err != nil {
		return fmt.Errorf("storing the agent: %w", err)
	}
	return nil
}
