package bucket

import (
	"crypto/sha256"
	"fmt"
	"net/url"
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

// At returns a signer for the scheme and host of a URL.
func (s Signer) At(sample string) Signer {
	parsed, err := url.Parse(sample)
	if err != nil || parsed.Host == "" {
		return s
	}
	return Signer{parsed.Scheme + "://" + parsed.Host, s.settings}
}

// URL allows one method on one key, from a time that may lie ahead. It ends in its signature.
//
// It builds the text to sign itself, since the library dates every URL now. Its function for POST policies signs any text.
func (s Signer) URL(method, key string, from time.Time, lifetime time.Duration, guard Guard) string {
	from = from.UTC()
	date := from.Format("20060102T150405Z")
	credential := signer.GetCredential(s.settings.AccessKey, s.settings.Region, from, signer.ServiceTypeS3)
	parameters := url.Values{
		"X-Amz-Algorithm": {algorithm}, "X-Amz-Credential": {credential}, "X-Amz-Date": {date}, "X-Amz-Expires": {strconv.Itoa(int(lifetime.Seconds()))},
	}
	headers := s.signHeaders(guard, parameters)
	query := s3utils.QueryEncode(parameters)
	request := strings.Join([]string{method, s.path(key), query, headers, "UNSIGNED-PAYLOAD"}, "\n")
	scope := strings.TrimPrefix(credential, s.settings.AccessKey+"/")
	text := fmt.Sprintf("%s\n%s\n%s\n%x", algorithm, date, scope, sha256.Sum256([]byte(request)))
	return s.PublicURL(key) + "?" + query + "&X-Amz-Signature=" + signer.PostPresignSignatureV4(text, from, s.settings.SecretKey, s.settings.Region)
}

// signHeaders names the signed headers in the query, and returns their part of the text to sign.
func (s Signer) signHeaders(guard Guard, query url.Values) string {
	_, host, _ := strings.Cut(s.endpoint, "://")
	lines, names := "host:"+host+"\n", "host"
	if guard != NoGuard {
		names += ";" + strings.Join(barredHeaders, ";")
	}
	query.Set("X-Amz-SignedHeaders", names)
	switch guard {
	case guardByOmission:
		names = "host"
	case guardByQuery:
		for _, name := range barredHeaders {
			query.Set(name, "")
			lines += name + ":\n"
		}
	}
	return lines + "\n" + names
}
