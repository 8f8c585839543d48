// Package swift is a thin client for the Object Storage API. Every read asks for the newest replica.
package swift

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

const tempURLKeyHeader = "X-Container-Meta-Temp-Url-Key"

// ErrExists is an object that CreateObject found in place.
var ErrExists = errors.New("the object exists")

// Client calls Swift.
type Client struct {
	api openstack.Service
	// nodeEndpoint, if set, is the account URL that signed URLs start with.
	nodeEndpoint string
}

// New makes no request. Signed URLs use nodeEndpoint, or else the catalog's public endpoint.
func New(cloud *openstack.Cloud, nodeEndpoint string) *Client {
	return &Client{nodeEndpoint: nodeEndpoint, api: openstack.Service{
		Cloud: cloud, Type: openstack.ObjectStore, Name: "Swift",
		NeededBy: "heat_node and software deployments need it to carry runs and their results",
	}}
}

// Object is an object's content and age.
type Object struct {
	Body     []byte
	ETag     string
	Modified time.Time
	// Age goes by Swift's clock alone, as ours may differ.
	Age time.Duration
	// Unchanged means that the object still has the ETag that was asked about, and that Body is empty.
	Unchanged bool
}

func newest() map[string]string { return map[string]string{"X-Newest": "true"} }

// PutContainer makes sure that a container exists and, unless key is empty, sets its temp URL key.
func (c *Client) PutContainer(ctx context.Context, container, key string) error {
	header := map[string]string{}
	if key != "" {
		header[tempURLKeyHeader] = key
	}
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodPut, Path: []string{container}, Header: header})
	return err
}

// EnsureTempURLKey returns a container's key, and first makes the container or the key if need be.
// Setting a key overwrites another writer's, so it is read back.
func (c *Client) EnsureTempURLKey(ctx context.Context, container string) (string, error) {
	key, err := c.TempURLKey(ctx, container)
	if key != "" || openstack.IgnoreNotFound(err) != nil {
		return key, err
	}
	if err := c.PutContainer(ctx, container, rand.Text()+rand.Text()); err != nil {
		return "", err
	}
	if key, err = c.TempURLKey(ctx, container); key == "" && err == nil {
		err = fmt.Errorf("the Swift container %s does not keep a temp URL key; the user needs a role that owns the project's containers", container)
	}
	return key, err
}

// TempURLKey returns a container's key, or "" if it has none. Swift also hides it from users who may only read.
func (c *Client) TempURLKey(ctx context.Context, container string) (string, error) {
	response, err := c.api.Do(ctx, openstack.Request{Method: http.MethodHead, Path: []string{container}, Header: newest()})
	return response.Header.Get(tempURLKeyHeader), err
}

// ListObjects returns the names in a container that start with prefix. Listings can lag behind writes.
func (c *Client) ListObjects(ctx context.Context, container, prefix string) ([]string, error) {
	var names []string
	query := url.Values{"format": {"json"}, "prefix": {prefix}}
	for {
		response, err := c.api.Do(ctx, openstack.Request{Method: http.MethodGet, Path: []string{container}, Query: query, Header: newest()})
		if err != nil {
			return nil, err
		}
		page, err := namesIn(response.Body)
		if err != nil || len(page) == 0 {
			return names, err
		}
		names = append(names, page...)
		query.Set("marker", page[len(page)-1])
	}
}

// RemoveContainer revokes a container's signed URLs, then deletes it and all that it holds.
func (c *Client) RemoveContainer(ctx context.Context, container string) error {
	_, err := c.api.Do(ctx, openstack.Request{
		Method: http.MethodPost, Path: []string{container}, Repeatable: true,
		Header: map[string]string{"X-Remove-Container-Meta-Temp-Url-Key": "x"},
	})
	if err != nil {
		return openstack.IgnoreNotFound(err)
	}
	// A write that was under way, or a listing that lags, makes the container's delete a conflict.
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
		response, err := c.api.Do(ctx, openstack.Request{Method: http.MethodDelete, Path: []string{container}, AlsoOK: []int{http.StatusConflict}})
		return response.Status != http.StatusConflict, err
	}))
}

// GetObject reads at most limit bytes. With a knownETag it skips an unchanged body.
func (c *Client) GetObject(ctx context.Context, container, name string, limit int64, knownETag string) (Object, error) {
	header := newest()
	if knownETag != "" {
		header["If-None-Match"] = knownETag
	}
	response, err := c.api.Do(ctx, openstack.Request{
		Method: http.MethodGet, Path: []string{container, name}, Header: header,
		MaxReplyBytes: limit, AlsoOK: []int{http.StatusNotModified},
	})
	modified, _ := http.ParseTime(response.Header.Get("Last-Modified"))
	now, clockErr := http.ParseTime(response.Header.Get("Date"))
	if clockErr != nil {
		now = time.Now()
	}
	return Object{response.Body, response.Header.Get("Etag"), modified, now.Sub(modified), response.Status == http.StatusNotModified}, err
}

// HasObject reports whether an object exists.
func (c *Client) HasObject(ctx context.Context, container, name string) (bool, error) {
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodHead, Path: []string{container, name}, Header: newest()})
	return err == nil, openstack.IgnoreNotFound(err)
}

// PutObject writes an object. Swift deletes it after lifetime, unless that is zero.
func (c *Client) PutObject(ctx context.Context, container, name string, body []byte, lifetime time.Duration) error {
	header := contentHeader(body)
	if lifetime > 0 {
		header["X-Delete-After"] = strconv.FormatInt(int64(lifetime.Seconds())+1, 10)
	}
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodPut, Path: []string{container, name}, Body: body, Header: header})
	return err
}

// CreateObject writes an object unless there is one, and returns ErrExists then. That can be its own earlier try.
func (c *Client) CreateObject(ctx context.Context, container, name string, body []byte) error {
	header := contentHeader(body)
	header["If-None-Match"] = "*"
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodPut, Path: []string{container, name}, Body: body, Header: header})
	if openstack.HasStatus(err, http.StatusPreconditionFailed) {
		return ErrExists
	}
	return err
}

// DeleteObject succeeds if the object is already gone.
func (c *Client) DeleteObject(ctx context.Context, container, name string) error {
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodDelete, Path: []string{container, name}})
	return openstack.IgnoreNotFound(err)
}

// contentHeader has Swift check the body against its digest.
func contentHeader(body []byte) map[string]string {
	header := map[string]string{"Etag": fmt.Sprintf("%x", md5.Sum(body))}
	if !bytes.HasPrefix(body, []byte("{")) {
		header["Content-Type"] = "application/octet-stream"
	}
	return header
}

func namesIn(listing []byte) ([]string, error) {
	if len(listing) == 0 {
		return nil, nil
	}
	var entries []struct{ Name string }
	if err := json.Unmarshal(listing, &entries); err != nil {
		return nil, fmt.Errorf("reading a listing from Swift: %w", err)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name
	}
	return names, nil
}
