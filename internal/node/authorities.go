package node

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const (
	// maxAuthorityBytes leaves room in user data, which holds the authorities twice.
	maxAuthorityBytes = 16 << 10
	handshakeTimeout  = 10 * time.Second
)

// authorities returns those of the cloud's certificate authorities that a machine is given to reach some URLs, and a
// warning if one that it needs may be left out.
func (n *Nodes) authorities(ctx context.Context, urls ...string) (given, warning string, err error) {
	file, err := n.cloud.Authorities(ctx)
	if err != nil || len(file) <= maxAuthorityBytes {
		return file, "", err
	}
	// If only machines reach their address for the store, ours is likely to have the same authority.
	addresses, err := n.store.Addresses(ctx)
	if err != nil {
		return "", "", err
	}
	all := parseCertificates(file)
	var signers []*x509.Certificate
	var unreached []string
	for _, text := range append(urls, addresses.Own) {
		target, err := url.Parse(text)
		if err != nil || target.Scheme != "https" {
			continue
		}
		found, err := n.chains.Get(ctx, target.Host, func() ([]*x509.Certificate, error) { return signersOf(ctx, target.Host, all) })
		signers = append(signers, found...)
		if err != nil && !slices.Contains(unreached, target.Host) {
			unreached = append(unreached, target.Host)
		}
	}
	system, err := x509.SystemCertPool()
	if err != nil {
		system = x509.NewCertPool()
	}
	given, warning = chooseAuthorities(all, signers, system, unreached)
	return given, warning, nil
}

// signersOf returns the chains that lead from a host's certificate to any of the authorities.
func signersOf(ctx context.Context, host string, authorities []*x509.Certificate) ([]*x509.Certificate, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, "https://"+host+"/", nil)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	for _, authority := range authorities {
		roots.AddCert(authority)
	}
	transport := http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: roots}}
	response, err := transport.RoundTrip(request)
	if _, unknown := errors.AsType[x509.UnknownAuthorityError](err); unknown {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return slices.Concat(response.TLS.VerifiedChains...), response.Body.Close()
}

// chooseAuthorities picks from a CA file that is too large for user data. It takes the authorities that are among the
// signers or issued one, and if they are few, those that the system does not have: an image has the public ones.
func chooseAuthorities(all, signers []*x509.Certificate, system *x509.CertPool, unreached []string) (given, warning string) {
	var needed, private strings.Builder
	for _, authority := range all {
		text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: authority.Raw})
		extended := system.Clone()
		extended.AddCert(authority)
		signs := slices.ContainsFunc(signers, func(signer *x509.Certificate) bool {
			return signer.Equal(authority) || bytes.Equal(signer.RawIssuer, authority.RawSubject)
		})
		if signs {
			needed.Write(text)
		} else if !extended.Equal(system) && time.Now().Before(authority.NotAfter) {
			private.Write(text)
		}
	}
	given = needed.String()
	var causes []string
	if needed.Len()+private.Len() <= maxAuthorityBytes/2 {
		given += private.String()
	} else if private.Len() > 0 {
		causes = append(causes, "Some that this computer does not know as public were left out.")
	}
	if len(unreached) > 0 {
		causes = append(causes, fmt.Sprintf("The certificate of %s could not be checked from here, so its authority may be missing.", strings.Join(unreached, " and ")))
	}
	if len(causes) > 0 {
		warning = fmt.Sprintf("The cloud's CA file is too large for user data, so the node was given %d of its %d authorities, with all that were seen to sign "+
			"for the object store, the mirror or the proxy. %s If the image lacks one that it needs, set cacert_file to a file of at most 16 KiB and replace the node.",
			len(parseCertificates(given)), len(all), strings.Join(causes, " "))
	}
	return given, warning
}

// parseCertificates passes over repeats, and over what Go cannot read, as the agent would.
func parseCertificates(text string) (certificates []*x509.Certificate) {
	for block, rest := pem.Decode([]byte(text)); block != nil; block, rest = pem.Decode(rest) {
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err == nil && !slices.ContainsFunc(certificates, certificate.Equal) {
			certificates = append(certificates, certificate)
		}
	}
	return certificates
}
