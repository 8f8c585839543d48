package swift

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// askFirstBytes is the size from which the store is asked before a body is sent. Otherwise its refusal of a token,
// or of the size, can be lost in a broken connection.
const askFirstBytes = 256 << 10

// ErrMismatch is an upload that the store has dropped, as what arrived did not have the MD5 that was announced.
var ErrMismatch = errors.New("the object store received other bytes than were announced")

// Upload writes an object that is not empty from a stream. The store keeps it only if it has this MD5.
func (c *Client) Upload(ctx context.Context, container, name string, stream openstack.Stream, md5 []byte) error {
	header := map[string]string{"Etag": fmt.Sprintf("%x", md5), "Content-Type": "application/octet-stream"}
	if stream.Size >= askFirstBytes {
		header["Expect"] = "100-continue"
	}
	err := c.put(ctx, openstack.Request{Path: []string{container, name}, Stream: &stream, Header: header})
	if openstack.HasStatus(err, http.StatusUnprocessableEntity) {
		return ErrMismatch
	}
	return explainRefusal(err, stream.Size)
}

// CopyObject has the store copy an object of this size within a container.
func (c *Client) CopyObject(ctx context.Context, container, source, name string, size int64) error {
	const slowestCopy = 1 << 20 // bytes a second
	header := newest()
	header["X-Copy-From"] = "/" + url.PathEscape(container) + "/" + url.PathEscape(source)
	request := openstack.Request{Method: http.MethodPut, Path: []string{container, name}, Header: header, ExtraTime: time.Duration(size/slowestCopy) * time.Second}
	err := c.writeUntilKept(ctx, request, http.StatusAccepted)
	if !c.mayBeStale(err) {
		return explainRefusal(err, size)
	}
	// A missing source gives 404 too, and is not worth the wait in put.
	if _, err := c.HeadObject(ctx, container, source); err != nil {
		return err
	}
	return explainRefusal(c.put(ctx, request), size)
}

// explainRefusal names the limit that a write of this many bytes has met.
func explainRefusal(err error, size int64) error {
	api, ok := errors.AsType[*openstack.APIError](err)
	var advice string
	switch {
	case !ok:
		return err
	case strings.Contains(strings.ToLower(api.Message), "quota"):
		advice = "The project's quota in the object store, of bytes or of objects, has no room for an object of %d bytes. Remove objects, or ask the operator to raise it."
	case api.Status == http.StatusRequestEntityTooLarge || strings.Contains(api.Message, "EntityTooLarge"):
		advice = "An object of %d bytes is more than the store takes (max_file_size in Swift, rgw_max_put_size in RadosGW), or than a proxy in front of it does. Split the file, or ask the operator to raise the limit."
	case api.Status == http.StatusInsufficientStorage:
		advice = "The object store's disks have no room for an object of %d bytes. Tell the operator."
	default:
		return err
	}
	return &openstack.LimitError{Err: err, Advice: fmt.Sprintf(advice, size)}
}
