// Package swift is a thin client for the Object Storage API, as Swift and Ceph RadosGW serve it.
//
// A read of an object asks for the newest replica. A read of a container or an account must not: Swift would answer
// from the copy that was made last, and that can be an empty one. So listings and keys come from any one replica.
package swift

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/keyed"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// Client calls the object store.
type Client struct {
	api openstack.Service
	// nodeEndpoint, if set, is the account URL that signed URLs start with.
	nodeEndpoint string
	// outOfReach is set once the machines' address for the store has given us no reply.
	outOfReach atomic.Bool
	// radosGW is set by the first reply about a container or an account that only RadosGW could have sent.
	radosGW  atomic.Bool
	searches keyed.Cache[searchResult]
	// made has, as its keys, the containers that this client has made and not removed.
	made sync.Map
}

// New makes no request. Signed URLs use nodeEndpoint, or else the service's public endpoint.
func New(cloud *openstack.Cloud, nodeEndpoint string) *Client {
	return &Client{nodeEndpoint: nodeEndpoint, api: openstack.Service{
		Cloud: cloud, Type: openstack.ObjectStore, Name: "Swift",
		NeededBy: "heat_node and software deployments need it to carry runs and their results, unless the provider's s3 (HEAT_S3_ENDPOINT, HEAT_S3_BUCKET) names a bucket for that",
	}}
}

// IsKnownRadosGW reports whether an earlier reply has shown the store to be RadosGW. Its listings and keys are exact.
func (c *Client) IsKnownRadosGW() bool { return c.radosGW.Load() }

// ask makes a request about a container or the account.
func (c *Client) ask(ctx context.Context, request openstack.Request) (response openstack.Response, err error) {
	send := func() error {
		response, err = c.api.Do(ctx, request)
		return err
	}
	if len(request.Path) == 0 {
		err = send()
	} else {
		err = c.doubtMissing(ctx, request.Path[0], send)
	}
	if response.Header.Get("X-Account-Bytes-Used-Actual") != "" || response.Header.Get("X-Container-Bytes-Used-Actual") != "" {
		c.radosGW.Store(true)
	}
	return response, err
}

// metadata returns a container's headers, or with no path the account's.
func (c *Client) metadata(ctx context.Context, path ...string) (http.Header, error) {
	response, err := c.ask(ctx, openstack.Request{Method: http.MethodHead, Path: path})
	return response.Header, err
}

// setMetadata changes a container, or with no path the account.
func (c *Client) setMetadata(ctx context.Context, header map[string]string, path ...string) error {
	_, err := c.ask(ctx, openstack.Request{Method: http.MethodPost, Path: path, Repeatable: true, Header: header})
	return err
}

// clockIn returns the store's time at a reply.
func clockIn(header http.Header) time.Time {
	if now, err := http.ParseTime(header.Get("Date")); err == nil {
		return now
	}
	return time.Now()
}
