package node

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// callParameter makes a status URL that is new to an agent and the same to the store.
const callParameter = "&call="

// readDocument takes a missing or damaged document for an empty one, so that it is written anew.
func readDocument(ctx context.Context, objects store.Objects, container string) (wire.Document, store.Object, error) {
	object, err := objects.Get(ctx, container, documentObject, wire.MaxDocumentBytes)
	if err != nil && !store.IsNotFound(err) && !errors.Is(err, store.ErrTooLarge) {
		return wire.Document{}, object, err
	}
	var document wire.Document
	if json.Unmarshal(object.Body, &document) != nil {
		return wire.Document{}, object, nil
	}
	return document, object, nil
}

func (n *Node) pollInterval() time.Duration {
	interval, _ := time.ParseDuration(n.PollInterval)
	return cmp.Or(interval, wire.DefaultPollInterval)
}

// settings returns what the node's record says, with all that only a document says taken from the stored settings, if any.
func (n *Node) settings(stored *wire.Settings) *wire.Settings {
	settings := &wire.Settings{
		Format: wire.Format, NodeID: n.ID, StatusURL: n.StatusURL, Upgrade: n.Upgrade, PollIntervalMillis: n.pollInterval().Milliseconds(),
	}
	if stored == nil {
		return settings
	}
	settings.Deployments, settings.Soon = stored.Deployments, stored.Soon
	if strings.HasPrefix(stored.StatusURL, n.StatusURL+callParameter) {
		settings.StatusURL = stored.StatusURL
	}
	return settings
}

// agreesWith reports whether stored settings are those of the node's record.
func (n *Node) agreesWith(stored *wire.Settings) bool {
	return reflect.DeepEqual(n.settings(stored), stored)
}

// sortRuns puts deployments' runs in Heat's order, which is by name and then by age, and one-off runs after them.
func sortRuns(runs []wire.Config) {
	slices.SortStableFunc(runs, func(a, b wire.Config) int {
		switch {
		case a.Delivery.OneOff && b.Delivery.OneOff:
			return cmp.Compare(a.ID, b.ID)
		case a.Delivery.OneOff:
			return 1
		case b.Delivery.OneOff:
			return -1
		}
		return cmp.Compare(a.Name, b.Name)
	})
}

func removeRun(document *wire.Document, runID string) {
	document.Deployments = slices.DeleteFunc(document.Deployments, func(run wire.Config) bool { return run.ID == runID })
}
