package bucket

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// PublicPrefix starts the keys of all that anyone may read.
const PublicPrefix = "public/"

const (
	publicProbes = PublicPrefix + "probe-"
	// probeLifetime is the age from which a probe counts as left by a process that was killed.
	probeLifetime = time.Hour
	// longestFetched is enough for a probe or the start of a listing.
	longestFetched = 4 << 10
)

var probeBody = []byte("terraform-provider-heat tries the bucket's access with this object.\n")

// access is how an object becomes public.
type access struct{ byACL bool }

func (a access) addTo(headers minio.PutObjectOptions) minio.PutObjectOptions {
	if a.byACL {
		headers.UserMetadata = map[string]string{"x-amz-acl": "public-read"}
	}
	return headers
}

func (c *Client) withAccess(ctx context.Context, key string, headers minio.PutObjectOptions) (minio.PutObjectOptions, error) {
	if !strings.HasPrefix(key, PublicPrefix) {
		return headers, nil
	}
	granted, err := c.publicAccess(ctx)
	return granted.addTo(headers), err
}

// CheckPublic fails unless anyone may read under PublicPrefix, and nobody may list or write there. It asks once in a process.
func (c *Client) CheckPublic(ctx context.Context) error {
	_, err := c.publicAccess(ctx)
	return err
}

// publicAccess tries the bucket's policy first. Many servers accept an ACL that does nothing, and some refuse one.
func (c *Client) publicAccess(ctx context.Context) (access, error) {
	return c.access.Get(ctx, "", func() (access, error) {
		if err := c.CheckUnlisted(ctx, PublicPrefix); err != nil {
			return access{}, err
		}
		byPolicy, err := c.probe(ctx, publicProbes, access{})
		if byPolicy || err != nil {
			return access{}, err
		}
		byACL, err := c.probe(ctx, publicProbes, access{byACL: true})
		refusesACL := IsOtherRefusal(err) || errors.Is(err, store.ErrDenied)
		if byACL || err != nil && !refusesACL {
			return access{byACL: true}, err
		}
		return access{}, fmt.Errorf("machines must read %s in the S3 bucket %q without a key, and an ACL does not allow that here. "+
			"The provider never edits a bucket's policy. Give the bucket this one, as with "+
			"`aws s3api put-bucket-policy --endpoint-url %s --bucket %[2]s --policy file://policy.json`:\n\n%[4]s",
			PublicPrefix, c.Name(), c.settings.Endpoint, c.Policy())
	})
}

// CheckPrivate fails if anyone may read or write a new object whose key starts with prefix.
func (c *Client) CheckPrivate(ctx context.Context, prefix string) error {
	readable, err := c.probe(ctx, prefix, access{})
	if readable {
		return c.tooOpen("read objects outside " + PublicPrefix)
	}
	return err
}

// CheckUnreadable fails if anyone may read an object that has this body. It writes nothing.
func (c *Client) CheckUnreadable(ctx context.Context, key string, body []byte) error {
	readable, err := c.anyoneReads(ctx, c.OwnSigner().PublicURL(key), body)
	if readable {
		return c.tooOpen("read objects outside " + PublicPrefix)
	}
	return err
}

// CheckUnlisted fails if anyone may list the keys that start with prefix.
func (c *Client) CheckUnlisted(ctx context.Context, prefix string) error {
	listed, err := c.anyoneReads(ctx, c.Addresses().Own+"?max-keys=1&prefix="+url.QueryEscape(prefix), []byte("<ListBucketResult"))
	if listed {
		return c.tooOpen("list it")
	}
	return err
}

// probe reports whether anyone may read a new object, and fails if anyone may write it.
func (c *Client) probe(ctx context.Context, prefix string, granted access) (readable bool, err error) {
	key := prefix + strings.ToLower(rand.Text())
	if err := c.put(ctx, key, probeBody, granted.addTo(headersFor(probeBody))); err != nil {
		return false, err
	}
	defer func() { err = cmp.Or(err, c.Delete(ctx, key)) }()
	address := c.OwnSigner().PublicURL(key)
	readable, err = c.anyoneReads(ctx, address, probeBody)
	if err != nil {
		return false, err
	}
	status, _, err := c.Fetch(ctx, http.MethodPut, address, nil, probeBody)
	if err == nil && status == http.StatusOK {
		return false, c.tooOpen("write to it")
	}
	return readable, err
}

// RemoveOldProbes deletes what killed processes have left under PublicPrefix and the given prefixes.
func (c *Client) RemoveOldProbes(ctx context.Context, prefixes ...string) error {
	for _, prefix := range append([]string{publicProbes}, prefixes...) {
		probes, err := c.List(ctx, prefix)
		for _, probe := range probes {
			if probe.Age > probeLifetime {
				err = errors.Join(err, c.Delete(ctx, probe.Key))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) tooOpen(what string) error {
	return fmt.Errorf("the S3 bucket %q is refused, as anyone may %s without a key, which would lay its nodes open. "+
		"Take that right out of the bucket's policy and ACL. This is the only one that they need:\n\n%s", c.Name(), what, c.Policy())
}

// Policy lets anyone read under PublicPrefix. Its lines are indented, as Terraform wraps any others.
func (c *Client) Policy() string {
	return fmt.Sprintf(`  {
    "Version": "2012-10-17",
    "Statement": [{
      "Effect": "Allow",
      "Principal": "*",
      "Action": "s3:GetObject",
      "Resource": "arn:aws:s3:::%s/%s*"
    }]
  }`, c.Name(), PublicPrefix)
}

// anyoneReads counts a success only if its body holds proof, since a portal may answer anything with 200.
func (c *Client) anyoneReads(ctx context.Context, address string, proof []byte) (bool, error) {
	status, reply, err := c.Fetch(ctx, http.MethodGet, address, nil, nil)
	return err == nil && status == http.StatusOK && bytes.Contains(reply, proof), err
}

// Fetch makes a request as a machine would, and returns the start of the reply. Only a transient status is an error.
func (c *Client) Fetch(ctx context.Context, method, address string, header http.Header, body []byte) (status int, reply []byte, err error) {
	err = c.service.Do(ctx, int64(len(body)), func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
		if err != nil {
			return errors.New("the URL is not valid")
		}
		if header != nil {
			request.Header = header
		}
		response, err := c.service.RoundTrip(request)
		if err != nil {
			return &openstack.ConnectionError{Service: c.service.Name, Err: err}
		}
		defer func() { _ = response.Body.Close() }()
		status = response.StatusCode
		refusal := c.service.Refusal(response, "", http.StatusText(status))
		if openstack.IsTransient(refusal) {
			return refusal
		}
		reply, err = io.ReadAll(io.LimitReader(response.Body, longestFetched))
		if err != nil {
			return &openstack.ConnectionError{Service: c.service.Name, Err: err}
		}
		return nil
	})
	return status, reply, err
}
