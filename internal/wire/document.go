package wire

import "time"

// Format is the version of Settings, Bootstrap and Status. It rises only when an older reader would misread them.
const Format = 1

// MaxDocumentBytes limits a node's document, which holds all of its pending runs.
const MaxDocumentBytes = 32 << 20

// DefaultPollInterval is how often an idle agent polls unless it is told otherwise.
const DefaultPollInterval = 3 * time.Second

// SoonTime is how long an announcement of a run holds, so that a killed apply leaves no node polling quickly.
const SoonTime = 30 * time.Second

// Document is what a node polls. Deployments is in the format of Heat's server metadata, so stock agents can read it.
type Document struct {
	Deployments []Config  `json:"deployments"`
	Settings    *Settings `json:"heat-agent,omitempty"`
}

// Settings are the parts of a node's configuration that can change after boot.
type Settings struct {
	Format             int    `json:"format"`
	NodeID             string `json:"node_id"`
	PollIntervalMillis int64  `json:"poll_interval_ms"`
	// StatusURL takes a PUT of a Status.
	StatusURL string `json:"status_url"`
	// Upgrade is the agent that the node should run. Nil leaves the node with the one it has.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	// Deployments has the id of each that the node has, so that the agent stops watching over the others.
	// Nil says nothing about them. It may lag, so the agent removes nothing for it.
	Deployments []string `json:"deployments,omitzero"`
	// Soon gets a new value when a run is coming. The agent then polls quickly for SoonTime.
	Soon string `json:"soon,omitempty"`
}

// Upgrade says where to get an agent binary.
type Upgrade struct {
	URL    string `json:"url"`
	SHA256 string `json:"sha256"`
}

// AgentConfig is the file that a node's agent starts from: the subset of Heat's boot metadata that the provider writes.
type AgentConfig struct {
	Collect   CollectConfig `json:"os-collect-config"`
	Bootstrap *Bootstrap    `json:"heat-agent,omitempty"`
}

// CollectConfig selects os-collect-config's request collector.
type CollectConfig struct {
	Collectors []string         `json:"collectors"`
	Request    RequestCollector `json:"request"`
}

// RequestCollector polls one URL for a Document.
type RequestCollector struct {
	MetadataURL string `json:"metadata_url"`
}

// Bootstrap is what the agent needs before it can read its document.
type Bootstrap struct {
	Format int `json:"format"`
	// CAPEM holds certificate authorities to trust beside the system's.
	CAPEM string `json:"ca_pem,omitempty"`
	// Environment holds variables for the agent, such as a proxy. One that it is started with wins.
	Environment map[string]string `json:"environment,omitempty"`
	// Ticket is set where the store signs no URL for ever. The format is then BootstrapWithTicket.
	Ticket *TicketRef `json:"ticket,omitempty"`
}
