//go:build linux

package stock

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/source"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/agent/web"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// cfnSignatureLife is Keystone's default for [credential] auth_ttl.
const cfnSignatureLife = 15 * time.Minute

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

func (c cfnCollector) Fetch(ctx context.Context) (source.Document, error) {
	address, err := url.Parse(c.config.MetadataURL)
	if err != nil {
		return source.Document{}, web.ErrBadURL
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
		return source.Document{}, err
	}
	return parseNested(reply.Body, "DescribeStackResourceResponse", "DescribeStackResourceResult", "StackResourceDetail", "Metadata")
}

// explainCFNRefusal adds a hint to the refusal of a CFN_SIGNAL URL that is older than Keystone allows by default.
func explainCFNRefusal(address string, err error) error {
	refusal, isStatus := errors.AsType[*web.StatusError](err)
	parsed, parseErr := url.Parse(address)
	if !isStatus || parseErr != nil {
		return err
	}
	if signed, parseErr := time.Parse(time.RFC3339, parsed.Query().Get("Timestamp")); parseErr == nil && refusal.DeniedAt.Sub(signed) > cfnSignatureLife {
		refusal.Hint = "the signed URL has probably expired, as CFN_SIGNAL allows 15 minutes by default; use HEAT_SIGNAL or TEMP_URL_SIGNAL"
	}
	return err
}
