package acctest

import (
	"context"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7/pkg/signer"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store/s3store/bucket"
)

// Key is an S3 key.
type Key struct {
	Access, Secret string
	// user is SeaweedFS's name for its holder.
	user string
}

// seaweedAdmin makes buckets and keys on SeaweedFS.
var seaweedAdmin = Key{Access: "lab-admin", Secret: Password}

// NewProjectOnS3 makes a project whose store is a bucket, on SeaweedFS or else on RadosGW. It skips the test on a cloud with neither.
func NewProjectOnS3(t testing.TB) *Project {
	t.Helper()
	if !OnRadosGW() {
		Needs(t, S3)
	}
	project := NewProject(t)
	if project.S3 == nil {
		project.makeBucket()
	}
	return project
}

// makeBucket leaves a bucket on RadosGW without a policy, as an ACL works there.
func (p *Project) makeBucket() {
	p.t.Helper()
	p.S3 = &bucket.Settings{Endpoint: fmt.Sprint("http://127.0.0.1:", StorePort(p.t)), Bucket: p.Name, Region: "us-east-1"}
	*p = *p.WithKey(p.NewKey())
	p.AdminS3(http.MethodPut, "/"+p.Name, nil, "")
	if Has(S3) {
		p.SetPolicy(p.AnyoneMay("s3:GetObject", "/public/*"))
	}
}

// WithS3 returns the project with changed settings for its bucket.
func (p Project) WithS3(change func(*bucket.Settings)) *Project {
	p.S3 = new(*p.S3)
	change(p.S3)
	p.Objects = p.NewStore()
	return &p
}

// WithKey returns the project as it is with another key to its bucket.
func (p *Project) WithKey(key Key) *Project {
	changed := p.WithS3(func(s *bucket.Settings) { s.AccessKey, s.SecretKey = key.Access, key.Secret })
	changed.key = key
	return changed
}

// Key returns the key that the project uses.
func (p *Project) Key() Key { return p.key }

// NewKey adds a key that may list the bucket, and get, put and delete its objects.
func (p *Project) NewKey() Key {
	p.t.Helper()
	if Has(S3) {
		return p.newSeaweedKey("s3:ListBucket", "s3:GetObject", "s3:PutObject", "s3:DeleteObject")
	}
	var made struct{ Credential Key }
	p.keystone(openstack.Request{
		Method: http.MethodPost, Path: []string{"users", p.UserID, "credentials", "OS-EC2"}, JSON: map[string]string{"tenant_id": p.ID}, Into: &made,
	})
	return made.Credential
}

// NewReadOnlyKey adds a key that may only list and get. It needs SeaweedFS.
func (p *Project) NewReadOnlyKey() Key {
	p.t.Helper()
	return p.newSeaweedKey("s3:ListBucket", "s3:GetObject")
}

// newSeaweedKey makes a user for the key.
func (p *Project) newSeaweedKey(actions ...string) Key {
	p.t.Helper()
	user := Name("key")
	policy := fmt.Sprintf(`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": ["%s"], "Resource": ["arn:aws:s3:::%[2]s", "arn:aws:s3:::%[2]s/*"]}]}`,
		strings.Join(actions, `", "`), p.S3.Bucket)
	p.iam("CreateUser", user, url.Values{})
	p.iam("PutUserPolicy", user, url.Values{"PolicyName": {"bucket"}, "PolicyDocument": {policy}})
	var made struct {
		Access string `xml:"CreateAccessKeyResult>AccessKey>AccessKeyId"`
		Secret string `xml:"CreateAccessKeyResult>AccessKey>SecretAccessKey"`
	}
	reply := p.iam("CreateAccessKey", user, url.Values{})
	Must(p.t, xml.Unmarshal([]byte(reply), &made))
	return Key{made.Access, made.Secret, user}
}

// RemoveKey withdraws a key, and with it the URLs that it has signed. It needs SeaweedFS, as RadosGW remembers keys.
func (p *Project) RemoveKey(key Key) {
	p.t.Helper()
	p.iam("DeleteAccessKey", key.user, url.Values{"AccessKeyId": {key.Access}})
	Eventually(p.t, "the key is refused", func() bool {
		_, err := p.WithKey(key).Objects.ListContainers(context.Background(), "")
		return err != nil && strings.Contains(err.Error(), "does not know the access key")
	})
}

func (p *Project) iam(action, user string, form url.Values) string {
	p.t.Helper()
	form.Set("Action", action)
	form.Set("UserName", user)
	return p.AdminS3(http.MethodPost, "/", http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}, form.Encode())
}

// AnyoneMay is a statement for SetPolicy. resource follows the bucket's name.
func (p *Project) AnyoneMay(action, resource string) string {
	return fmt.Sprintf(`{"Effect": "Allow", "Principal": "*", "Action": %q, "Resource": "arn:aws:s3:::%s%s"}`, action, p.S3.Bucket, resource)
}

// SetPolicy replaces the bucket's policy, or with no statement removes it.
func (p *Project) SetPolicy(statements ...string) {
	p.t.Helper()
	if len(statements) == 0 {
		p.AdminS3(http.MethodDelete, "/"+p.S3.Bucket+"?policy", nil, "")
		return
	}
	p.AdminS3(http.MethodPut, "/"+p.S3.Bucket+"?policy", nil, `{"Version": "2012-10-17", "Statement": [`+strings.Join(statements, ", ")+`]}`)
}

// AdminS3 makes a request that must succeed, as the one who manages the bucket, and returns the reply's body.
func (p *Project) AdminS3(method, path string, header http.Header, body string) string {
	p.t.Helper()
	key := seaweedAdmin
	if !Has(S3) {
		key = p.Key()
	}
	request, err := http.NewRequest(method, fmt.Sprint("http://127.0.0.1:", StorePort(p.t), path), strings.NewReader(body))
	Must(p.t, err)
	if header != nil {
		request.Header = header
	}
	request.Header.Set("X-Amz-Content-Sha256", fmt.Sprintf("%x", sha256.Sum256([]byte(body))))
	response, err := (&http.Client{Timeout: patience}).Do(signer.SignV4(*request, key.Access, key.Secret, "", p.S3.Region))
	Must(p.t, err)
	defer func() { _ = response.Body.Close() }()
	reply, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode >= http.StatusMultipleChoices {
		p.t.Fatalf("%s %s: %s (%v): %s", method, path, response.Status, err, reply)
	}
	return string(reply)
}

// s3Argument is the provider's argument for the project's bucket, if it has one.
func (p *Project) s3Argument() string {
	if p.S3 == nil {
		return ""
	}
	nodeEndpoint := "null"
	if p.S3.NodeEndpoint != "" {
		nodeEndpoint = fmt.Sprintf("%q", p.S3.NodeEndpoint)
	}
	return fmt.Sprintf("s3 = { endpoint = %q, bucket = %q, region = %q, access_key = %q, secret_key = %q, node_endpoint = %s }",
		p.S3.Endpoint, p.S3.Bucket, p.S3.Region, p.S3.AccessKey, p.S3.SecretKey, nodeEndpoint)
}

// StoreEnv returns the variables that lead to the project's bucket, if it has one.
func (p *Project) StoreEnv() []string {
	if p.S3 == nil {
		return nil
	}
	return []string{
		"HEAT_S3_ENDPOINT=" + p.S3.Endpoint, "HEAT_S3_BUCKET=" + p.S3.Bucket, "AWS_REGION=" + p.S3.Region,
		"AWS_ACCESS_KEY_ID=" + p.S3.AccessKey, "AWS_SECRET_ACCESS_KEY=" + p.S3.SecretKey,
	}
}
