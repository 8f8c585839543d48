//go:build acceptance

package provider_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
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
	lab.Write(heldStackBlock("pre-create", `parameters = { value = "second" }`+"\n"+`timeouts { update = "3s" }`))
	lab.ApplyFails("timed out while the stack app was CREATE_IN_PROGRESS")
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
	lab.Write(stackBlock(""))
	acctest.Contains(t, lab.Apply(), "must be replaced", "It is CREATE_FAILED")
	lab.Expect(stackAddress, "status", "CREATE_COMPLETE")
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

	// Heat does not show a hidden value, so only the mark tells that the killed apply had sent it.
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

// Of each kind of write, the proxy loses the first on its way to Heat, and the reply to the second.
func TestAccStackLostReplies(t *testing.T) {
	t.Parallel()
	lab := newStackLab(t)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", acctest.Port(t, acctest.HeatPort))})
	var lock sync.Mutex
	writes := map[string]int{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet || strings.HasSuffix(r.URL.Path, "/preview") {
			proxy.ServeHTTP(w, r)
			return
		}
		lock.Lock()
		writes[r.Method]++
		arrives := writes[r.Method]%2 == 0
		lock.Unlock()
		if arrives {
			proxy.ServeHTTP(httptest.NewRecorder(), r)
		}
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer server.Close()
	write := func(value string) {
		lab.Write(fmt.Sprintf("provider \"heat\" {\n endpoint_overrides = { orchestration = %q }\n}\n", server.URL+"/v1/"+lab.project.ID),
			stackBlock(`parameters = { value = "`+value+`" }`))
	}
	lab.WriteFile("main.yaml", heldStackTemplate)
	write("first")
	lab.Apply()
	lab.Expect(stackAddress, "id", lab.find().ID)
	write("second")
	lab.Apply()
	lab.Expect(stackAddress, "outputs.value.value", "second")
	lab.expectUpdates(1)
	lab.Destroy()
	lock.Lock()
	defer lock.Unlock()
	if got := fmt.Sprint(writes); got != "map[DELETE:2 PATCH:2 POST:2]" || lab.find().ID != "" {
		t.Fatalf("writes: %s; left: %+v", got, lab.find())
	}
}
