// Package heat is a thin client for the Orchestration API.
package heat

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Heat's limits, at their defaults.
const (
	MaxBodyBytes      = 1 << 20
	MaxNameLength     = 255
	MaxServerIDLength = 36
	maxReasonBytes    = 8 << 10
)

// Client calls Heat.
type Client struct {
	api openstack.Service
	// ownConfigs says of each config that has been listed whether it is in our project.
	ownConfigs keyed.Cache[bool]
}

// New makes no request.
func New(cloud *openstack.Cloud) *Client {
	return &Client{api: openstack.Service{
		Cloud: cloud, Type: openstack.Orchestration, Name: "Heat", MaxBodyBytes: MaxBodyBytes,
		NeededBy: "software configs, nodes, deployments and stacks need it",
	}}
}

// atQuota explains the refusal of one software config or deployment too many, which Heat has had since release 22.
func atQuota(err error, kind string) error {
	if api, ok := errors.AsType[*openstack.APIError](err); !ok || api.Type != "RequestLimitExceeded" || !strings.Contains(api.Message, "per tenant") {
		return err
	}
	return &openstack.LimitError{Err: err, Advice: fmt.Sprintf(
		"The project is at Heat's quota of software %[1]ss, max_software_%[1]ss_per_tenant, which is 4096 by default. Each deployment also takes a config, "+
			"and a second one while it changes. Delete what `openstack software %[1]s list` shows and nothing uses, or ask the operator to raise the quota.", kind)}
}

// lastStorable is the last character that Heat's three-byte text columns hold. Beyond it a write fails with a 500.
const lastStorable = '\uffff'

// CheckName reports whether a config's name or group fits Heat's database.
func CheckName(name string) error {
	switch length := utf8.RuneCountInString(name); {
	case length == 0:
		return errors.New("must not be empty")
	case length > MaxNameLength:
		return fmt.Errorf("has %d characters, and Heat stores %d", length, MaxNameLength)
	case strings.ContainsFunc(name, func(r rune) bool { return r > lastStorable || r < ' ' }):
		return errors.New("holds a control character or one beyond U+FFFF, such as an emoji, which Heat cannot store here")
	}
	return nil
}

// StorableReason returns text as a deployment's status_reason can hold it.
func StorableReason(text string) string {
	text = strings.Map(func(r rune) rune {
		if r > lastStorable || r == 0 {
			return utf8.RuneError
		}
		return r
	}, text)
	if len(text) > maxReasonBytes {
		return strings.ToValidUTF8(text[:maxReasonBytes-len(openstack.CutSuffix)], "") + openstack.CutSuffix
	}
	return text
}
