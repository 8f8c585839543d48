package acctest

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/swift"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/swiftstore"
)

// NewStore returns the project's store as a new process sees it.
func (p *Project) NewStore() store.Store {
	if p.S3 != nil {
		return s3store.New(p.Cloud, *p.S3)
	}
	return swiftstore.New(p.Cloud, "")
}

// Signature is the parameter that holds the secret of the store's signed URLs.
func Signature() string {
	if Has(S3) {
		return "X-Amz-Signature"
	}
	return "temp_url_sig"
}

// ProviderWithNodesAt is Provider for machines that reach the store at another scheme, host and port.
func (p *Project) ProviderWithNodesAt(address string, lines ...string) string {
	if p.S3 != nil {
		return p.WithS3(func(s *bucket.Settings) { s.NodeEndpoint = address }).Provider(lines...)
	}
	return p.Provider(append(lines, fmt.Sprintf("node_object_store_url = %q", address+p.AccountPath()))...)
}

// Store returns the name of the container that the project's nodes share.
func (p *Project) Store() string { return "terraform-provider-heat-" + p.ID }

// Refusal is the object store's status for a signed URL that it does not take.
func Refusal() int {
	if !Has(Swift) {
		return http.StatusForbidden
	}
	return http.StatusUnauthorized
}

// Revoked is the store's status for a URL for GET whose container has been removed.
func Revoked() int {
	if Has(S3) {
		return http.StatusNotFound
	}
	return Refusal()
}

// Signed uses a signed URL as a machine would, and returns the reply, whose body is closed. A PUT sends body.
func Signed(t testing.TB, method, target, body string) *http.Response {
	t.Helper()
	request, err := http.NewRequest(method, target, strings.NewReader(body))
	Must(t, err)
	response, err := http.DefaultClient.Do(request)
	Must(t, err)
	Must(t, response.Body.Close())
	return response
}

// AccountKeys returns the temp URL keys of the project's account.
func (p *Project) AccountKeys() swift.Keys {
	p.t.Helper()
	keys, err := p.Swift.AccountKeys(context.Background())
	Must(p.t, err)
	return keys
}

// SetAccountKeys fills or empties both slots.
func (p *Project) SetAccountKeys(keys swift.Keys) {
	p.t.Helper()
	p.Do(openstack.ObjectStore, openstack.Request{Method: http.MethodPost, Header: map[string]string{
		"X-Account-Meta-Temp-Url-Key": keys[0], "X-Account-Meta-Temp-Url-Key-2": keys[1],
	}})
}

// MakeHeatsKey sets the key for Heat's own signed URLs, which lead to RegionOne's Swift in every region.
func (p *Project) MakeHeatsKey() {
	p.t.Helper()
	options := p.Options(nil)
	options.Region = "RegionOne"
	first := *p
	first.Cloud = openstack.NewCloud(options)
	first.SetAccountKeys(swift.Keys{Name("key")})
}

// StoreAt returns the project's store as it is reached through a proxy at another scheme, host and port.
func (p *Project) StoreAt(address string) store.Store {
	if p.S3 != nil {
		return p.WithS3(func(s *bucket.Settings) { s.Endpoint = address }).Objects
	}
	return swiftstore.New(openstack.NewCloud(p.Options(map[string]string{openstack.ObjectStore: address + p.AccountPath()})), "")
}

// SigningKey returns the key that a node's URLs are signed with, in a project that had none of its own.
func (p *Project) SigningKey(container string) string {
	p.t.Helper()
	if p.S3 != nil {
		return p.S3.SecretKey
	}
	if OnRadosGW() {
		return p.AccountKeys()[1]
	}
	keys, err := p.Swift.ContainerKeys(context.Background(), container)
	Must(p.t, err)
	return keys[0]
}

// SetSigningKey replaces or, with "", removes that key.
func (p *Project) SetSigningKey(container, key string) {
	p.t.Helper()
	if OnRadosGW() {
		p.SetAccountKeys(swift.Keys{1: key})
		return
	}
	p.Do(openstack.ObjectStore, openstack.Request{Method: http.MethodPost, Path: []string{container}, Header: map[string]string{"X-Container-Meta-Temp-Url-Key": key}})
}

// OpenContainer makes a container that lets everyone read and write, as someone would who lies in wait for its name.
func (p *Project) OpenContainer(name string, guest *Project) {
	p.t.Helper()
	Must(p.t, p.Swift.PutContainer(context.Background(), name, ""))
	p.Do(openstack.ObjectStore, openstack.Request{Method: http.MethodPost, Path: []string{name}, Header: map[string]string{
		"X-Container-Read": ".r:*,.rlistings," + guest.ID, "X-Container-Write": guest.ID,
	}})
}

// UnsignedStore returns the project's address at a store of the lab that takes no signed URL.
func (p *Project) UnsignedStore() string {
	if OnRadosGW() {
		return fmt.Sprintf("http://127.0.0.1:%d/swift/v1", Port(p.t, TenantedRadosGWPort))
	}
	return fmt.Sprintf("http://127.0.0.1:%d%s", Port(p.t, BareSwiftPort), p.AccountPath())
}
