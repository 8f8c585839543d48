package node_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// laggingContainers lists no container, and cannot read one of them.
type laggingContainers struct {
	store.Store
	unreadable string
}

func (laggingContainers) ListContainers(context.Context, string) ([]string, error) { return nil, nil }

func (s laggingContainers) Get(ctx context.Context, container, name string, limit int64) (store.Object, error) {
	if container == s.unreadable {
		return store.Object{}, errors.New("a disk has failed")
	}
	return s.Store.Get(ctx, container, name, limit)
}

func TestSelect(t *testing.T) {
	project := deploymenttest.NewProject()
	process := project.NewProcess(deploymenttest.Never)
	made := map[string]*node.Node{}
	for _, name := range []string{"web-2", "web-1", "web-eu/1", "db", "db0", "db[0]"} {
		var err error
		made[name], err = process.Nodes.Create(t.Context(), node.Spec{Name: name})
		if err != nil {
			t.Fatal(err)
		}
	}
	expect := func(nodes *node.Nodes, selection, want string) {
		t.Helper()
		chosen, err := nodes.Select(t.Context(), selection)
		var names []string
		for _, one := range chosen {
			names = append(names, one.Name)
		}
		right := strings.Join(names, " ") == want
		if err != nil {
			phrase, wantsError := strings.CutPrefix(want, "!")
			right = wantsError && strings.Contains(err.Error(), phrase)
		}
		if !right {
			t.Errorf("%q gives %q and %v, want %q", selection, names, err, want)
		}
	}
	for selection, want := range map[string]string{
		"web-*, db":                    "db web-1 web-2 web-eu/1",
		"web-1,web-?," + made["db"].ID: "db web-1 web-2",
		"db[0]":                        "db[0]",
		"db[0-9]":                      "db0",
		"web-*,cache-*":                `!"cache-*" matches none of the project's 6 nodes`,
		"web-1,wbe-2":                  `!did you mean "web-2"?`,
		"web-1,":                       "!empty entry",
		"web-[":                        "!not a valid pattern",
		strings.Repeat("db,", 2000):    "!more than 2000",
	} {
		expect(process.Nodes, selection, want)
	}

	lagging := laggingContainers{Store: project.Store}
	expect(node.New(node.Config{Store: lagging}), "web-?", "web-1 web-2")
	lagging.unreadable = made["web-2"].Container()
	expect(node.New(node.Config{Store: lagging}), "web-?", "!a disk has failed")
}
