package openstack

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/charset"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/logging"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/quickack"
)

// httpClient also returns the certificate authorities that it was told to trust, as PEM.
func (s Settings) httpClient() (http.Client, []byte, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: s.Insecure != nil && *s.Insecure}
	authorities, err := readPEM("CA certificate", s.CACert)
	if err != nil {
		return http.Client{}, nil, err
	}
	if s.CACert != "" {
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return http.Client{}, nil, errors.New("the CA certificate setting holds no PEM certificate")
		}
	}
	if s.ClientCert == "" && s.ClientKey != "" {
		return http.Client{}, nil, errors.New("a client key is set without its certificate (cert, OS_CERT)")
	}
	if s.ClientCert != "" {
		certificate, certErr := readPEM("client certificate", s.ClientCert)
		key, keyErr := readPEM("client key", cmp.Or(s.ClientKey, s.ClientCert)) // one file may hold both
		if err := cmp.Or(certErr, keyErr); err != nil {
			return http.Client{}, nil, err
		}
		pair, err := tls.X509KeyPair(certificate, key)
		if err != nil {
			return http.Client{}, nil, fmt.Errorf("loading the client certificate and key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config
	transport.MaxIdleConnsPerHost = 32
	transport.DialContext = quickack.Wrap(transport.DialContext)
	return http.Client{
		Transport: loggingTransport{transport},
		// Go would turn a redirected write into a GET, and report success.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, authorities, nil
}

// readPEM takes PEM text or the path of a file that holds it.
func readPEM(what, setting string) ([]byte, error) {
	if setting == "" || strings.Contains(setting, "-----BEGIN") {
		return []byte(setting), nil
	}
	data, err := bounded.ReadFile(setting, maxSettingsFileBytes)
	if failure, ok := errors.AsType[*fs.PathError](err); ok && what == "client key" {
		err = failure.Err // the "path" may be a key without its PEM header
	}
	if err != nil {
		return nil, fmt.Errorf("reading the %s: %w", what, err)
	}
	return charset.Decode(data), nil
}

// loggingTransport logs no header and no body, as both hold secrets.
type loggingTransport struct{ next http.RoundTripper }

func (t loggingTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if stream, ok := request.Body.(*streamBody); ok { // gophercloud has no way to give a length, and quotas go by it
		request = request.Clone(request.Context())
		request.ContentLength = stream.size
	}
	start := time.Now()
	response, err := t.next.RoundTrip(request)
	fields := map[string]any{"method": request.Method, "url": withoutSignature(request.URL), "duration_ms": time.Since(start).Milliseconds()}
	if err != nil {
		fields["error"] = err.Error()
	} else {
		fields["status"], fields["request_id"] = response.StatusCode, requestID(response.Header)
	}
	logging.Debug(request.Context(), "OpenStack request", fields)
	return response, err
}

func requestID(header http.Header) string {
	return cmp.Or(header.Get("X-Openstack-Request-Id"), header.Get("X-Trans-Id"), header.Get("X-Amz-Request-Id"))
}
