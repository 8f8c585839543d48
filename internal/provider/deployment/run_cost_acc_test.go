//go:build acceptance

package deployment_test

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// heatCallsOfAChange leaves out the removal of the old config, which goes on beside the wait for the run. That must begin
// before the last call does, so that it adds nothing to the time.
func heatCallsOfAChange(t *testing.T, trace []acctest.Exchange) (calls []acctest.Exchange) {
	var removals []acctest.Exchange
	for _, e := range trace {
		switch {
		case e.Route != acctest.ToHeat:
		case e.Method == http.MethodDelete && strings.Contains(e.Path, "/software_configs/"):
			removals = append(removals, e)
		default:
			calls = append(calls, e)
		}
	}
	last := calls[len(calls)-1]
	if len(removals) != 1 || removals[0].Began.After(last.Began) {
		t.Fatalf("want one config removed before the result is recorded:\n%s", describeRequests(trace))
	}
	return calls
}

func describeRequests(trace []acctest.Exchange) (text string) {
	for _, e := range trace {
		text += fmt.Sprintf("%6d ms %s %s?%s\n", e.Began.Sub(trace[0].Began).Milliseconds(), e.Method, e.Path, e.Query)
	}
	return text
}

func listingsIn(trace []acctest.Exchange) (ofAServer, ofTheProject int) {
	for _, e := range trace {
		switch {
		case e.Method != http.MethodGet || path.Base(e.Path) != "software_deployments":
		case e.Query == "":
			ofTheProject++
		default:
			ofAServer++
		}
	}
	return ofAServer, ofTheProject
}

func TestAccWhatAChangeAndAPlanAsk(t *testing.T) {
	t.Parallel()
	lab := newCostLab(t, 4)
	proxy := lab.project.NewProxy()
	change := func(count int) []acctest.Exchange {
		lab.Write(proxy.Provider(), lab.deployments("app", count, lab.nextCommand()))
		defer lab.expectRuns(count)
		return proxy.Trace(func() { lab.Apply() })
	}
	change(1)

	t.Log("a changed script waits for Heat four times, the plan included")
	// Calls that are sent together must overlap, even if one first reads the store on a busy machine.
	proxy.Delay(4*time.Second, acctest.ToHeat)
	calls := heatCallsOfAChange(t, change(1))
	if chain := acctest.LongestChain(calls); chain > 4 {
		t.Fatalf("%d calls came one after another:\n%s", chain, describeRequests(calls))
	}
	proxy.Delay(0, acctest.ToHeat)

	t.Log("a small state in a large project lists each of its servers once, and never the project")
	change(8)
	lab.addStrangers(30)
	ofAServer, ofTheProject := listingsIn(proxy.Trace(lab.PlanIsEmpty))
	if ofAServer != len(lab.ids) || ofTheProject != 0 {
		t.Fatalf("a plan made %d listings of a server, and %d of the project", ofAServer, ofTheProject)
	}
}
