package deployment_test

import (
	"context"
)

func (c *process) AuthURL(context.Context) (string, error) { return "https://keystone.invalid", nil }
