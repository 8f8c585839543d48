package wire

import "time"

// MaxReadBytes limits the file of a FileRead, so that it fits a Result once it is sealed and in base64.
const MaxReadBytes = 512 << 10

// Delivery is what a node is told about one run beside its config. It is never stored in Heat.
type Delivery struct {
	// DeploymentID stays the same from run to run of one deployment. Installed files and checks are kept under it.
	DeploymentID string `json:"deployment_id,omitempty"`
	// Leftovers are the ids of deployments from a first rollout that failed, which no state holds. The run may take their files.
	Leftovers []string `json:"leftovers,omitempty"`
	// SecretsVersion is the deployment's secret_inputs_wo_version. The agent warns of a secret that changes while this does not.
	SecretsVersion string `json:"secrets_version,omitempty"`
	// FilesURL answers a GET with Downloads, if the config has files.
	FilesURL string `json:"files_url,omitempty"`
	// OneOff is a run with no deployment. It must not start after StartBy, as nobody may be waiting any more.
	OneOff  bool      `json:"one_off,omitempty"`
	StartBy time.Time `json:"start_by,omitzero"`
	// WantedURL answers a GET with 404 once a one-off is withdrawn: it must then not start, go on or report.
	// Until then its Last-Modified is when the run's InputTimeout began, by the store's clock, which is trusted over StartBy.
	WantedURL string `json:"wanted_url,omitempty"`
	// Read makes a one-off run that starts no hook and does not wait its turn.
	Read *FileRead `json:"read,omitempty"`
}

// FileRead asks for a file's content, sealed to PublicKey.
type FileRead struct {
	Path      string `json:"path"`
	PublicKey string `json:"public_key"`
	// InParts makes it a fetch, whose WindowURL answers a GET with a Window.
	InParts   bool   `json:"in_parts,omitempty"`
	WindowURL string `json:"window_url,omitempty"`
}

// IsFetch reports whether the run asks for a file in parts.
func (d Delivery) IsFetch() bool { return d.Read != nil && d.Read.InParts }
