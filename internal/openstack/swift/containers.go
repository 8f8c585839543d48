package swift

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// ErrNameTaken is a container of another project. Unless RadosGW has implicit tenants, all projects share one set of names.
var ErrNameTaken = errors.New("another project has a container of that name")

// PutContainer makes sure that the project has a container and, unless key is empty, sets its temp URL key.
func (c *Client) PutContainer(ctx context.Context, container, key string) error {
	header := map[string]string{}
	if key != "" {
		header[containerKeyHeaders[0]] = key
	}
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodPut, Path: []string{container}, Header: header})
	api, _ := errors.AsType[*openstack.APIError](err)
	const advice = "Each heat_node takes a container, and so does each pending run on a stack's server. Remove some, or ask the operator to raise the limit."
	switch {
	case api == nil:
	case strings.Contains(api.Message, "BucketAlreadyExists"):
		return fmt.Errorf("making the container %s: %w", container, ErrNameTaken)
	case strings.Contains(api.Message, "TooManyBuckets"):
		return &openstack.LimitError{Err: err, Advice: "The project is at RadosGW's limit of containers, max_buckets (rgw_user_max_buckets), which is 1000 by default. " + advice}
	case strings.Contains(api.Message, "Reached container limit"):
		return &openstack.LimitError{Err: err, Advice: "The project is at Swift's limit of containers, max_containers_per_account. " + advice}
	}
	return err
}

// Owns reports whether the project has a container. To be let in proves nothing, as its owner may let everyone in.
func (c *Client) Owns(ctx context.Context, container string) (bool, error) {
	names, err := c.ListContainers(ctx, container)
	if openstack.HasStatus(err, http.StatusForbidden) {
		// RadosGW lets all of its users list their account. Swift does not, but there the URL names the owner.
		_, err = c.head(ctx, container)
		return err == nil, openstack.IgnoreNotFound(err)
	} else if err != nil || slices.Contains(names, container) {
		return err == nil, err
	}
	if _, err := c.head(ctx, container); openstack.HasStatus(err, http.StatusForbidden) || openstack.IsNotFound(err) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	// Either Swift's listing lags or the container is a stranger's. Only its owner may make it again.
	if err = c.PutContainer(ctx, container, ""); errors.Is(err, ErrNameTaken) {
		return false, nil
	}
	return err == nil, err
}

// ContainerAge goes by the store's clock alone.
func (c *Client) ContainerAge(ctx context.Context, container string) (time.Duration, error) {
	header, err := c.head(ctx, container)
	made, unknown := strconv.ParseFloat(header.Get("X-Timestamp"), 64)
	if unknown != nil {
		return 0, err
	}
	return clockIn(header).Sub(time.Unix(int64(made), 0)), err
}

// ListContainers returns the project's own containers that start with prefix, as ListObjects does objects.
func (c *Client) ListContainers(ctx context.Context, prefix string) ([]string, error) {
	names, err := c.list(ctx, nil, url.Values{"prefix": {prefix}})
	return names, openstack.IgnoreNotFound(err) // Swift makes an account at its first write
}

// ListObjects returns the first names that start with prefix, in order: one page, which by default holds at least
// 1000. Swift's listings can lag behind writes.
func (c *Client) ListObjects(ctx context.Context, container, prefix string) ([]string, error) {
	return c.list(ctx, []string{container}, url.Values{"prefix": {prefix}})
}

// ListsAny reports whether the listing has a name that starts with prefix.
func (c *Client) ListsAny(ctx context.Context, container, prefix string) (bool, error) {
	names, err := c.list(ctx, []string{container}, url.Values{"prefix": {prefix}, "limit": {"1"}})
	return len(names) > 0, err
}

// ListAll is ListObjects for every page, of ASCII names. A delimiter cuts each name after its first one beyond the prefix, and names
// that are then the same come once.
func (c *Client) ListAll(ctx context.Context, container, prefix, delimiter string) (names []string, err error) {
	query := url.Values{"prefix": {prefix}}
	if delimiter != "" {
		query.Set("delimiter", delimiter)
	}
	for {
		page, err := c.list(ctx, []string{container}, query)
		// Only an empty page is the end: RadosGW may cut one short.
		if err != nil || len(page) == 0 {
			return names, err
		}
		names = append(names, page...)
		marker := page[len(page)-1]
		if delimiter != "" && strings.HasSuffix(marker, delimiter) {
			marker += "~" // past the names that it stands for
		}
		if marker <= query.Get("marker") {
			return nil, fmt.Errorf("the listing of the container %s does not get past %q", container, marker)
		}
		query.Set("marker", marker)
	}
}

func (c *Client) list(ctx context.Context, path []string, query url.Values) ([]string, error) {
	query.Set("format", "json")
	response, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: path, Query: query, Header: newest()})
	if len(response.Body) == 0 {
		return nil, err
	}
	var entries []struct{ Name, Subdir string }
	if err := json.Unmarshal(response.Body, &entries); err != nil {
		return nil, fmt.Errorf("reading a listing from Swift: %w", err)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = cmp.Or(entry.Name, entry.Subdir)
	}
	return names, nil
}

// RemoveContainer deletes a container and all that it holds, which revokes its signed URLs. Its own key goes first.
func (c *Client) RemoveContainer(ctx context.Context, container string) error {
	if err := c.post(ctx, []string{container}, "X-Remove-Container-Meta-Temp-Url-Key", "x"); err != nil {
		if openstack.HasStatus(err, http.StatusForbidden) {
			if owned, ownErr := c.Owns(ctx, container); !owned && ownErr == nil {
				return nil // ours is gone, and a stranger has taken its name
			}
		}
		return openstack.IgnoreNotFound(err)
	}
	// A write that was under way, or a listing that lags or goes on, makes the container's delete a conflict.
	return openstack.IgnoreNotFound(openstack.Wait(ctx, func(ctx context.Context) (bool, error) {
		names, err := c.ListObjects(ctx, container, "")
		if err != nil {
			return false, err
		}
		for _, name := range names {
			if err := c.DeleteObject(ctx, container, name); err != nil {
				return false, err
			}
		}
		return c.RemoveIfEmpty(ctx, container)
	}))
}

// RemoveIfEmpty reports whether the container is gone.
func (c *Client) RemoveIfEmpty(ctx context.Context, container string) (bool, error) {
	response, err := c.api.Do(ctx, openstack.Request{Method: http.MethodDelete, Path: []string{container}, AlsoOK: []int{http.StatusConflict}})
	return response.Status != http.StatusConflict, openstack.IgnoreNotFound(err)
}

// post sets one item of a container's metadata, or with no path of the account's.
func (c *Client) post(ctx context.Context, path []string, header, value string) error {
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodPost, Path: path, Repeatable: true, Header: map[string]string{header: value}})
	return err
}
