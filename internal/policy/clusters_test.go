package policy

import (
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
)

var sampleClusters = directory{all: []senlin.Cluster{
	{ID: "db01", Name: "web", Project: "ours"},
	{ID: "aa01", Name: "duplicate", Project: "ours"},
	{ID: "aa02", Name: "duplicate", Project: "ours"},
}}

func attachedTo(ids ...string) (attachments []Attachment) {
	for _, id := range ids {
		attachments = append(attachments, sampleClusters.attachment(sampleClusters.matching(id)[0], true))
	}
	return attachments
}

func bindingsTo(clusters ...string) (bindings []Binding) {
	for _, cluster := range clusters {
		bindings = append(bindings, Binding{cluster, true})
	}
	return bindings
}

func TestResolve(t *testing.T) {
	for _, c := range []struct{ bindings, attached, want, refusal string }{
		{bindings: "web AA02", want: "db01 aa02"},
		{bindings: "duplicate", attached: "aa02", want: "aa02"},
		{bindings: "duplicate aa01", attached: "aa01 aa02", want: "aa02 aa01"},
		{bindings: "duplicate", refusal: `2 clusters are named "duplicate"; give one of their ids: aa01, aa02`},
		{bindings: "duplicate", attached: "aa01 aa02", refusal: "2 clusters are named"},
		{bindings: "db", refusal: `no cluster with the name or id "db"`},
		{bindings: "Web", refusal: `did you mean "web"?`},
		{bindings: "web db01", refusal: "has two bindings"},
	} {
		targets, err := sampleClusters.resolve(bindingsTo(strings.Fields(c.bindings)...), attachedTo(strings.Fields(c.attached)...))
		var ids []string
		for _, target := range targets {
			ids = append(ids, target.Cluster.ID)
		}
		if c.refusal != "" && (err == nil || !strings.Contains(err.Error(), c.refusal)) || c.refusal == "" && (err != nil || strings.Join(ids, " ") != c.want) {
			t.Errorf("%+v: got %v, %v", c, ids, err)
		}
	}
}

func TestBindingsKeepTheUsersWords(t *testing.T) {
	for _, c := range []struct{ attached, known, want string }{
		{"db01 aa01", "", "web aa01"},
		{"db01", "DB01 web", "DB01"},
		{"db01", "web db01", "web"},
		{"db01", "old-name", "web"},
		{"aa02", "duplicate", "duplicate"},
		{"aa01 aa02", "duplicate", "duplicate aa02"},
		{"aa01 aa02", "duplicate aa01", "aa01 duplicate"},
	} {
		got := (&Policy{Attachments: attachedTo(strings.Fields(c.attached)...)}).Bindings(bindingsTo(strings.Fields(c.known)...))
		if !slices.Equal(got, bindingsTo(strings.Fields(c.want)...)) {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
