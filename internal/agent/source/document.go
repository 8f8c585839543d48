//go:build linux

package source

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// Document is a wire.Document or a Heat server's metadata.
type Document struct {
	Runs     []Run
	Settings *wire.Settings
	// Transport is how Heat wants the server to poll from now on, if it says. Only a Source reads it.
	Transport json.RawMessage
}

// Run is one entry of a document.
type Run struct {
	wire.Config
	// Fault says why the entry cannot be run. The fields that could be read are set, so that the failure can be reported.
	Fault string
}

// Parse reads a document. It reads each entry on its own, so that a bad one does not hold up the others.
func Parse(data []byte) (Document, error) {
	var outline struct {
		Deployments []json.RawMessage `json:"deployments"`
		Settings    *wire.Settings    `json:"heat-agent"`
		Transport   json.RawMessage   `json:"os-collect-config"`
	}
	data = UTF8Text(data)
	if len(data) == 0 { // Heat creates the Swift object before it has anything to say
		return Document{}, nil
	}
	if err := json.Unmarshal(data, &outline); err != nil {
		return Document{}, fmt.Errorf("reading the document: %w", DescribeJSON(data, err))
	}
	document := Document{Settings: outline.Settings, Transport: outline.Transport}
	for _, entry := range outline.Deployments {
		var run Run
		if err := json.Unmarshal(entry, &run.Config); err != nil {
			run.Fault = "the agent cannot read this deployment: " + DescribeJSON(entry, err).Error()
		}
		if _, err := wire.ReadExtras(run.Config); err != nil {
			run.Fault = err.Error() + "; set upgrade_agent = true on the node"
		}
		run.Group = strings.TrimSuffix(run.Group, wire.ExtrasSuffix)
		if settings := outline.Settings; settings != nil && settings.Format > wire.Format {
			run.Fault = fmt.Sprintf("the node's document has format %d, and its agent reads up to %d; upgrade the agent", settings.Format, wire.Format)
		}
		if run.ID == "" {
			run.ID = contentID(entry)
		}
		document.Runs = append(document.Runs, run)
	}
	return document, nil
}

// contentID gives an id to a deployment that has none, such as one in a local file. It ignores spacing and the order
// of keys, so that reformatting the file does not run it again.
func contentID(entry json.RawMessage) string {
	var content any
	if json.Unmarshal(entry, &content) == nil {
		entry, _ = json.Marshal(content) // it came from JSON
	}
	return fmt.Sprintf("%.16x", sha256.Sum256(entry))
}
