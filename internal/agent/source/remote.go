//go:build linux

package source

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// requestCollector polls a URL with one conditional GET.
type requestCollector struct {
	client *web.Client
	url    string
	etag   string
	last   Document
}

func (c *requestCollector) collect(ctx context.Context) (Document, error) {
	request := web.Request{Method: http.MethodGet, URL: c.url, Limit: wire.MaxDocumentBytes, Fresh: true}
	if c.etag != "" {
		request.Header = map[string]string{"If-None-Match": c.etag}
	}
	reply, err := c.client.Do(ctx, request)
	if web.Code(err) == http.StatusNotModified {
		return c.last, nil
	} else if err != nil {
		return Document{}, err
	}
	document, err := parseDocument(reply.Body)
	if err == nil {
		c.etag, c.last = reply.Header.Get("ETag"), document
	}
	return document, err
}

// heatCollector reads a server's metadata from Heat's own API.
type heatCollector struct{ session web.HeatSession }

func (c *heatCollector) collect(ctx context.Context) (Document, error) {
	reply, err := c.session.Do(ctx, web.Request{Method: http.MethodGet, URL: "metadata", Limit: wire.MaxDocumentBytes, Fresh: true})
	if err != nil {
		return Document{}, err
	}
	return parseNested(reply.Body, "metadata")
}

// CFN configures the cfn collector.
type CFN struct {
	MetadataURL     string `json:"metadata_url"`
	AccessKeyID     string `json:"access_key_id"`
	SecretAccessKey string `json:"secret_access_key"`
	StackName       string `json:"stack_name"`
	// Path is "<resource>.Metadata".
	Path   string `json:"path"`
	CAFile string `json:"ca_certificate,omitempty"`
}

// cfnCollector reads a server's metadata from Heat's CloudFormation API.
type cfnCollector struct {
	client *web.Client
	config CFN
}

func (c cfnCollector) collect(ctx context.Context) (Document, error) {
	address, err := url.Parse(c.config.MetadataURL)
	if err != nil {
		return Document{}, web.ErrBadURL
	}
	// Heat sends the query to Keystone, which checks it as AWS signature version 2.
	query := strings.ReplaceAll(url.Values{
		"Action": {"DescribeStackResource"}, "ContentType": {"JSON"},
		"StackName": {c.config.StackName}, "LogicalResourceId": {strings.TrimSuffix(c.config.Path, ".Metadata")},
		"AWSAccessKeyId": {c.config.AccessKeyID}, "SignatureVersion": {"2"}, "SignatureMethod": {"HmacSHA256"},
	}.Encode(), "+", "%20")
	signature := hmac.New(sha256.New, []byte(c.config.SecretAccessKey))
	signature.Write([]byte("GET\n" + address.Host + "\n" + cmp.Or(address.Path, "/") + "\n" + query))
	address.RawQuery = query + "&Signature=" + url.QueryEscape(base64.StdEncoding.EncodeToString(signature.Sum(nil)))
	reply, err := c.client.Do(ctx, web.Request{Method: http.MethodGet, URL: address.String(), Limit: wire.MaxDocumentBytes, Fresh: true})
	if err != nil {
		return Document{}, err
	}
	return parseNested(reply.Body, "DescribeStackResourceResponse", "DescribeStackResourceResult", "StackResourceDetail", "Metadata")
}

// parseNested reads the document that a reply holds under a path of keys.
func parseNested(data []byte, path ...string) (Document, error) {
	for _, key := range path {
		var object map[string]json.RawMessage
		if json.Unmarshal(data, &object) != nil || object[key] == nil {
			return Document{}, errors.New("the reply holds no " + key)
		}
		data = object[key]
	}
	return parseDocument(data)
}
