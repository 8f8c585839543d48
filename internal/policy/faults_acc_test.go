//go:build acceptance

package policy_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/acctest"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/policy"
)

const deletion = "senlin.policy.deletion-1.1"

// meddler stands between a manager and the lab's Senlin, which it reaches through next.
type meddler func(w http.ResponseWriter, r *http.Request, next http.Handler)

func through(t *testing.T, project *acctest.Project, meddle meddler) *policy.Manager {
	acctest.Needs(t, acctest.Senlin)
	next := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: fmt.Sprint("127.0.0.1:", acctest.Port(t, acctest.SenlinPort))})
	next.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { meddle(w, r, next) }))
	t.Cleanup(server.Close)
	return policy.NewManager(openstack.NewCloud(openstack.Options{MaxRetries: openstack.DefaultMaxRetries, Settings: openstack.Settings{
		AuthURL: project.AuthURL, Region: acctest.Region(), Password: acctest.Password,
		User: openstack.Ref{ID: project.UserID}, Project: openstack.Ref{ID: project.ID},
		EndpointOverrides: map[string]string{openstack.Clustering: server.URL},
	}}), &policy.Coordinator{})
}

func queuesAction(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/actions")
}

func answer(w http.ResponseWriter, status int, body string) {
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body)
}

func on(clusters ...string) (bindings []policy.Binding) {
	for _, cluster := range clusters {
		bindings = append(bindings, policy.Binding{Cluster: cluster, Enabled: true})
	}
	return bindings
}

func expect(t *testing.T, cluster *acctest.Cluster, want map[string]bool) {
	t.Helper()
	if got := cluster.Bindings(); !maps.Equal(got, want) {
		t.Fatalf("cluster %s has %v, want %v", cluster.Name, got, want)
	}
}

func expectError(t *testing.T, err error, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", phrases)
	}
	acctest.Contains(t, err.Error(), phrases...)
}

func TestAccLostRepliesAndRequests(t *testing.T) {
	t.Parallel()
	for name, arrives := range map[string]bool{"every write's reply is lost": true, "every write is lost once": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			project := acctest.NewProject(t)
			web := project.NewClusters("web")[0]
			var writes atomic.Int32
			manager := through(t, project, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if r.Method == http.MethodGet || writes.Add(1)%2 == 0 && (!arrives || r.Method == http.MethodDelete) {
					next.ServeHTTP(w, r)
					return
				}
				if arrives {
					next.ServeHTTP(httptest.NewRecorder(), r)
				}
				w.WriteHeader(http.StatusGatewayTimeout)
			})
			made, err := manager.Create(t.Context(), policy.Wanted{Name: "one", Type: deletion, Properties: map[string]any{"grace_period": "3"}, Bindings: on("web")})
			acctest.Must(t, err)
			expect(t, web, map[string]bool{"one": true})
			_, err = manager.Update(t.Context(), made.ID, "two", []policy.Binding{{Cluster: "web"}})
			acctest.Must(t, err)
			expect(t, web, map[string]bool{"two": false})
			_, err = manager.Delete(t.Context(), made.ID)
			acctest.Must(t, err)
			if left, actions := project.Policies(), web.History(); len(left) != 0 || len(actions) != 4 {
				t.Fatalf("want no policy, and one create, attach, update and detach; got %+v and %+v", left, actions)
			}
		})
	}
}

func TestAccNoTwins(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	var creates atomic.Int32
	manager := through(t, project, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost {
			switch creates.Add(1) {
			case 1:
				w.WriteHeader(http.StatusGatewayTimeout)
				return
			case 2: // the first lands only now
				body, _ := io.ReadAll(r.Body)
				late := r.Clone(r.Context())
				late.Body, r.Body = io.NopCloser(strings.NewReader(string(body))), io.NopCloser(strings.NewReader(string(body)))
				next.ServeHTTP(httptest.NewRecorder(), late)
			}
		}
		next.ServeHTTP(w, r)
	})
	late, err := manager.Create(t.Context(), policy.Wanted{Name: "late", Type: deletion})
	acctest.Must(t, err)
	if all := project.Policies(); len(all) != 1 || all[0].ID != late.ID {
		t.Fatalf("want only %s, got %+v", late.ID, all)
	}

	var refused atomic.Int32
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			_, err := manager.Create(t.Context(), policy.Wanted{Name: "raced", Type: deletion})
			if _, exists := errors.AsType[*openstack.ExistsError](err); exists {
				refused.Add(1)
			}
		})
	}
	group.Wait()
	if all := project.Policies(); len(all) != 2 || refused.Load() != 2 {
		t.Fatalf("three creates of one name had %d refusals and left %+v", refused.Load(), all)
	}
	_, err = manager.Update(t.Context(), late.ID, "raced", nil)
	expectError(t, err, `a policy named "raced" already exists`)
}

