package node

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAuthoritiesAreChosenFromALargeFile(t *testing.T) {
	public, key, _ := ed25519.GenerateKey(nil)
	var all []*x509.Certificate
	for i := range 60 {
		template := &x509.Certificate{Subject: pkix.Name{CommonName: fmt.Sprint(i)}, NotAfter: time.Now().Add(time.Hour)}
		raw, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
		if err != nil {
			t.Fatal(err)
		}
		certificate, _ := x509.ParseCertificate(raw)
		all = append(all, certificate)
	}
	for name, c := range map[string]struct {
		system, signers, want []*x509.Certificate
		unreached             []string
		warning               string
	}{
		"one was added to the system's":   {system: all[1:], want: all[:1]},
		"the system has that one too":     {system: all, signers: all[:1], want: all[:1]},
		"its successor signs nothing yet": {system: all[2:], signers: all[:1], want: all[:2]},
		"the system has none":             {signers: all[:1], want: all[:1], warning: "given 1 of its 60"},
		"the store is out of reach":       {system: all, unreached: []string{"store"}, warning: "certificate of store could not be checked"},
	} {
		system := x509.NewCertPool()
		for _, certificate := range c.system {
			system.AddCert(certificate)
		}
		given, warning := chooseAuthorities(all, c.signers, system, c.unreached)
		got := parseCertificates(given)
		if !slices.EqualFunc(got, c.want, (*x509.Certificate).Equal) || (warning == "") != (c.warning == "") || !strings.Contains(warning, c.warning) {
			t.Errorf("%s: got %d authorities and %q", name, len(got), warning)
		}
	}
}
