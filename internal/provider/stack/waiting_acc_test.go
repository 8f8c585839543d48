//go:build acceptance

package stack_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
)

func isStackPoll(r *http.Request) bool {
	return r.Method == http.MethodGet && r.URL.Query().Has("resolve_outputs")
}

func isStackUpdate(r *http.Request) bool {
	return r.Method == http.MethodPatch && !strings.HasSuffix(r.URL.Path, "/preview")
}

// After each update or delete the proxy gives the last poll from before it, a few times over.
func TestAccStackLaggingPolls(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	var lock sync.Mutex
	var earlier map[string]any
	lagging, deletes := 0, 0
	provider := lab.behindProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		lock.Lock()
		defer lock.Unlock()
		// After DELETE_COMPLETE, a Heat that is slow to free the name is rightly asked again.
		if r.Method == http.MethodDelete && earlier["stack_status"] != "DELETE_COMPLETE" {
			deletes++
		}
		if isStackUpdate(r) || r.Method == http.MethodDelete {
			lagging = 5
		}
		if !isStackPoll(r) {
			upstream.ServeHTTP(w, r)
			return
		}
		recorded := httptest.NewRecorder()
		upstream.ServeHTTP(recorded, r)
		var reply map[string]map[string]any
		if err := json.Unmarshal(recorded.Body.Bytes(), &reply); err != nil {
			t.Errorf("%v: %s", err, recorded.Body)
			return
		}
		if lagging == 0 {
			earlier = reply["stack"]
		} else if lagging--; lagging < 4 { // the first has the old tags too
			earlier["tags"] = reply["stack"]["tags"]
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"stack": earlier})
	})
	lab.WriteFile("main.yaml", heldStackTemplate)
	write := func(arguments string) { lab.Write(provider, heldStackBlock("pre-update", arguments)) }
	write(`parameters = { value = "first" }`)
	lab.Apply()

	write(`parameters = { value = "second" }`)
	apply := lab.startLogged()
	awaitStackLog(t, apply, "paused until Hook")
	lab.release("pre-update")
	expectStackCommandSucceeds(t, apply)
	lab.Expect(stackAddress, "status", "UPDATE_COMPLETE")
	lab.Expect(stackAddress, "outputs.value.value", "second")

	write(`parameters = { value = "third" }` + "\nwait = false")
	lab.Apply()
	lab.Expect(stackAddress, "status", "UPDATE_IN_PROGRESS")
	lab.release("pre-update")
	lab.awaitStatus("UPDATE_COMPLETE")
	lab.expectUpdates(2)

	lab.Destroy()
	lock.Lock()
	defer lock.Unlock()
	if deletes != 1 {
		t.Fatalf("%d deletes were sent", deletes)
	}
}

// Heat accepts and drops an update that loses a race. The proxy has Heat take the winner in its place.
func TestAccStackUpdateThatAnotherDisplaces(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	var once sync.Once
	provider := lab.behindProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if isStackUpdate(r) {
			once.Do(func() {
				const theirs = `{"parameters": {"value": "theirs"}}`
				r.Body, r.ContentLength = io.NopCloser(strings.NewReader(theirs)), int64(len(theirs))
			})
		}
		upstream.ServeHTTP(w, r)
	})
	lab.WriteFile("main.yaml", heldStackTemplate)
	lab.Write(provider, stackBlock(`parameters = { value = "first" }`))
	lab.Apply()
	lab.Write(provider, stackBlock(`parameters = { value = "second" }`))
	lab.ApplyFails("took the place of this update")
	lab.Apply()
	lab.Expect(stackAddress, "outputs.value.value", "second")
}

func TestAccStackIsReplacedOnlyIfItsCreateFailed(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ arguments, status, plan string }{
		"update failed":      {"", "UPDATE_FAILED", "will be updated in-place"},
		"update rolled back": {"rollback_on_failure = true", "ROLLBACK_COMPLETE", "will be updated in-place"},
		"create rolled back": {"rollback_on_failure = true\nparameters = { fail = true }", "ROLLBACK_COMPLETE", "must be replaced"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lab := newStackLab(t)
			lab.WriteFile("main.yaml", heldStackTemplate)
			lab.Write(heldStackBlock("pre-create", "wait = false\n"+c.arguments))
			lab.Apply()
			lab.Expect(stackAddress, "status", "CREATE_IN_PROGRESS")
			lab.release("pre-create")
			if strings.HasPrefix(name, "update") {
				lab.awaitStatus("CREATE_COMPLETE")
				lab.request(http.MethodPatch, map[string]any{"template": strings.Replace(heldStackTemplate, "resources:",
					"resources:\n  bad: {type: OS::Heat::TestResource, properties: {fail: true}}", 1)})
			}
			acctest.Eventually(t, "the stack is "+c.status, func() bool { return string(lab.find().Status) == c.status })
			lab.PlanChanges(c.plan)
		})
	}
}

func TestAccStackSurvivesAFailedTakeOver(t *testing.T) {
	t.Parallel()
	first := newStackLab(t)
	second := first.elsewhere()
	write := func(lab stackLab, more string) {
		lab.WriteFile("main.yaml", hotVersion+"resources:\n  key: {type: OS::Heat::RandomString}\n"+more)
		lab.Write(`provider "heat" { owner = "prod" }`, stackBlock(""))
	}
	write(first, "")
	first.Apply()
	write(second, "  bad: {type: OS::Heat::TestResource, properties: {fail: true}}")
	second.ApplyFails("Test Resource failed bad", "The next apply takes it over again")
	write(second, "")
	acctest.Contains(t, second.Apply(), "1 added, 0 changed, 0 destroyed")
	second.Expect(stackAddress, "id", first.Attr(stackAddress, "id"))
	second.PlanIsEmpty()
}

// Heat fails no delete on demand, so the proxy shows the stack as if it had.
func TestAccStackThatFailedToDeleteIsMadeAnew(t *testing.T) {
	t.Parallel()
	first := newStackLab(t)
	first.WriteFile("main.yaml", hotVersion)
	first.Write(`provider "heat" { owner = "prod" }`, stackBlock(""))
	first.Apply()

	second := first.elsewhere()
	var deleted atomic.Bool
	provider := second.behindProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if r.Method == http.MethodDelete {
			deleted.Store(true)
		}
		if deleted.Load() {
			upstream.ServeHTTP(w, r)
			return
		}
		reply := httptest.NewRecorder()
		upstream.ServeHTTP(reply, r)
		w.WriteHeader(reply.Code)
		_, _ = io.WriteString(w, strings.ReplaceAll(reply.Body.String(), "CREATE_COMPLETE", "DELETE_FAILED"))
	})
	second.WriteFile("main.yaml", hotVersion)
	second.Write(strings.Replace(provider, "{", "{\n  owner = \"prod\"\n", 1), stackBlock(""))
	second.Apply()
	second.Expect(stackAddress, "id", second.find().ID)
	if second.find().ID == first.Attr(stackAddress, "id") {
		t.Fatal("the stack that failed to delete was kept")
	}
	second.PlanIsEmpty()
}
