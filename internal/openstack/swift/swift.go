// Package swift is a thin client for the Object Storage API, as Swift and Ceph RadosGW serve it.
// Every read asks for the newest replica.
package swift

import (
	"context"
	"crypto/md5"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// ErrExists is an object that CreateObject found in place.
var ErrExists = errors.New("the object exists")

// Client calls the object store.
type Client struct {
	api openstack.Service
	// nodeEndpoint, if set, is the account URL that signed URLs start with.
	nodeEndpoint string
	// outOfReach is set once the machines' address for the store has given us no reply.
	outOfReach atomic.Bool
	searches   keyed.Cache[searchResult]
}

// New makes no request. Signed URLs use nodeEndpoint, or else the service's public endpoint.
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
	// Age goes by the store's clock alone, as ours may differ.
	Age time.Duration
	// Unchanged means that the object still has the ETag that was asked about, and that Body is empty.
	Unchanged bool
}

func newest() map[string]string { return map[string]string{"X-Newest": "true"} }

func (c *Client) head(ctx context.Context, path ...string) (http.Header, error) {
	response, err := c.api.Do(ctx, openstack.Request{Method: http.MethodHead, Path: path, Header: newest()})
	return response.Header, err
}

// clockIn returns the store's time at a reply.
func clockIn(header http.Header) time.Time {
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return now
	}
	return time.Now()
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
	if response.Status == http.StatusNotModified { // RadosGW sends no ETag with it
		return Object{ETag: knownETag, Unchanged: true}, err
	}
	modified, _ := http.ParseTime(response.Header.Get("Last-Modified"))
	return Object{Body: response.Body, ETag: response.Header.Get("Etag"), Modified: modified, Age: clockIn(response.Header).Sub(modified)}, err
}

// HasObject reports whether an object exists.
func (c *Client) HasObject(ctx context.Context, container, name string) (bool, error) {
	_, err := c.head(ctx, container, name)
	return err == nil, openstack.IgnoreNotFound(err)
}

// PutObject writes an object. The store deletes it after lifetime, unless that is zero.
func (c *Client) PutObject(ctx context.Context, container, name string, body []byte, lifetime time.Duration) error {
	header := contentHeader(body)
	if lifetime > 0 {
		header["X-Delete-After"] = strconv.FormatInt(int64(lifetime.Seconds())+1, 10)
	}
	_, err := c.api.Do(ctx, openstack.Request{Method: http.MethodPut, Path: []string{container, name}, Body: body, Header: header})
	return explainRefusal(err, int64(len(body)))
}

// CreateObject writes an object unless there is one, and returns ErrExists then. That can be its own earlier try.
// Swift decides between two writers by If-None-Match. RadosGW ignores that, so there the lock decides.
func (c *Client) CreateObject(ctx context.Context, container, name string, body []byte) error {
	absent := func() error {
		exists, err := c.HasObject(ctx, container, name)
		if exists {
			return ErrExists
		}
		return err
	}
	if err := absent(); err != nil {
		return err
	}
	unlock, err := c.Lock(ctx, container, name)
	if err != nil {
		return err
	}
	defer unlock()
	if err := absent(); err != nil {
		return err
	}
	header := contentHeader(body)
	header["If-None-Match"] = "*"
	_, err = c.api.Do(ctx, openstack.Request{Method: http.MethodPut, Path: []string{container, name}, Body: body, Header: header})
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

// contentHeader has the store check the body against its digest.
func contentHeader(body []byte) map[string]string {
	header := map[string]string{"Etag": fmt.Sprintf("%x", md5.Sum(body))}
	if len(body) > 0 && body[0] == '{' {
		// The store repeats this to readers. Without it Swift lets a cache keep the object until its signed URL expires.
		header["Cache-Control"] = "no-store"
	} else {
		header["Content-Type"] = "application/octet-stream"
	}
	return header
}
