//go:build acceptance

package deployment_test

import (
	"fmt"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

// requestsOfARun leaves out what the provider asks once for all servers, and its looks while it waits: the reads
// between its first write of the document and its last read of the result.
func requestsOfARun(trace []acctest.Exchange) (requests []acctest.Exchange) {
	published := slices.IndexFunc(trace, func(e acctest.Exchange) bool { return e.IsWrite() && path.Base(e.Path) == "document" })
	answered := 0
	for i, e := range trace {
		if e.Method == http.MethodGet && strings.HasSuffix(e.Path, "-result") {
			answered = i
		}
	}
	for i, e := range trace {
		forAll := e.Route == acctest.ToKeystone || e.Route == acctest.ToSwift && !strings.Contains(e.Path, "/heat-node-")
		if look := !e.IsWrite() && published < i && i <= answered; !look && !forAll && e.Route != acctest.ToSwiftFromNode {
			requests = append(requests, e)
		}
	}
	return requests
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
		lab.Run(0, "plan", "-refresh=false", "-out=plan")
		defer lab.expectRuns(count)
		return proxy.Trace(func() { lab.Run(0, "apply", "plan") })
	}
	change(1)
	change(1)

	t.Log("one server's run")
	const mostRequests, longestChain = 18, 12
	proxy.Delay(100*time.Millisecond, acctest.ToHeat, acctest.ToSwift) // so that requests which are sent together overlap
	for tries := 1; ; tries++ {
		requests := requestsOfARun(change(1))
		chain := acctest.LongestChain(requests)
		t.Logf("%d requests, %d of them one after another:\n%s", len(requests), chain, describeRequests(requests))
		if len(requests) <= mostRequests && chain <= longestChain {
			break
		}
		if tries == 5 { // on a busy machine what was read grows old, and is read again
			t.Fatalf("want at most %d and %d", mostRequests, longestChain)
		}
	}
	proxy.Delay(0, acctest.ToHeat, acctest.ToSwift)

	t.Log("a small state in a large project lists each of its servers once, and never the project")
	change(8)
	lab.addStrangers(30)
	if ofAServer, ofTheProject := listingsIn(proxy.Trace(lab.PlanIsEmpty)); ofAServer != len(lab.ids) || ofTheProject != 0 {
		t.Fatalf("a plan made %d listings of a server, and %d of the project", ofAServer, ofTheProject)
	}
}
