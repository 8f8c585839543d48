package acctest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// DocumentURL returns the signed URL that an agent with this agent_config would poll.
func DocumentURL(t testing.TB, agentConfig string) string {
	t.Helper()
	var config wire.AgentConfig
	Must(t, json.Unmarshal([]byte(agentConfig), &config))
	document := config.Collect.Request.MetadataURL
	for _, grant := range Grants(t, agentConfig) {
		if strings.HasPrefix(grant.URL, document+"?") {
			return grant.URL
		}
	}
	return document
}

// Grants reads a node's ticket as its machine would. A node with no ticket has none.
func Grants(t testing.TB, agentConfig string) []wire.Grant {
	t.Helper()
	var config wire.AgentConfig
	Must(t, json.Unmarshal([]byte(agentConfig), &config))
	if config.Bootstrap == nil || config.Bootstrap.Ticket == nil {
		return nil
	}
	reply, err := http.Get(config.Bootstrap.Ticket.URL)
	Must(t, err)
	sealed, err := io.ReadAll(reply.Body)
	Must(t, errors.Join(err, reply.Body.Close()))
	ticket, err := config.Bootstrap.Ticket.Open(sealed)
	Must(t, err)
	return ticket.Grants
}
