package wire

import "time"

// MaxStatusBytes limits a Status or a Progress.
const MaxStatusBytes = 64 << 10

// Status is what a node says about itself: before its first run, when any of it changes, and every StatusInterval.
type Status struct {
	Format       int    `json:"format"`
	AgentVersion string `json:"agent_version,omitempty"`
	AgentSHA256  string `json:"agent_sha256,omitempty"`
	Hostname     string `json:"hostname,omitempty"`
	// InstanceID is cloud-init's, or empty on a machine without one.
	InstanceID string `json:"instance_id,omitempty"`
	// InstallID changes when the machine's disk is made anew, and only then. Empty means unknown.
	InstallID string `json:"install_id,omitempty"`
	// PublicKey is the key to Seal secrets to.
	PublicKey string `json:"public_key,omitempty"`
	// Running names the config that the agent is busy with.
	Running string `json:"running,omitempty"`
	// Skipped lists the ids of pending runs that are meant for another instance id.
	Skipped []string `json:"skipped,omitempty"`
	// BootError comes from the boot script, when it cannot install or start the agent.
	BootError string `json:"boot_error,omitempty"`
	// BootErrorFatal means that waiting cannot mend the BootError. The script then repeats its report every few seconds.
	BootErrorFatal bool `json:"boot_error_fatal,omitempty"`
	// UpgradeError says why the agent with the digest FailedUpgrade did not replace this one.
	UpgradeError  string `json:"upgrade_error,omitempty"`
	FailedUpgrade string `json:"failed_upgrade,omitempty"`
	// CloudInit is nil from the boot script, and from agents up to 0.2.0. That says nothing about the machine.
	CloudInit *CloudInit `json:"cloud_init,omitempty"`
	// ShutdownDue is set while the boot that has just ended is to be followed by a reboot or a power-off.
	ShutdownDue bool `json:"shutdown_due,omitempty"`
	// SSHHostKeys are public, each a type and its base64.
	SSHHostKeys []string `json:"ssh_host_keys,omitempty"`
	// Features is empty from agents up to 0.2.0.
	Features []Feature `json:"features,omitempty"`
	// Drift has an entry, by Delivery.DeploymentID, for each deployment whose files or check show a change.
	Drift map[string]Drift `json:"drift,omitempty"`
}

// Drift is how a machine differs from what a run left.
type Drift struct {
	// RunID names that run, so that a status from before the next one is not believed.
	RunID string `json:"run_id"`
	// Text has a line for each difference, or for as many as the Status has room for.
	Text string `json:"text"`
	// NoRepair is set if something changed during another deployment's run, which a repair might undo.
	NoRepair bool `json:"no_repair,omitempty"`
}

// CloudInit is how cloud-init has fared on a machine.
type CloudInit struct {
	Status CloudInitStatus `json:"status"`
	// Errors has a line for each error or, if it is only degraded, each warning.
	Errors []string `json:"errors,omitempty"`
	// Output is the end of what was printed up to each module's failure.
	Output string `json:"output,omitempty"`
}

// CloudInitStatus is in the words of `cloud-init status`.
type CloudInitStatus string

// CloudInitAbsent is a machine on which cloud-init is not installed, or is disabled.
const (
	CloudInitAbsent   CloudInitStatus = "absent"
	CloudInitRunning  CloudInitStatus = "running"
	CloudInitDone     CloudInitStatus = "done"
	CloudInitDegraded CloudInitStatus = "degraded"
	CloudInitError    CloudInitStatus = "error"
)

// StatusInterval is the longest that a healthy agent goes without sending its Status.
const StatusInterval = 5 * time.Minute