// Senlin ends none of these ways on demand, so the replies are canned.
func TestAccActionsThatDoNotSucceed(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	clusters := project.NewClusters("old", "new")
	id := project.NewPolicy("p", deletion, nil)
	clusters[0].Change(senlin.Attach, id, true)
	ending := func(status, reason string, polled func()) meddler {
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			switch {
			case queuesAction(r):
				answer(w, http.StatusAccepted, `{"action": "canned"}`)
			case r.URL.Path == "/v1/actions/canned":
				polled()
				answer(w, http.StatusOK, fmt.Sprintf(`{"action": {"id": "canned", "status": %q, "status_reason": %q}}`, status, reason))
			default:
				next.ServeHTTP(w, r)
			}
		}
	}
	stillOnOld := func(t *testing.T, left *policy.Policy) {
		t.Helper()
		if bindings := left.Bindings(nil); len(bindings) != 1 || bindings[0] != on("old")[0] {
			t.Fatalf("the result has the bindings %+v", bindings)
		}
	}

	t.Run("a cancelled detach stops a move before it attaches", func(t *testing.T) {
		left, err := through(t, project, ending("CANCELLED", "Action execution cancelled", func() {})).Update(t.Context(), id, "p", on("new"))
		expectError(t, err, `detaching the policy from cluster "old"`, "CANCELLED: Action execution cancelled")
		acctest.Lacks(t, err.Error(), "new")
		stillOnOld(t, left)
	})
	t.Run("Ctrl-C during an action", func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		left, err := through(t, project, ending("RUNNING", "", interrupt)).Delete(ctx, id)
		expectError(t, err, "interrupted while waiting for action canned")
		stillOnOld(t, left)
	})
	t.Run("a lock that no action holds", func(t *testing.T) {
		ctx := &expiring{Context: context.Background(), expired: make(chan struct{})}
		var refusals atomic.Int32
		left, err := through(t, project, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if !queuesAction(r) {
				next.ServeHTTP(w, r)
				return
			}
			if refusals.Add(1) == 3 {
				close(ctx.expired)
			}
			answer(w, http.StatusConflict, `{"error": {"type": "ResourceIsLocked", "message": "the cluster is already locked"}}`)
		}).Delete(ctx, id)
		expectError(t, err, `cluster "old"`, "timed out waiting for the cluster's lock", "ResourceIsLocked", "may be stuck")
		stillOnOld(t, left)
	})
	t.Run("a policy behind another names the lock too", func(t *testing.T) {
		second := &expiring{Context: context.Background(), expired: make(chan struct{})}
		var refusals atomic.Int32
		manager := through(t, project, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if queuesAction(r) {
				refusals.Add(1)
				answer(w, http.StatusConflict, `{"error": {"type": "ResourceIsLocked", "message": "the cluster is already locked"}}`)
				return
			}
			if r.Method == http.MethodPost { // a create outlives its timeout, which so ends the wait for the cluster
				close(second.expired)
			}
			next.ServeHTTP(w, r)
		})
		first, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		result := make(chan error, 1)
		go func() {
			_, err := manager.Delete(first, id)
			result <- err
		}()
		acctest.Eventually(t, "the first policy is refused twice", func() bool { return refusals.Load() >= 2 })
		_, err := manager.Create(second, policy.Wanted{Name: "behind", Type: deletion, Bindings: on("old")})
		expectError(t, err, `attaching the policy to cluster "old"`, "timed out waiting for the cluster's lock", "ResourceIsLocked", "may be stuck")
		interrupt()
		expectError(t, <-result, "interrupted while the cluster was locked")
	})
	t.Run("an action that lost the lock is queued again", func(t *testing.T) {
		var failed atomic.Bool
		lose := ending("FAILED", "Failed in locking cluster.", func() { failed.Store(true) })
		_, err := through(t, project, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if failed.Load() {
				next.ServeHTTP(w, r)
			} else {
				lose(w, r, next)
			}
		}).Update(t.Context(), id, "p", on("old", "new"))
		acctest.Must(t, err)
		expect(t, clusters[1], map[string]bool{"p": true})
	})
}

// expiring is a timeout that ends when the test says so, however slow the machine is.
type expiring struct {
	context.Context
	expired chan struct{}
}

func (e *expiring) Done() <-chan struct{} { return e.expired }

