package senlin

import (
	"context"
	"fmt"
	"slices"
)

// Cluster is a group of nodes made from one profile.
type Cluster struct {
	ID, Name, Project string
	Status            string
	StatusReason      string   `json:"status_reason"`
	ProfileID         string   `json:"profile_id"`
	DesiredCapacity   int64    `json:"desired_capacity"`
	MinSize           int64    `json:"min_size"`
	MaxSize           int64    `json:"max_size"`
	NodeIDs           []string `json:"nodes"`
	// BindingIDs are not the ids of policies, whatever Senlin calls them.
	BindingIDs []string `json:"policies"`
}

func (c Cluster) String() string { return fmt.Sprintf("cluster %q (%s)", c.Name, c.ID) }

// Binding is one policy attached to one cluster.
type Binding struct {
	ID         string
	PolicyID   string `json:"policy_id"`
	PolicyName string `json:"policy_name"`
	PolicyType string `json:"policy_type"`
	Enabled    bool
}

// Clusters lists the project's clusters, oldest first. Senlin does not page unless it is asked to.
func (c *Client) Clusters(ctx context.Context) ([]Cluster, error) {
	scope, err := c.api.Cloud.Scope(ctx)
	if err != nil {
		return nil, err
	}
	var reply struct{ Clusters []Cluster }
	err = c.get(ctx, &reply, nil, "clusters")
	return slices.DeleteFunc(reply.Clusters, func(cluster Cluster) bool { return cluster.Project != scope.ProjectID }), err
}

// Bindings lists what is attached to a cluster.
func (c *Client) Bindings(ctx context.Context, clusterID string) ([]Binding, error) {
	var reply struct {
		Bindings []Binding `json:"cluster_policies"`
	}
	err := c.get(ctx, &reply, nil, "clusters", clusterID, "policies")
	return reply.Bindings, err
}
