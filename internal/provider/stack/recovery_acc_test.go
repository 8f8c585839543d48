//go:build acceptance

package stack_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

const heldStackTemplate = hotVersion + `
parameters:
  value: {type: string, hidden: true, default: unset}
  fail: {type: boolean, default: false}
resources:
  thing: {type: OS::Heat::TestResource, properties: {value: {get_param: value}, fail: {get_param: fail}}}
outputs:
  value: {value: {get_attr: [thing, output]}}
`

// heldStackBlock is a stack whose action stays in progress until the test releases the hook.
func heldStackBlock(hook, arguments string) string {
	return stackBlock(`environment = "resource_registry: {resources: {thing: {hooks: ` + hook + `}}}"` + "\n" + arguments)
}

func awaitStackLog(t *testing.T, apply *acctest.Process, phrase string) {
	t.Helper()
	acctest.Eventually(t, "the log says "+phrase, func() bool { return apply.Exited() || strings.Contains(apply.Output(), phrase) })
	acctest.Contains(t, apply.Output(), phrase)
}

func expectStackCommandSucceeds(t *testing.T, apply *acctest.Process) {
	t.Helper()
	if printed, code := apply.Wait(); code != 0 {
		t.Fatal(printed)
	}
}

const stackIsWaiting = "Waiting for the stack's action in progress"

func TestAccStackInterrupted(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	lab.WriteFile("main.yaml", heldStackTemplate)
	lab.Write(heldStackBlock("pre-create", `parameters = { value = "first" }`))
	apply := lab.startLogged()
	awaitStackLog(t, apply, "paused until Hook")
	apply.Interrupt()
	printed, _ := apply.Wait()
	acctest.Contains(t, printed, "Warning: Stopped waiting for the stack app")
	lab.Expect(stackAddress, "status", "CREATE_IN_PROGRESS")
	if status := lab.State()[stackAddress].Status; status != "" {
		t.Fatalf("the stack is %s", status)
	}

	// A change waits its turn, and is not recorded if its turn does not come.
	lab.Write(heldStackBlock("pre-create", `parameters = { value = "second" }`+"\n"+`timeouts { update = "1s" }`))
	lab.ApplyFails("timed out")
	lab.Expect(stackAddress, "parameters.value.value", "first")
	lab.Write(heldStackBlock("pre-create", `parameters = { value = "second" }`))
	apply = lab.startLogged()
	awaitStackLog(t, apply, stackIsWaiting)
	lab.expectUpdates(0)
	lab.release("pre-create")
	expectStackCommandSucceeds(t, apply)
	lab.Expect(stackAddress, "outputs.value.value", "second")
	lab.expectUpdates(1)
}

func TestAccStackWithoutWaiting(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	lab.WriteFile("main.yaml", heldStackTemplate)
	lab.Write(heldStackBlock("pre-create", "wait = false\nparameters = { fail = true }"))
	lab.Apply()
	lab.Expect(stackAddress, "status", "CREATE_IN_PROGRESS")
	lab.PlanIsEmpty()
	lab.release("pre-create")
	lab.awaitStatus("CREATE_FAILED")
	lab.Write(heldStackBlock("pre-create", `timeouts { create = "1s" }`))
	lab.ApplyFails("must be replaced", "It is CREATE_FAILED", "waiting while the stack app is CREATE_IN_PROGRESS: timed out")
	if instance := lab.State()[stackAddress]; instance.Status != "tainted" || lab.Attr(stackAddress, "id") != lab.find().ID {
		t.Fatalf("after the timeout: %+v", instance)
	}

	// A destroy waits for the action too.
	lab.Env = append(lab.Env, "TF_LOG_PROVIDER=INFO")
	destroy := lab.Start("destroy", "-auto-approve")
	awaitStackLog(t, destroy, stackIsWaiting)
	lab.release("pre-create")
	expectStackCommandSucceeds(t, destroy)
	lab.awaitStatus("")
}

