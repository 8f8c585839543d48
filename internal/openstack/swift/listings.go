package swift

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// fullPage is the fewest names that a page holds, by default, when another follows.
const fullPage = 1000

// ListContainers returns the project's own containers that start with prefix, as ListObjects does objects.
func (c *Client) ListContainers(ctx context.Context, prefix string) ([]string, error) {
	names, err := c.list(ctx, prefix)
	return names, openstack.IgnoreNotFound(err) // Swift makes an account at its first write
}

// ListObjects returns the names that start with prefix, in order. Swift's listings can lag behind writes.
func (c *Client) ListObjects(ctx context.Context, container, prefix string) ([]string, error) {
	return c.list(ctx, prefix, container)
}

func (c *Client) list(ctx context.Context, prefix string, path ...string) ([]string, error) {
	var names []string
	query := url.Values{"format": {"json"}, "prefix": {prefix}}
	for {
		page, err := c.listPage(ctx, path, query)
		if err != nil {
			return nil, err
		}
		names = append(names, page...)
		// RadosGW may cut a long page short, so only a page that is far from full is known to be the last.
		if len(page) < fullPage/10 {
			return names, nil
		}
		marker := page[len(page)-1]
		if marker <= query.Get("marker") {
			return nil, fmt.Errorf("a listing of the object store does not get past %q", marker)
		}
		query.Set("marker", marker)
	}
}

func (c *Client) listPage(ctx context.Context, path []string, query url.Values) ([]string, error) {
	response, err := c.ask(ctx, openstack.Request{Method: http.MethodGet, Path: path, Query: query})
	if len(response.Body) == 0 {
		return nil, err
	}
	var entries []struct{ Name string }
	if err := json.Unmarshal(response.Body, &entries); err != nil {
		return nil, fmt.Errorf("reading a listing from Swift: %w", err)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return names, nil
}
