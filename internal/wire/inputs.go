package wire

import "slices"

// Inputs that Heat adds to a run, and that the provider adds in the same way.
const (
	InputServerID        = "deploy_server_id"
	InputAction          = "deploy_action"
	InputStackID         = "deploy_stack_id"
	InputResourceName    = "deploy_resource_name"
	InputSignalTransport = "deploy_signal_transport"
	InputSignalID        = "deploy_signal_id"
	InputSignalVerb      = "deploy_signal_verb"
)

// Inputs that only Heat adds, for the transports HEAT_SIGNAL and ZAQAR_SIGNAL.
const (
	InputAuthURL   = "deploy_auth_url"
	InputUsername  = "deploy_username"
	InputUserID    = "deploy_user_id"
	InputPassword  = "deploy_password"
	InputProjectID = "deploy_project_id"
	InputRegion    = "deploy_region_name"
	InputQueueID   = "deploy_queue_id"
)

// Inputs that only the provider adds. All are text, so that stock agents can pass them on.
const (
	// InputProgressURL takes a PUT of a Progress.
	InputProgressURL = "deploy_progress_url"
	// InputCancelURL answers a GET with 404 while the run is wanted and with 200 once it is cancelled.
	InputCancelURL = "deploy_cancel_url"
	// InputMailboxURL answers a GET with 404 once the run's mailbox is removed. It is given where that leaves the other URLs working.
	InputMailboxURL = "deploy_mailbox_url"
	// InputInstanceID is the cloud-init instance id of the only machine that may take the run.
	InputInstanceID = "deploy_instance_id"
	// InputInstallID is the InstallID of the machine that has had CREATE. Any other answers with the outcome Rebuilt.
	InputInstallID = "deploy_created_on"
	// InputTimeout is the longest the run may take, in whole seconds from its start.
	InputTimeout = "deploy_timeout"
	// InputSealed holds the secret inputs; see Seal.
	InputSealed = "deploy_sealed_inputs"
)

// InputRecord holds the provider's record of a deployment, among the deployment's input_values. It reaches no server.
const InputRecord = "deploy_terraform"

// InputAttempt is set by the agent, over any value that the run has: 1 at first, and one more after each reboot
// that the run asks for.
const InputAttempt = "deploy_attempt"

// InputOutputsPath is set by the hooks, over any value that the run has: the start of each output file's path.
const InputOutputsPath = "heat_outputs_path"

// reservedInputs are left out of stored digests, so a name added here would run deployments again.
var reservedInputs = []string{
	InputServerID, InputAction, InputStackID, InputResourceName, InputSignalTransport, InputSignalID, InputSignalVerb,
	InputAuthURL, InputUsername, InputUserID, InputPassword, InputProjectID, InputRegion, InputQueueID,
	InputProgressURL, InputCancelURL, InputInstanceID, InputInstallID, InputTimeout, InputSealed, InputRecord, InputMailboxURL,
}

// IsReservedInput reports whether Heat or the provider sets the input. Other names may start with deploy_ too.
func IsReservedInput(name string) bool { return slices.Contains(reservedInputs, name) }

// IsAgentInput reports whether the input is for the agent alone, and reaches no hook.
func IsAgentInput(name string) bool {
	return name == InputProgressURL || name == InputCancelURL || name == InputMailboxURL || name == InputSealed
}

// IsCredentialInput reports whether the input lets its holder report the run's result.
func IsCredentialInput(name string) bool { return name == InputSignalID || name == InputPassword }
