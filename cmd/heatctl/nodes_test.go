package main

import (
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/deployment/deploymenttest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/node"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/project"
)

func TestANodeThatCannotBeReadHidesNoOther(t *testing.T) {
	cloud := deploymenttest.NewProject()
	process := cloud.NewProcess(deploymenttest.Never)
	var damaged *node.Node
	for _, name := range []string{"web-1", "web-2"} {
		var err error
		damaged, err = process.Nodes.Create(t.Context(), node.Spec{Name: name})
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := cloud.Store.Put(t.Context(), damaged.Container(), "node", []byte("{")); err != nil {
		t.Fatal(err)
	}
	for line, want := range map[string]struct {
		code  int
		shown string
	}{
		"nodes": {exitFailed, "web-1"}, "nodes web-*": {exitFailed, "web-1"}, "nodes web-1,web-2": {exitFailed, "web-1"},
		"history": {exitFailed, "OUTCOME"}, "run web-* -- true": {exitNotRun, ""}, "run web-1,web-2 -- true": {exitNotRun, ""},
	} {
		var stdout, stderr strings.Builder
		a := &app{stdout: &stdout, stderr: &stderr, project: &project.Project{Nodes: process.Nodes, Deployer: process.Deployer}}
		code := execute(t.Context(), a, strings.Fields(line))
		namedOnce := strings.Count(stderr.String(), damaged.ID+"/node is damaged") == 1
		if code != want.code || !strings.Contains(stdout.String(), want.shown) || !namedOnce {
			t.Errorf("%s: code %d, %q and %q", line, code, stdout.String(), stderr.String())
		}
	}
}
