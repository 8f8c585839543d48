//go:build linux

package stock

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/report"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const maxTokenBytes = 4 << 20

// heatSession makes requests about one resource. It is not safe for concurrent use.
type heatSession struct {
	Client   *web.Client
	Resource report.StackResource

	token, endpoint string
}

// Do sends a request whose URL is relative to the resource. It signs in at first use, and again when the token is refused.
func (s *heatSession) Do(ctx context.Context, request web.Request) (web.Reply, error) {
	if s.token != "" {
		if reply, err := s.send(ctx, request); web.Code(err) != http.StatusUnauthorized {
			return reply, err
		}
		s.token = ""
	}
	if err := s.signIn(ctx); err != nil {
		return web.Reply{}, fmt.Errorf("signing in to Keystone: %w", err)
	}
	return s.send(ctx, request)
}

func (s *heatSession) send(ctx context.Context, request web.Request) (web.Reply, error) {
	stack := (&url.URL{Path: s.Resource.StackID}).EscapedPath()
	request.URL = s.endpoint + "/stacks/" + stack + "/resources/" + url.PathEscape(s.Resource.Name) + "/" + request.URL
	request.Header = map[string]string{web.TokenHeader: s.token, "Accept": "application/json"}
	return s.Client.Do(ctx, request)
}

func (s *heatSession) signIn(ctx context.Context) error {
	type object = map[string]any
	body, err := json.Marshal(object{"auth": object{
		"identity": object{
			"methods":  []string{"password"},
			"password": object{"user": object{"id": s.Resource.UserID, "password": s.Resource.Password}},
		},
		"scope": object{"project": object{"id": s.Resource.ProjectID}},
	}})
	if err != nil {
		return err
	}
	root := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(s.Resource.AuthURL, "/"), "/v3"), "/v2.0")
	reply, err := s.Client.Do(ctx, web.Request{Method: http.MethodPost, URL: root + "/v3/auth/tokens", Body: body, Limit: maxTokenBytes})
	if err != nil {
		return err
	}
	var issued struct {
		Token struct {
			Catalog []struct {
				Type      string
				Endpoints []struct{ Interface, Region, URL string }
			}
		}
	}
	if json.Unmarshal(reply.Body, &issued) != nil {
		return errors.New("the reply is not a token")
	}
	for _, service := range issued.Token.Catalog {
		for _, endpoint := range service.Endpoints {
			inRegion := s.Resource.Region == "" || endpoint.Region == s.Resource.Region
			if service.Type == "orchestration" && endpoint.Interface == "public" && inRegion {
				s.token, s.endpoint = reply.Header.Get("X-Subject-Token"), strings.TrimRight(endpoint.URL, "/")
				return nil
			}
		}
	}
	return fmt.Errorf("the catalog has no public orchestration endpoint in region %q", s.Resource.Region)
}

// heatCollector reads a server's metadata from Heat's own API.
type heatCollector struct{ session heatSession }

func (c *heatCollector) Fetch(ctx context.Context) (source.Document, error) {
	reply, err := c.session.Do(ctx, web.Request{Method: http.MethodGet, URL: "metadata", Limit: wire.MaxDocumentBytes, Fresh: true})
	if err != nil {
		return source.Document{}, err
	}
	return parseNested(reply.Body, "metadata")
}
