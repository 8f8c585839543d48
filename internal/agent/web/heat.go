package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
)

const (
	tokenHeader   = "X-Auth-Token"
	maxTokenBytes = 4 << 20
)

// StackResource is a resource of a Heat stack, with the user that Heat made for it.
type StackResource struct {
	AuthURL   string `json:"auth_url"`
	UserID    string `json:"user_id"`
	Password  string `json:"password"`
	ProjectID string `json:"project_id"`
	Region    string `json:"region_name,omitempty"`
	// StackID is "name/id".
	StackID string `json:"stack_id"`
	Name    string `json:"resource_name"`
}

// HeatSession makes requests about one resource. It is not safe for concurrent use.
type HeatSession struct {
	Client   *Client
	Resource StackResource

	token, endpoint string
}

// Do sends a request whose URL is relative to the resource. It signs in at first use, and again when the token is refused.
func (s *HeatSession) Do(ctx context.Context, request Request) (Reply, error) {
	if s.token != "" {
		if reply, err := s.send(ctx, request); Code(err) != http.StatusUnauthorized {
			return reply, err
		}
		s.token = ""
	}
	if err := s.signIn(ctx); err != nil {
		return Reply{}, fmt.Errorf("signing in to Keystone: %w", err)
	}
	return s.send(ctx, request)
}

func (s *HeatSession) send(ctx context.Context, request Request) (Reply, error) {
	stack := (&url.URL{Path: s.Resource.StackID}).EscapedPath()
	request.URL = s.endpoint + "/stacks/" + stack + "/resources/" + url.PathEscape(s.Resource.Name) + "/" + request.URL
	request.Header = map[string]string{tokenHeader: s.token, "Accept": "application/json"}
	return s.Client.Do(ctx, request)
}

func (s *HeatSession) signIn(ctx context.Context) error {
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
	reply, err := s.Client.Do(ctx, Request{Method: http.MethodPost, URL: root + "/v3/auth/tokens", Body: body, Limit: maxTokenBytes})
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
