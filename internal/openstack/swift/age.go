package swift

import (
	"context"
	"net/http"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

// ObjectAge goes by the store's clock alone.
func (c *Client) ObjectAge(ctx context.Context, container, name string) (age time.Duration, found bool, err error) {
	header, err := c.head(ctx, container, name)
	if err != nil {
		return 0, false, openstack.IgnoreNotFound(err)
	}
	if modified, unknown := http.ParseTime(header.Get("Last-Modified")); unknown == nil {
		age = clockIn(header).Sub(modified)
	}
	return age, true, nil
}
