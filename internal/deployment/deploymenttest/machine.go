package deploymenttest

import (
	"bytes"
	"context"
	"crypto/ecdh"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Machine keeps to the agent's side of the protocol: it takes each run of its document once, unless that is cancelled.
type Machine struct {
	Node *node.Node
	// Down keeps it from polling.
	Down atomic.Bool
	// Notice, if set, is in each of its results.
	Notice atomic.Pointer[string]

	client  *http.Client
	key     *ecdh.PrivateKey
	execute func(Run) (exitCode int)
	content atomic.Pointer[func(path string) []byte]
}

// ServeFiles has the machine answer each read of a file with what content returns. Until then a read is a run like any other.
func (m *Machine) ServeFiles(content func(path string) []byte) { m.content.Store(&content) }

// Run is what a machine has been given.
type Run struct {
	wire.Config
	Secrets map[string]json.RawMessage
	// File is the content of its first file. It is empty if that could not be fetched.
	File string
}

// StartMachine makes a node, whose machine calls execute for each run until the test ends.
func (p *Project) StartMachine(t *testing.T, name string, execute func(Run) (exitCode int)) *Machine {
	made, err := p.NewProcess(Never).Nodes.Create(t.Context(), node.Spec{Name: name})
	if err != nil {
		t.Fatal(err)
	}
	key, err := ecdh.X25519().GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	m := &Machine{Node: made, client: p.Store.Client(), key: key, execute: execute}
	m.report(wire.Features)
	go m.poll(t.Context())
	return m
}

// ReportWithout makes the machine's status that of an agent which lacks a feature.
func (m *Machine) ReportWithout(lacking wire.Feature) {
	m.report(slices.DeleteFunc(slices.Clone(wire.Features), func(feature wire.Feature) bool { return feature == lacking }))
}

func (m *Machine) report(features []wire.Feature) {
	status := wire.Status{Format: wire.Format, AgentVersion: "test", InstallID: installID, Features: features, PublicKey: wire.EncodePublicKey(m.key.PublicKey())}
	m.request(http.MethodPut, m.Node.StatusURL, wire.Encode(status))
}

const installID = "disk"

func (m *Machine) poll(ctx context.Context) {
	var config wire.AgentConfig
	_ = json.Unmarshal([]byte(m.Node.AgentConfig), &config)
	seen := map[string]bool{}
	for openstack.Sleep(ctx, 500*time.Millisecond) == nil {
		if m.Down.Load() {
			continue
		}
		body, _ := m.request(http.MethodGet, config.Collect.Request.MetadataURL, nil)
		var document wire.Document
		_ = json.Unmarshal(body, &document)
		for _, run := range document.Deployments {
			if !seen[run.ID] && m.isWanted(run) {
				seen[run.ID] = true
				m.take(run)
			}
		}
	}
}

func (m *Machine) isWanted(run wire.Config) bool {
	_, cancelled := m.request(http.MethodGet, run.InputText(wire.InputCancelURL), nil)
	if cancelled || run.Delivery.WantedURL == "" {
		return !cancelled
	}
	_, wanted := m.request(http.MethodGet, run.Delivery.WantedURL, nil)
	return wanted
}

func (m *Machine) take(run wire.Config) {
	m.request(http.MethodPut, run.InputText(wire.InputProgressURL), wire.Encode(wire.Progress{StartedAt: time.Now()}))
	result, err := m.answer(run)
	if err != nil {
		result.ExitCode, result.Reason = 1, err.Error()
	}
	result.InstallID = installID
	notice := m.Notice.Load()
	if notice != nil {
		result.Notices = []string{*notice}
	}
	m.request(http.MethodPut, run.InputText(wire.InputSignalID), wire.Encode(result))
}

func (m *Machine) answer(run wire.Config) (wire.Result, error) {
	read, content := run.Delivery.Read, m.content.Load()
	if read != nil && content != nil && !read.InParts { // a fetch is left to execute
		sealed, err := read.Seal((*content)(read.Path))
		return wire.Result{Outputs: map[string]json.RawMessage{wire.OutputSealedFile: wire.Quote(sealed)}}, err
	}
	secrets, err := wire.Open(m.key, run)
	if err != nil {
		return wire.Result{}, err
	}
	return wire.Result{ExitCode: m.execute(Run{Config: run, Secrets: secrets, File: m.fetchFile(run)})}, nil
}

func (m *Machine) fetchFile(run wire.Config) string {
	if run.Delivery.FilesURL == "" {
		return ""
	}
	var urls wire.Downloads
	var manifest wire.Manifest
	body, _ := m.request(http.MethodGet, run.Delivery.FilesURL, nil)
	_ = json.Unmarshal(body, &urls)
	body, _ = m.request(http.MethodGet, urls[run.Extras().Files], nil)
	if json.Unmarshal(body, &manifest) != nil {
		return ""
	}
	body, _ = m.request(http.MethodGet, urls[manifest.Entries[0].SHA256], nil)
	return string(body)
}

// request returns no reply unless it is a success.
func (m *Machine) request(method, url string, body []byte) (reply []byte, ok bool) {
	request, err := http.NewRequest(method, url, bytes.NewReader(body))
	if err != nil {
		return nil, false
	}
	response, err := m.client.Do(request)
	if err != nil {
		return nil, false
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, false
	}
	reply, err = io.ReadAll(response.Body)
	return reply, err == nil
}
