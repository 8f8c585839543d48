package artifact

import (
	_ "embed"
	"fmt"
	"strings"
)

var (
	//go:embed boot/install.sh
	installScript string
	//go:embed boot/start.sh
	startScript string
	//go:embed boot/heat-agent.service
	systemdUnit string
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
}

// urlEscapes covers what would end a quoted value in the configuration that curl reads.
var urlEscapes = strings.NewReplacer(`"`, "%22", `\`, "%5C", "\n", "%0A", "\r", "%0D", " ", "%20")

// Script returns a cloud-init part that installs and starts the agent. It is a plain shell script, so that it
// merges with nothing and overrides nothing in the parts around it.
func (b Boot) Script() string {
	settings := fmt.Sprintf("agent_url=%s\nagent_sha256=%s\nstatus_url=%s\nca_pem=%s",
		shellQuote(urlEscapes.Replace(b.AgentURL)), shellQuote(b.SHA256), shellQuote(urlEscapes.Replace(b.StatusURL)), shellQuote(b.CAPEM))
	return strings.NewReplacer(
		"'@CONFIG@'", shellQuote(b.Config),
		"'@SETTINGS@'", shellQuote(settings),
		"@START@\n", startScript,
		"@UNIT@\n", systemdUnit,
	).Replace(installScript)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
