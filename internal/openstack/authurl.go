package openstack

import (
	"context"
)

// AuthURL returns the address of the Keystone that the provider has signed in to.
func (c *Cloud) AuthURL(ctx context.Context) (string, error) {
	s, err := c.session(ctx)
	if err != nil {
		return "", err
	}
	return s.settings.AuthURL, nil
}
