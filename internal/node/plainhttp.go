package node

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
)

// PlainHTTPError is a new node that was refused, since its machine would fetch runs without TLS.
type PlainHTTPError struct{ host string }

func (e *PlainHTTPError) Error() string {
	return fmt.Sprintf("machines would reach the object store at http://%s without TLS, so anyone on the path could run code on them as root. "+
		"Set node_object_store_url to the store's https address. If you trust the whole network between them, set allow_http = true in the provider block", e.host)
}

// CheckTransport returns a *PlainHTTPError if no new node may be made. It makes no request to the store.
func (n *Nodes) CheckTransport(ctx context.Context) error {
	if n.allowHTTP {
		return nil
	}
	addresses, err := n.store.Addresses(ctx)
	if err != nil {
		return err
	}
	keystone, err := n.cloud.AuthURL(ctx)
	if err != nil {
		return err
	}
	return checkTransport(addresses.Machines, keystone)
}

// checkTransport lets a cloud pass whose Keystone is plain HTTP too: whoever is on its network has the password anyway.
func checkTransport(storeAddress, keystoneAddress string) error {
	storeURL, storeErr := url.Parse(storeAddress)
	keystoneURL, keystoneErr := url.Parse(keystoneAddress)
	if storeErr != nil || keystoneErr != nil {
		return errors.New("the address of the object store or of Keystone is not a URL")
	}
	if storeURL.Scheme == "https" || isLoopback(storeURL.Hostname()) || keystoneURL.Scheme == "http" {
		return nil
	}
	return &PlainHTTPError{storeURL.Host}
}

// isLoopback asks no name server, as a machine's may answer differently.
func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	if err != nil {
		return strings.EqualFold(host, "localhost")
	}
	return address.IsLoopback()
}
