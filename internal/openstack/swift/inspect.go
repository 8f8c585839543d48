package swift

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Inspect is ListObjects and ContainerKeys in one request.
func (c *Client) Inspect(ctx context.Context, container, prefix string) (names []string, keys Keys, err error) {
	response, err := c.api.Do(ctx, openstack.Request{
		Method: http.MethodGet, Path: []string{container}, Query: url.Values{"format": {"json"}, "prefix": {prefix}}, Header: newest(),
	})
	var entries []struct{ Name string }
	if err == nil && len(response.Body) > 0 && json.Unmarshal(response.Body, &entries) != nil {
		err = fmt.Errorf("the listing of the container %s cannot be read", container)
	}
	for _, entry := range entries {
		names = append(names, entry.Name)
	}
	return names, keysIn(response.Header, containerKeyHeaders), err
}
