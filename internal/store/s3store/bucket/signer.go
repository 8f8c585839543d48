package bucket

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/minio/minio-go/v7/pkg/s3utils"
	"github.com/minio/minio-go/v7/pkg/signer"
)

// LongestLifetime is that of any URL with Signature Version 4.
const LongestLifetime = 7 * 24 * time.Hour

const algorithm = "AWS4-HMAC-SHA256"

// Signer makes URLs for one address of the bucket. They are the same for the same arguments.
type Signer struct {
	endpoint string
	settings Settings
}

// Signer signs for machines.
func (c *Client) Signer() Signer { return Signer{c.settings.NodeEndpoint, c.settings} }

// OwnSigner signs for the address that this process uses.
func (c *Client) OwnSigner() Signer { return Signer{c.settings.Endpoint, c.settings} }

// KeySHA256 changes with either half of the key, and with the region.
func (s Signer) KeySHA256() string {
	return signer.PostPresignSignatureV4("the key of "+s.settings.AccessKey, time.Unix(0, 0).UTC(), s.settings.SecretKey, s.settings.Region)
}

// PublicURL has no signature.
func (s Signer) PublicURL(key string) string { return s.endpoint + s.path(key) }

func (s Signer) path(key string) string {
	return "/" + s.settings.Bucket + "/" + s3utils.EncodePath(key)
}

// URL allows one method on one key, from a time that may lie ahead. The request must have exactly these values in
// headers, whose names are in lower case. It ends in its signature.
func (s Signer) URL(method, key string, from time.Time, lifetime time.Duration, headers map[string]string) string {
	_, host, _ := strings.Cut(s.endpoint, "://")
	signed := map[string]string{"host": host}
	maps.Copy(signed, headers)
	query := s.sign(method, s.path(key), from.UTC(), lifetime, signed)
	return s.PublicURL(key) + "?" + query
}

// sign builds the text to sign itself, since the library dates every URL now. Its function for POST policies signs any text.
func (s Signer) sign(method, path string, from time.Time, lifetime time.Duration, headers map[string]string) (query string) {
	names := slices.Sorted(maps.Keys(headers))
	var headerLines strings.Builder
	for _, name := range names {
		headerLines.WriteString(name + ":" + headers[name] + "\n")
	}
	date, signedHeaders := from.Format("20060102T150405Z"), strings.Join(names, ";")
	credential := signer.GetCredential(s.settings.AccessKey, s.settings.Region, from, signer.ServiceTypeS3)
	query = s3utils.QueryEncode(url.Values{
		"X-Amz-Algorithm": {algorithm}, "X-Amz-Credential": {credential}, "X-Amz-Date": {date},
		"X-Amz-Expires": {strconv.Itoa(int(lifetime.Seconds()))}, "X-Amz-SignedHeaders": {signedHeaders},
	})
	request := strings.Join([]string{method, path, query, headerLines.String(), signedHeaders, "UNSIGNED-PAYLOAD"}, "\n")
	scope := strings.TrimPrefix(credential, s.settings.AccessKey+"/")
	text := fmt.Sprintf("%s\n%s\n%s\n%x", algorithm, date, scope, sha256.Sum256([]byte(request)))
	return query + "&X-Amz-Signature=" + signer.PostPresignSignatureV4(text, from, s.settings.SecretKey, s.settings.Region)
}