func TestAccStackKilledAndTakenOver(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	write := func(lab stackLab, owner, hook, value string) {
		lab.WriteFile("main.yaml", heldStackTemplate)
		lab.Write(fmt.Sprintf("provider \"heat\" { owner = %q }\n", owner),
			heldStackBlock(hook, fmt.Sprintf("parameters_wo = { value = %q }\nparameters_wo_version = %[1]q", value)))
	}
	const owner = "team a, prod"
	write(lab, owner, "pre-create", "first")
	apply := lab.Start("apply", "-auto-approve")
	lab.awaitPause()
	apply.Kill()
	id := lab.find().ID

	other := lab.elsewhere()
	write(other, "somebody else", "pre-create", "first")
	other.ApplyFails("already exists", fmt.Sprintf("import { to = heat_stack.NAME id = %q }", id))

	apply = lab.startLogged()
	awaitStackLog(t, apply, stackIsWaiting)
	lab.release("pre-create")
	expectStackCommandSucceeds(t, apply)
	lab.Expect(stackAddress, "id", id)
	lab.expectUpdates(1) // the fresh claim

	// Heat does not show a hidden value, so only the provider's tag tells that the killed apply had sent it.
	write(lab, owner, "pre-update", "second")
	apply = lab.Start("apply", "-auto-approve")
	lab.awaitPause()
	apply.Kill()
	apply = lab.startLogged()
	awaitStackLog(t, apply, stackIsWaiting)
	lab.release("pre-update")
	expectStackCommandSucceeds(t, apply)
	lab.Expect(stackAddress, "outputs.value.value", "second")
	lab.expectUpdates(2)
	lab.PlanIsEmpty()

	write(other, owner, "pre-create", "second")
	other.Apply()
	acctest.Contains(t, lab.Run(0, "destroy", "-auto-approve", "-refresh=false"), "has been taken over")
	other.Expect(stackAddress, "id", lab.find().ID)
	other.Destroy()
	lab.awaitStatus("")
}

// behindProxy returns a provider block whose requests to Heat go through handle.
func (l stackLab) behindProxy(handle func(w http.ResponseWriter, r *http.Request, upstream http.Handler)) string {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", acctest.Port(l.t, acctest.HeatPort))})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, proxy) }))
	l.t.Cleanup(server.Close)
	return fmt.Sprintf("provider \"heat\" {\n endpoint_overrides = { orchestration = %q }\n}\n", server.URL+"/v1/"+l.project.ID)
}

// Of each kind of write, the proxy loses the first on its way to Heat, and the reply to the second.
func TestAccStackLostReplies(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	var lock sync.Mutex
	writes := map[string]int{}
	provider := lab.behindProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		if r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "/preview") {
			upstream.ServeHTTP(w, r)
			return
		}
		lock.Lock()
		writes[r.Method]++
		arrives := writes[r.Method]%2 == 0
		lock.Unlock()
		if arrives {
			upstream.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	write := func(value string) {
		lab.Write(provider, stackBlock(`parameters = { value = "`+value+`" }`))
	}
	lab.WriteFile("main.yaml", heldStackTemplate)
	write("first")
	lab.Apply()
	lab.Expect(stackAddress, "id", lab.find().ID)
	write("second")
	lab.Apply()
	lab.Expect(stackAddress, "outputs.value.value", "second")
	lab.expectUpdates(1)
	ref := lab.find().StackRef
	lab.Destroy()
	events, err := lab.project.Heat.StackEvents(t.Context(), ref, "", false)
	acctest.Must(t, err)
	deletes := slices.DeleteFunc(events, func(event heat.StackEvent) bool { return event.Reason != "Stack DELETE started" })
	lock.Lock()
	defer lock.Unlock()
	if writes[http.MethodPost] != 2 || writes[http.MethodPatch] != 2 || len(deletes) != 1 {
		t.Fatalf("writes: %v; deletes started: %v", writes, deletes)
	}
}

// Heat goes on listing a stack for a moment after DELETE_COMPLETE. The proxy stretches that moment until it is deleted again.
func TestAccStackNameStillHeldByADeletedStack(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	var released atomic.Bool
	provider := lab.behindProxy(func(w http.ResponseWriter, r *http.Request, upstream http.Handler) {
		switch {
		case r.Method == http.MethodDelete:
			released.Store(true)
			upstream.ServeHTTP(w, r)
		case r.URL.Query().Get("name") == "app" && !released.Load():
			_, _ = io.WriteString(w, `{"stacks": [{"id": "0b0e7f0c-5d0a-4c53-9d55-3f0c2f1f7a10", "stack_name": "app", "stack_status": "DELETE_COMPLETE"}]}`)
		default:
			upstream.ServeHTTP(w, r)
		}
	})
	lab.WriteFile("main.yaml", hotVersion)
	lab.Write(provider, stackBlock(""))
	lab.Apply()
	lab.Expect(stackAddress, "id", lab.find().ID)
}
