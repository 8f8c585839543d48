package bucket

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/minio/minio-go/v7/pkg/s3utils"
)

// The variables that switch S3 on. Those of AWS never do: they are mostly there for the state's bucket.
const (
	EndpointVariable = "HEAT_S3_ENDPOINT"
	BucketVariable   = "HEAT_S3_BUCKET"
)

const (
	defaultRegion = "us-east-1"
	longestKey    = 256
)

var (
	regionPattern = regexp.MustCompile(`^[\w.:-]{1,64}$`)
	// A slash or a comma would end the access key's field in a signature.
	accessKeyPattern = regexp.MustCompile(`^[^\s/,[:cntrl:][:^ascii:]]+$`)
)

// Settings lead to one bucket.
type Settings struct {
	Endpoint, Bucket, Region string
	AccessKey, SecretKey     string
	// NodeEndpoint is Endpoint as machines reach it.
	NodeEndpoint string
}

// IsChosenBy reports whether the environment asks for S3.
func IsChosenBy(getenv func(string) string) bool {
	return getenv(EndpointVariable) != "" || getenv(BucketVariable) != ""
}

// resolve fills what is missing from the environment, and checks the whole.
func (s Settings) resolve(getenv func(string) string) (Settings, error) {
	s.Endpoint = cmp.Or(s.Endpoint, getenv(EndpointVariable))
	s.Bucket = cmp.Or(s.Bucket, getenv(BucketVariable))
	if s.Endpoint == "" || s.Bucket == "" {
		return Settings{}, fmt.Errorf("S3 needs both an endpoint and a bucket: set them in s3, or as %s and %s", EndpointVariable, BucketVariable)
	}
	if err := s3utils.CheckValidBucketNameStrict(s.Bucket); err != nil {
		return Settings{}, fmt.Errorf("%.80q is no name of an S3 bucket: %w", s.Bucket, err)
	}
	endpoint, err := parseEndpoint("endpoint", s.Endpoint)
	if err != nil {
		return Settings{}, err
	}
	nodeEndpoint, err := parseEndpoint("node_endpoint", cmp.Or(s.NodeEndpoint, s.Endpoint))
	if err != nil {
		return Settings{}, err
	}
	s.Endpoint, s.NodeEndpoint = endpoint.String(), nodeEndpoint.String()
	s.Region = cmp.Or(s.Region, s3utils.GetRegionFromURL(*endpoint), getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"), defaultRegion)
	if !regionPattern.MatchString(s.Region) {
		return Settings{}, fmt.Errorf("%.80q is no name of an S3 region", s.Region)
	}
	return s.withKey(getenv)
}

// withKey takes both halves of the key from one place, so that it never pairs them with those of the state's bucket.
func (s Settings) withKey(getenv func(string) string) (Settings, error) {
	hasToken := false
	if s.AccessKey == "" && s.SecretKey == "" {
		s.AccessKey, s.SecretKey = getenv("AWS_ACCESS_KEY_ID"), getenv("AWS_SECRET_ACCESS_KEY")
		hasToken = getenv("AWS_SESSION_TOKEN") != "" || getenv("AWS_SECURITY_TOKEN") != ""
	}
	switch {
	case s.AccessKey == "" || s.SecretKey == "":
		return Settings{}, errors.New("S3 needs a key: set both access_key and secret_key in s3, or else both AWS_ACCESS_KEY_ID and " +
			"AWS_SECRET_ACCESS_KEY. Profiles, roles and instance metadata are not read")
	case hasToken || isTemporaryAtAWS(s):
		return Settings{}, errors.New("the S3 credentials are temporary (they come with AWS_SESSION_TOKEN), and every node's URLs would " +
			"end with them. Use a lasting key: access_key and secret_key in s3 come before the AWS_* variables")
	case len(s.AccessKey) > longestKey || len(s.SecretKey) > longestKey:
		return Settings{}, fmt.Errorf("each half of an S3 key takes at most %d bytes", longestKey)
	case !accessKeyPattern.MatchString(s.AccessKey):
		return Settings{}, errors.New("the S3 access key holds white space, a slash, a comma or a character outside ASCII")
	}
	return s, nil
}

// isTemporaryAtAWS knows the prefix of the keys that AWS hands out with a token. Elsewhere any key may start so.
func isTemporaryAtAWS(s Settings) bool {
	return strings.HasPrefix(s.AccessKey, "ASIA") && strings.HasSuffix(s.Endpoint, ".amazonaws.com")
}

// parseEndpoint drops a default port, as clients leave that out of the Host header that is signed.
// Its errors do not repeat the text, which may hold a password.
func parseEndpoint(setting, text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("the S3 %s must be a URL such as https://s3.example.com", setting)
	}
	if address.User != nil || strings.Trim(address.Path, "/") != "" || address.RawQuery != "" || address.Fragment != "" {
		return nil, fmt.Errorf("the S3 %s takes only a scheme, a host and a port; the bucket is a setting of its own", setting)
	}
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return &url.URL{Scheme: address.Scheme, Host: strings.TrimSuffix(strings.ToLower(address.Host), defaultPort)}, nil
}
