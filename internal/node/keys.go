package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// KeyError is a node whose signed URLs the store does not take. Its text says what to do.
type KeyError struct {
	name  string
	fault *store.KeyError
}

func (e *KeyError) Error() string {
	const replace = "replace the node with `terraform apply -replace`, which gives it new user data and so rebuilds its machine"
	advice := "To mend that, " + replace
	if e.fault.Remedy != "" {
		advice = e.fault.Remedy + ", or " + replace
	}
	return fmt.Sprintf("the machine of node %q cannot read its runs, as %s. %s", e.name, e.fault.Cause, advice)
}

// signingOf leads a process that does not know the machines' address for the store to the one that the node has.
func (n *Nodes) signingOf(node *Node) store.Signing {
	signing := node.Signing
	if n.keepAddresses {
		signing.Sample = node.StatusURL
	}
	return signing
}

// signer returns the signer that made the machine's own URLs, or a *KeyError.
func (n *Nodes) signer(ctx context.Context, node *Node) (store.Signer, error) {
	signer, err := n.store.Signer(ctx, node.Container(), n.signingOf(node))
	if fault, refused := errors.AsType[*store.KeyError](err); refused {
		return nil, &KeyError{node.Name, fault}
	}
	if !errors.Is(err, store.ErrKeyHidden) {
		return signer, err
	}
	if err := n.CheckKey(ctx, node); err != nil {
		return nil, err
	}
	return nil, fmt.Errorf("node %q cannot be given a run, as the object store hides its temp URL key from this user, who needs a role that owns the project's containers", node.Name)
}

// CheckKey returns a *KeyError if the machine's URLs do not work, and ErrGone for a node whose delete was cut short.
func (n *Nodes) CheckKey(ctx context.Context, node *Node) error {
	check, err := n.store.CheckURLs(ctx, node.Container(), node.Signing, node.StatusURL)
	if err != nil {
		return err
	}
	if check.MayBeRevoked {
		leaving, err := n.isLeaving(ctx, node.Name, node.ID)
		if err != nil {
			return err
		}
		if leaving {
			return channel.ErrGone
		}
	}
	if check.Fault != nil {
		return &KeyError{node.Name, check.Fault}
	}
	return nil
}
