package node

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"strings"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/artifact"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/channel"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Create makes a node, or takes over one with the same name and owner. It returns a node that it has made even beside
// an error. One that it failed to take over is not returned: that would be tainted, and destroyed under its machine.
func (n *Nodes) Create(ctx context.Context, spec Spec) (*Node, error) {
	unlock, err := n.naming.Lock(ctx, spec.Name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if err := n.CheckTransport(ctx); err != nil {
		return nil, err
	}
	ctx, cancel := openstack.Overtime(ctx)
	defer cancel()
	claim := n.claims.New()
	var node *Node
	err = n.store.SetUp(ctx, func() (err error) {
		node, err = n.findOrMake(ctx, spec, claim)
		return err
	})
	if err != nil {
		return nil, err
	}
	made := node.Claim == claim
	if !made && !n.claims.MayTakeOver(n.owner, node.Owner, node.Claim) {
		return nil, &openstack.ExistsError{Kind: "node", Name: node.Name, ID: node.ID, Owner: node.Owner}
	}
	const useless = "so its user data is of no use here; with create_before_destroy, give the node a name_prefix instead of a name"
	if ChangesArch(node.Agent, spec.Agent) {
		return nil, fmt.Errorf("node %q exists for another architecture, %s", node.Name, useless)
	}
	if !maps.Equal(node.Environment, spec.Environment) {
		return nil, fmt.Errorf("node %q exists with another environment, %s", node.Name, useless)
	}
	node.Claim = claim
	err = n.setName(ctx, spec.Name, nameEntry{ID: node.ID, Made: true})
	if err == nil {
		err = n.save(ctx, node, spec)
	}
	if err != nil && !made {
		return nil, err
	}
	return node, err
}

// findOrMake returns the node that has the name, which is a new one if it bears the claim.
func (n *Nodes) findOrMake(ctx context.Context, spec Spec, claim string) (*Node, error) {
	id, node, err := n.reserveName(ctx, spec.Name, nameEntry{ID: uuid.NewString()})
	if err != nil || node != nil {
		return node, err
	}
	node = &Node{Format: recordFormat, ID: id, Spec: spec, Owner: n.owner, Claim: claim}
	if err := n.render(ctx, node); err != nil {
		// After a passing fault the next create finishes this one. Another pipeline may have done so already.
		_, getErr := n.Get(ctx, id)
		if !openstack.IsTransient(err) && errors.Is(getErr, channel.ErrGone) {
			err = errors.Join(err, n.remove(ctx, id, spec.Name))
		}
		return nil, err
	}
	// The record comes last, so that a node which exists is complete.
	if err := n.writeDocument(ctx, node); err != nil {
		return nil, err
	}
	return createJSON(ctx, n.store, container(id), recordObject, node)
}

// ChangesArch reports whether two agents are for different architectures.
func ChangesArch(oldAgent, newAgent string) bool {
	old, oldErr := artifact.ParseRef(oldAgent)
	updated, newErr := artifact.ParseRef(newAgent)
	return oldErr == nil && newErr == nil && old.Arch != updated.Arch
}

// render makes the node's container, and signs its URLs.
func (n *Nodes) render(ctx context.Context, node *Node) error {
	signer, signing, err := n.store.MakeContainer(ctx, container(node.ID))
	if err != nil {
		return err
	}
	node.Signing = signing
	agentURL, digest, err := n.agentURL(ctx, node.Spec, signing)
	if err != nil {
		return err
	}
	node.StatusURL = signer.URL(http.MethodPut, statusObject, store.Forever)
	environment := artifact.SpellProxies(node.Environment)
	authorities, warning, err := n.authorities(ctx, node.StatusURL, agentURL, environment["https_proxy"], environment["http_proxy"])
	if err != nil {
		return err
	}
	documentURL := signer.URL(http.MethodGet, documentObject, store.Forever)
	bootstrap := &wire.Bootstrap{Format: wire.Format, CAPEM: authorities, Environment: environment}
	node.Ticket = n.newTicketRef()
	if node.Ticket != nil {
		bootstrap.Format, bootstrap.Ticket = wire.BootstrapWithTicket, node.Ticket
		// With this signature, an agent that knows no tickets would work for some days and then fall silent.
		documentURL, _, _ = strings.Cut(documentURL, "?")
	}
	config, err := wire.Marshal(wire.AgentConfig{
		Collect: wire.CollectConfig{
			Collectors: []string{"request"},
			Request:    wire.RequestCollector{MetadataURL: documentURL},
		},
		Bootstrap: bootstrap,
	})
	node.AgentConfig, node.AuthorityWarning = string(config), warning
	node.UserData = artifact.Boot{
		AgentURL: agentURL, SHA256: digest, Config: node.AgentConfig, StatusURL: node.StatusURL, CAPEM: authorities, Environment: environment,
	}.UserData()
	return err
}

// Update changes a node's name and settings. Its user data stays. It refuses a node that bears another claim.
func (n *Nodes) Update(ctx context.Context, id, claim string, spec Spec) (*Node, error) {
	unlock, err := n.naming.Lock(ctx, spec.Name)
	if err != nil {
		return nil, err
	}
	defer unlock()
	node, err := n.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if node.Claim != claim {
		return nil, openstack.ErrClaimed
	}
	oldName := node.Name
	if oldName == spec.Name {
		return node, n.save(ctx, node, spec)
	}
	_, holder, err := n.reserveName(ctx, spec.Name, nameEntry{ID: id, Made: true})
	if err != nil {
		return nil, err
	}
	if holder != nil {
		return nil, &openstack.ExistsError{Kind: "node", Name: holder.Name, ID: holder.ID, Owner: holder.Owner}
	}
	if err := n.save(ctx, node, spec); err != nil {
		return nil, err
	}
	return node, n.releaseName(ctx, oldName, id)
}

// save orders its writes so that a refresh shows something left to do, wherever it is cut short: the record follows
// the settings that it describes.
func (n *Nodes) save(ctx context.Context, node *Node, spec Spec) error {
	changed := !reflect.DeepEqual(node.Spec, spec)
	node.Spec, node.Upgrade = spec, nil
	if spec.UpgradeAgent && spec.Agent != "" {
		url, digest, err := n.agentURL(ctx, spec, node.Signing)
		if err != nil {
			return err
		}
		node.Upgrade = &wire.Upgrade{URL: url, SHA256: digest}
	}
	if changed {
		if err := n.writeDocument(ctx, node); err != nil {
			return err
		}
	}
	if err := writeJSON(ctx, n.store, container(node.ID), recordObject, node); err != nil {
		return err
	}
	if err := n.publisher(node.ID).publish(ctx); err != nil {
		return err
	}
	return n.renew(ctx, node)
}

// Delete revokes a node and removes it with its deployments. It leaves alone a node that bears another claim.
func (n *Nodes) Delete(ctx context.Context, id, name, claim string) error {
	// A resource that has only changed its address is created beside this delete, and must not take over what is leaving.
	unlock, err := n.naming.Lock(ctx, name)
	if err != nil {
		return err
	}
	defer unlock()
	node, err := n.Get(ctx, id)
	if err != nil && !errors.Is(err, channel.ErrGone) {
		return err
	}
	if node != nil && node.Claim != claim {
		return openstack.ErrClaimed
	}
	entries, err := n.deleteDeployments(ctx, id)
	if err != nil {
		return fmt.Errorf("deleting the node's deployments: %w", err)
	}
	if err := n.deleteOrphanConfigs(ctx, id); err != nil {
		return fmt.Errorf("deleting the configs that were derived for the node: %w", err)
	}
	if err := n.setLeaving(ctx, name, id); err != nil {
		return err
	}
	return n.remove(ctx, id, name, entries...)
}

// FinishDelete is for a node that a refresh finds gone. A store deletes only empty containers, so a Delete that is cut
// short can leave one without its record. Nothing is touched unless a Delete had got that far.
func (n *Nodes) FinishDelete(ctx context.Context, id, name string) error {
	leaving, err := n.isLeaving(ctx, name, id)
	if !leaving {
		return err
	}
	err = n.remove(ctx, id, name)
	if errors.Is(err, store.ErrDenied) { // a plan may have read-only credentials
		return nil
	}
	return err
}

// remove takes the names of objects that the container holds beside those of every node.
func (n *Nodes) remove(ctx context.Context, id, name string, objects ...string) error {
	if err := n.removeContainer(ctx, id, objects...); err != nil {
		return err
	}
	if err := n.removeFiles(ctx, id); err != nil {
		return err
	}
	return n.releaseName(ctx, name, id)
}

func (n *Nodes) removeContainer(ctx context.Context, id string, objects ...string) error {
	name, err := n.ownContainer(ctx, id)
	if err != nil {
		return channel.IgnoreGone(err)
	}
	if err := n.removeTicket(ctx, id); err != nil {
		return err
	}
	objects = append(objects, n.publisher(id).notedObjects()...)
	return n.store.RemoveContainer(ctx, name, append(objects, documentObject, recordObject, statusObject, stampObject, serversObject)...)
}
