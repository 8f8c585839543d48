package records

import (
	"context"
	"slices"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// reservedReason marks a row that only holds a debt.
const reservedReason = "Not started, as before_each has not succeeded"

// OwedLabels returns the labels under which a group's after_each is owed, oldest first.
func (r Record) OwedLabels() []string {
	if r.OwesAfter && len(r.DrainedAs) == 0 && r.Group != nil {
		return []string{r.Group.Label}
	}
	return r.DrainedAs
}

// WithDebt returns a record that owes after_each under this label too.
func (r Record) WithDebt(label string) Record {
	r.DrainedAs = r.OwedLabels()
	if !slices.Contains(r.DrainedAs, label) {
		r.DrainedAs = append(slices.Clone(r.DrainedAs), label)
	}
	r.OwesAfter = true
	return r
}

// isReserved reports a deployment whose status is FAILED although nothing has run.
func (s Stored) isReserved() bool { return s.Record.Run == nil && s.Row.StatusReason == reservedReason }

func (h *heatRow) AddDebt(ctx context.Context, label string) error {
	return h.writeRecord(ctx, h.stored.Record.WithDebt(label), h.stored.Values(), nil)
}

func (h *heatRow) ClearDebt(ctx context.Context) error {
	record := h.stored.Record
	record.OwesAfter, record.DrainedAs = false, nil
	return h.writeRecord(ctx, record, h.stored.Values(), nil)
}

func (h *heatRow) Reserve(ctx context.Context, change Change) error {
	fields := heat.Deployment{Action: wire.ActionCreate, Status: heat.DeploymentFailed, StatusReason: reservedReason, OutputValues: noResult}
	return h.writeWithConfig(ctx, h.inactive(change.Content, change.Record.Name), change, fields)
}

func (h *heatRow) Vacate(ctx context.Context) error {
	content, err := h.content(ctx)
	if err != nil {
		return err
	}
	record := h.stored.Record
	record.InstanceID, record.Guards = "", nil // so it fits any machine and any values
	record.Before, record.KeyFingerprint = History{}, ""
	record.Run, record.RunID, record.LastRunID = nil, "", ""
	record.RolledBack, record.StillBroken = false, false
	return h.Reserve(ctx, Change{Record: record, Values: h.stored.Values(), Content: content})
}