func (e *expiring) Err() error {
	select {
	case <-e.expired:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

// pausing holds back the first request that matches until resume is closed. Its arrival closes paused.
func pausing(matches func(*http.Request) bool) (meddle meddler, paused, resume chan struct{}) {
	paused, resume = make(chan struct{}), make(chan struct{})
	var taken atomic.Bool
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if matches(r) && !taken.Swap(true) {
			close(paused)
			select {
			case <-resume:
			case <-time.After(3 * time.Minute):
			}
		}
		next.ServeHTTP(w, r)
	}, paused, resume
}

func TestAccSomeoneElseIsFaster(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	web := project.NewClusters("web")[0]
	id := project.NewPolicy("p", deletion, nil)
	update := func(bindings []policy.Binding, meanwhile func()) error {
		meddle, paused, resume := pausing(queuesAction)
		manager, result := through(t, project, meddle), make(chan error, 1)
		go func() {
			_, err := manager.Update(t.Context(), id, "p", bindings)
			result <- err
		}()
		select {
		case <-paused:
		case err := <-result:
			t.Fatalf("the update ended without an action: %v", err)
		}
		meanwhile()
		close(resume)
		return <-result
	}

	t.Log("an attach finds the policy attached but disabled, which Senlin calls a success")
	acctest.Must(t, update(on("web"), func() { web.Change(senlin.Attach, id, false) }))
	expect(t, web, map[string]bool{"p": true})
	t.Log("a detach finds it detached")
	acctest.Must(t, update(nil, func() { web.Change(senlin.Detach, id, false) }))
	t.Log("a detach finds the cluster gone")
	web.Change(senlin.Attach, id, true)
	acctest.Must(t, update(nil, web.Delete))
}

func TestAccPolicyTakesThePlaceOfOneThatIsLeaving(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	web := project.NewClusters("web")[0]
	leaving := project.NewPolicy("leaving", deletion, nil)
	web.Change(senlin.Attach, leaving, true)
	meddle, paused, resume := pausing(func(r *http.Request) bool { return r.URL.Path == "/v1/policies/"+leaving })
	manager, results := through(t, project, meddle), make(chan error, 2)
	go func() {
		_, err := manager.Delete(t.Context(), leaving)
		results <- err
	}()
	select {
	case <-paused:
	case err := <-results:
		t.Fatalf("the delete ended early: %v", err)
	}
	go func() {
		_, err := manager.Create(t.Context(), policy.Wanted{Name: "coming", Type: deletion, Bindings: on("web")})
		results <- err
	}()
	acctest.Eventually(t, "the first attach fails", func() bool {
		return slices.ContainsFunc(web.History(), func(a senlin.Action) bool { return a.Status == senlin.Failed })
	})
	close(resume)
	acctest.Must(t, errors.Join(<-results, <-results))
	expect(t, web, map[string]bool{"coming": true})
}

func TestAccRefreshSkipsClustersOfOtherPolicies(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	clusters := project.NewClusters("a", "b", "empty")
	first, second := project.NewPolicy("first", deletion, nil), project.NewPolicy("second", deletion, nil)
	clusters[0].Change(senlin.Attach, first, true)
	clusters[1].Change(senlin.Attach, second, true)
	var asked atomic.Int32
	manager := through(t, project, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if strings.HasPrefix(r.URL.Path, "/v1/clusters/") {
			asked.Add(1)
		}
		next.ServeHTTP(w, r)
	})
	for i, id := range []string{first, second} {
		found, err := manager.Read(t.Context(), id)
		acctest.Must(t, err)
		if len(found.Attachments) != 1 || found.Attachments[0].Cluster.ID != clusters[i].ID {
			t.Fatalf("%s is on %+v", found.Name, found.Attachments)
		}
	}
	if asked.Load() != 3 {
		t.Fatalf("asked for bindings %d times, want both clusters once and the second policy's again", asked.Load())
	}
}

// The least that passes our check must not crash Senlin, whose schemas call too much optional.
func TestAccSmallestPropertiesOfEachType(t *testing.T) {
	t.Parallel()
	project := acctest.NewProject(t)
	manager := policy.NewManager(project.Cloud, &policy.Coordinator{})
	smallest := map[string]string{
		"affinity": `{}`, "batch": `{}`, "deletion": `{}`,
		"health":           `{"detection": {"detection_modes": [{"type": "NODE_STATUS_POLLING"}]}, "recovery": {"actions": []}}`,
		"loadbalance":      `{"pool": {"subnet": "a"}, "vip": {"subnet": "a"}}`,
		"region_placement": `{"regions": []}`,
		"scaling":          `{"event": "CLUSTER_SCALE_IN", "adjustment": {}}`,
		"zone_placement":   `{"zones": []}`,
	}
	types, err := project.Senlin().PolicyTypes(t.Context())
	acctest.Must(t, err)
	if len(types) < len(smallest) {
		t.Fatalf("the cloud has only %v", types)
	}
	for _, policyType := range types {
		family, _, _ := strings.Cut(strings.TrimPrefix(policyType, "senlin.policy."), "-")
		properties, err := jsonvalue.Decode([]byte(smallest[family]))
		acctest.Must(t, err)
		schema, err := manager.Schema(t.Context(), policyType)
		acctest.Must(t, err)
		if err := manager.Validate(t.Context(), schema, properties); err != nil {
			t.Errorf("%s: %v", policyType, err)
		}
		for key := range properties.(map[string]any) {
			fewer := maps.Clone(properties.(map[string]any))
			delete(fewer, key)
			expectError(t, schema.Check(fewer), "properties."+key+" is required")
		}
	}
}
