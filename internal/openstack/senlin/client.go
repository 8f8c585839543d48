// Package senlin is a thin client for the Clustering API.
//
// Senlin takes a name or the start of an id wherever it takes an id. Give this package whole ids only.
// It shows an administrator every project and has no filter for one, so this package drops what is another's.
package senlin

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Senlin's limits, at their defaults.
const (
	MaxBodyBytes  = 1 << 20
	MaxNameLength = 255
)

// Client calls Senlin.
type Client struct{ api openstack.Service }

// New makes no request.
func New(cloud *openstack.Cloud) *Client {
	return &Client{openstack.Service{
		Cloud: cloud, Type: openstack.Clustering, Name: "Senlin", Version: "v1", MaxBodyBytes: MaxBodyBytes,
		NeededBy: "only heat_cluster_policy and heat_cluster need it. Senlin is retired upstream, and many clouds do not run it",
	}}
}

func (c *Client) get(ctx context.Context, into any, query url.Values, path ...string) error {
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: path, Query: query, Into: into})
	// Senlin makes a trust at a user's first request, which is always a GET here, and passes on Keystone's refusal.
	if api, ok := errors.AsType[*openstack.APIError](err); ok && api.Type == "InternalError" && strings.Contains(api.Message, "(HTTP 403)") {
		return c.api.ExplainTrust(ctx, err)
	}
	return err
}

var nameCharacters = regexp.MustCompile(`^[a-zA-Z\p{Nd}\x{4e00}-\x{9fa5}._~-]*$`)

// CheckName reports whether Senlin accepts a name.
func CheckName(name string) error {
	switch length := utf8.RuneCountInString(name); {
	case length == 0:
		return errors.New("must not be empty")
	case length > MaxNameLength:
		return fmt.Errorf("has %d characters, and Senlin accepts %d", length, MaxNameLength)
	case !nameCharacters.MatchString(name):
		return errors.New(`may hold only ASCII letters, digits, Chinese characters and "._~-"`)
	}
	return nil
}
