package node

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
)

// KeyError is a node whose signed URLs the store does not take. Its text says what to do.
type KeyError struct{ text string }

func (e *KeyError) Error() string { return e.text }

const replaceAdvice = "replace the node with `terraform apply -replace`, which gives it new user data and so rebuilds its machine"

func (n *Node) keyLost() error {
	if n.Signing.AccountKey {
		return &KeyError{fmt.Sprintf("the machine of node %q cannot read its runs, as the account's temp URL key that its URLs were signed with was rotated or removed. "+
			"Put the old key back in a free slot, as with `openstack object store account set --property Temp-URL-Key-2=KEY`, or %s", n.Name, replaceAdvice)}
	}
	return &KeyError{fmt.Sprintf("the machine of node %q cannot read its runs, as the temp URL key of container %s was changed or removed. Put the old key back, or %s",
		n.Name, n.Container(), replaceAdvice)}
}

func keyDigest(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

// scheme knows the one way in which nodes of format 1 were signed.
func (n *Node) scheme() swift.Scheme { return cmp.Or(n.Signing, swift.Scheme{Digest: swift.SHA256}) }

// keyAmong returns the node's key from either slot, since a rotation may move it, or "".
func (n *Node) keyAmong(keys swift.Keys) string {
	for _, key := range keys {
		if keyDigest(key) == n.KeySHA256 {
			return key
		}
	}
	return ""
}

// signer returns the signer that made the machine's own URLs, or a *KeyError. keys are those of its container.
func (n *Nodes) signer(ctx context.Context, node *Node, keys swift.Keys) (swift.Signer, error) {
	var err error
	if node.Signing.AccountKey {
		keys, _ = n.accountKeys.Peek("")
		if node.keyAmong(keys) == "" {
			n.accountKeys.Forget("")
			keys, err = n.accountKeys.Get(ctx, "", func() (swift.Keys, error) { return n.swift.AccountKeys(ctx) })
		}
	}
	if err == nil {
		err = n.checkKeys(ctx, node, keys)
	}
	if err != nil {
		return swift.Signer{}, err
	}
	if node.keyAmong(keys) == "" {
		return swift.Signer{}, fmt.Errorf("node %q cannot be given a run, as the object store hides its temp URL key from this user, who needs a role that owns the project's containers", node.Name)
	}
	return n.swift.Signer(ctx, node.Container(), node.scheme(), node.keyAmong(keys))
}

// CheckKey returns a *KeyError if the machine's URLs do not work, and ErrGone for a node whose delete was cut short.
func (n *Nodes) CheckKey(ctx context.Context, node *Node) error {
	keys, err := n.swift.ContainerKeys(ctx, node.Container())
	if err != nil {
		return err
	}
	if keys == (swift.Keys{}) {
		if entry, err := n.store.entryOf(ctx, node.Name, node.ID); err != nil || entry != nil && entry.Leaving {
			return cmp.Or(err, channel.ErrGone)
		}
	}
	if node.Signing.AccountKey {
		if keys, err = n.accountKeys.Get(ctx, "", func() (swift.Keys, error) { return n.swift.AccountKeys(ctx) }); err != nil {
			return err
		}
	}
	return n.checkKeys(ctx, node, keys)
}

func (n *Nodes) checkKeys(ctx context.Context, node *Node, keys swift.Keys) error {
	refusal := node.keyLost()
	switch {
	case keys == swift.Keys{}: // they may only be hidden from this user
	case node.keyAmong(keys) == "":
		return refusal
	case node.Signing != swift.Scheme{}:
		return nil
	default: // nobody has tried the URLs of a node of format 1, unless its machine has
		if status, err := n.RecentStatus(ctx, node.ID); status != nil || err != nil {
			return err
		}
		refusal = &KeyError{fmt.Sprintf("the object store refuses the URLs of node %q, which an earlier provider signed with a container key. RadosGW takes only account keys. To mend that, %s",
			node.Name, replaceAdvice)}
	}
	if accepted, err := n.swift.Accepts(ctx, node.StatusURL); accepted || err != nil {
		return err
	}
	return refusal
}
