package artifact

import (
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
)

var (
	//go:embed boot/install.sh
	installScript string
	//go:embed boot/start.sh
	startScript string
	//go:embed boot/heat-agent.service
	systemdUnit string
	//go:embed boot/request.py
	requestScript string
	//go:embed boot/handler.py
	partHandler string
)

// Boot says how a machine gets its agent.
type Boot struct {
	// AgentURL is where to fetch the binary with the digest SHA256. Empty means that the image has an agent.
	AgentURL, SHA256 string
	// Config is the agent's configuration file. Empty means that it comes from Heat's boot metadata.
	Config string
	// StatusURL, if set, is told why the agent could not be installed.
	StatusURL string
	// CAPEM holds the cloud's certificate authorities, if the image may not know them.
	CAPEM string
	// Environment serves the download and the agent. It must have passed CheckEnvironment.
	Environment map[string]string
}

// urlEscapes covers what would end a quoted value in the configuration that curl reads.
var urlEscapes = strings.NewReplacer(`"`, "%22", `\`, "%5C", "\n", "%0A", "\r", "%0D", " ", "%20")

// Script returns a shell script that installs and starts the agent.
func (b Boot) Script() string {
	settings := fmt.Sprintf("agent_url=%s\nagent_sha256=%s\nstatus_url=%s\nca_pem=%s",
		shellQuote(urlEscapes.Replace(b.AgentURL)), shellQuote(b.SHA256), shellQuote(urlEscapes.Replace(b.StatusURL)), shellQuote(b.CAPEM))
	var environment strings.Builder
	for _, name := range slices.Sorted(maps.Keys(b.Environment)) {
		fmt.Fprintf(&environment, "export %s=%s\n", name, shellQuote(b.Environment[name]))
	}
	return strings.NewReplacer(
		"'@CONFIG@'", shellQuote(b.Config),
		"'@SETTINGS@'", shellQuote(settings),
		"'@ENVIRONMENT@'", shellQuote(environment.String()),
		"@START@\n", startScript,
		"@REQUEST@\n", requestScript,
		"@UNIT@\n", systemdUnit,
	).Replace(installScript)
}

// UserData returns Script as a cloud-init part handler that sh can still run. Python takes the script for a string;
// sh sees an assignment, and exits before the Python.
func (b Boot) UserData() string {
	return "#part-handler\n# Both Python for cloud-init and a script for sh.\n" + `script=r""""` + "\n" + b.Script() + "exit\n" + `"""` + "\n" + partHandler
}

// quoteEscapes also parts double quotes, three of which would end the Python string in UserData.
var quoteEscapes = strings.NewReplacer("'", `'\''`, `""`, `"''"''`)

func shellQuote(text string) string { return "'" + quoteEscapes.Replace(text) + "'" }
