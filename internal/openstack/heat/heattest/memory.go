// Package heattest has heat.Software in memory, and the contract that it shares with the real client.
package heattest

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Memory is one project's configs and deployments, oldest first. The zero value is an empty project.
type Memory struct {
	mutex       sync.Mutex
	configs     []wire.Config
	deployments []heat.Deployment
}

var _ heat.Software = (*Memory)(nil)

func refusal(status int, kind, message string) error {
	return &openstack.APIError{Service: "Heat", Status: status, Type: kind, Message: message}
}

func notFound(id string) error { return refusal(http.StatusNotFound, "NotFound", id+" not found") }

// copyOf shares nothing with the value, as nothing that has crossed a network does.
func copyOf[T any](value T) (copied T) {
	if err := json.Unmarshal(wire.Encode(value), &copied); err != nil {
		panic(err)
	}
	return copied
}

func (m *Memory) isUsed(configID string) bool {
	return slices.ContainsFunc(m.deployments, func(row heat.Deployment) bool { return row.ConfigID == configID })
}

func (m *Memory) CreateConfig(_ context.Context, config wire.Config) (string, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	config.ID = uuid.NewString()
	config.Group = cmp.Or(config.Group, wire.GroupNone)
	m.configs = append(m.configs, copyOf(config))
	return config.ID, nil
}

func (m *Memory) GetConfig(_ context.Context, id string) (wire.Config, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	i := slices.IndexFunc(m.configs, func(config wire.Config) bool { return config.ID == id })
	if i < 0 {
		return wire.Config{}, notFound(id)
	}
	return copyOf(m.configs[i]), nil
}

func (m *Memory) UnusedConfigs(context.Context) (unused []heat.ConfigSummary, _ error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, config := range slices.Backward(m.configs) {
		if !m.isUsed(config.ID) {
			unused = append(unused, heat.ConfigSummary{ID: config.ID, Name: config.Name})
		}
	}
	return unused, nil
}

func (m *Memory) DeleteConfig(_ context.Context, id string) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.isUsed(id) {
		return refusal(http.StatusBadRequest, "InvalidRestrictedAction", id+" is in use")
	}
	m.configs = slices.DeleteFunc(m.configs, func(config wire.Config) bool { return config.ID == id })
	return nil
}

func (m *Memory) DeleteDerivedConfig(_ context.Context, id, serverID string) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.configs = slices.DeleteFunc(m.configs, func(config wire.Config) bool {
		return config.ID == id && config.InputText(wire.InputServerID) == serverID && !m.isUsed(id)
	})
	return nil
}

func (m *Memory) CreateDeployment(_ context.Context, row heat.Deployment) (heat.Deployment, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	row.ID = uuid.NewString()
	m.deployments = append(m.deployments, copyOf(row))
	return copyOf(row), nil
}

func (m *Memory) ListDeployments(ctx context.Context, serverID string) ([]heat.Deployment, error) {
	return m.ScanDeployments(ctx, serverID, func(row heat.Deployment) (heat.Deployment, bool) { return row, true })
}

func (m *Memory) ScanDeployments(_ context.Context, serverID string, pick heat.Picker) (rows []heat.Deployment, _ error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, row := range m.deployments {
		if serverID != "" && row.ServerID != serverID {
			continue
		}
		kept, wanted := pick(copyOf(row))
		if wanted {
			rows = append(rows, kept)
		}
	}
	return rows, nil
}

func (m *Memory) IsSmallerThan(_ context.Context, count int) (bool, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return len(m.configs) < count, nil
}

func (m *Memory) UpdateDeployment(_ context.Context, id string, change heat.Deployment) (heat.Deployment, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	i := slices.IndexFunc(m.deployments, func(row heat.Deployment) bool { return row.ID == id })
	if i < 0 {
		return heat.Deployment{}, notFound(id)
	}
	change = copyOf(change)
	row := &m.deployments[i]
	row.ConfigID = cmp.Or(change.ConfigID, row.ConfigID)
	row.Action = cmp.Or(change.Action, row.Action)
	row.Status = cmp.Or(change.Status, row.Status)
	row.StatusReason = cmp.Or(change.StatusReason, row.StatusReason)
	if change.InputValues != nil {
		row.InputValues = change.InputValues
	}
	if change.OutputValues != nil {
		row.OutputValues = change.OutputValues
	}
	return copyOf(*row), nil
}

// PickUpSignal finds no signal, as only another tool's runs send one to Heat.
func (m *Memory) PickUpSignal(ctx context.Context, id string) (heat.Deployment, error) {
	return m.UpdateDeployment(ctx, id, heat.Deployment{})
}

func (m *Memory) DeleteDeployment(_ context.Context, id string) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.deployments = slices.DeleteFunc(m.deployments, func(row heat.Deployment) bool { return row.ID == id })
	return nil
}
