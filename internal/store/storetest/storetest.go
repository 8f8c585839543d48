// Package storetest holds the contract that every store keeps.
package storetest

import (
	"bytes"
	"crypto/md5"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Subject is an empty store whose listings are up to date.
type Subject struct {
	// Open returns the store as a new process sees it.
	Open func() store.Store
	// Machine reaches the store's signed URLs.
	Machine *http.Client
}

// Run tests the whole contract.
func Run(t *testing.T, subject Subject) {
	t.Run("shared container", func(t *testing.T) { sharedContainer(t, subject) })
	for name, test := range map[string]func(*testing.T, rig){
		"objects": objects, "create": create, "upload": upload, "listings": listings, "URLs": urls, "removal": removal,
	} {
		t.Run(name, func(t *testing.T) { test(t, newRig(t, subject)) })
	}
}

// rig is a store with a new container.
type rig struct {
	Subject
	store     store.Store
	container string
	signer    store.Signer
	signing   store.Signing
}

func newRig(t *testing.T, subject Subject) rig {
	r := rig{Subject: subject, store: subject.Open(), container: store.RunPrefix + rand.Text()}
	must(t, r.store.SetUp(t.Context(), func() (err error) {
		r.signer, r.signing, err = r.store.MakeContainer(t.Context(), r.container)
		return err
	}))
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectError(t *testing.T, what string, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("%s gives %v, want %v", what, got, want)
	}
}

func (r rig) expectBody(t *testing.T, name, want string) store.Object {
	t.Helper()
	object, err := r.Open().Get(t.Context(), r.container, name, int64(max(len(want), 1)))
	if err != nil || string(object.Body) != want {
		t.Fatalf("%s holds %.80q (%v), want %.80q", name, object.Body, err, want)
	}
	return object
}

func (s Subject) send(t *testing.T, method, url, body string) (status int, reply string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	must(t, err)
	response, err := s.Machine.Do(request)
	must(t, err)
	read, err := io.ReadAll(response.Body)
	must(t, errors.Join(err, response.Body.Close()))
	return response.StatusCode, string(read)
}

func (s Subject) expectRefused(t *testing.T, what, method, url string) {
	t.Helper()
	status, _ := s.send(t, method, url, "")
	if status != http.StatusUnauthorized && status != http.StatusForbidden {
		t.Errorf("%s: status %d, want a refusal", what, status)
	}
}

func sharedContainer(t *testing.T, subject Subject) {
	ctx := t.Context()
	_, err := subject.Open().FindShared(ctx)
	expectError(t, "a new project's shared container", err, store.ErrNotFound)
	name, err := subject.Open().OpenShared(ctx)
	must(t, err)
	must(t, subject.Open().Put(ctx, name, "agent", []byte("binary")))
	found, findErr := subject.Open().FindShared(ctx)
	opened, openErr := subject.Open().OpenShared(ctx)
	if found != name || opened != name {
		t.Fatalf("%s was made, and then %s found (%v) and %s opened (%v)", name, found, findErr, opened, openErr)
	}
	signing := newRig(t, subject).signing
	var urls []string
	for range 2 {
		signer, err := subject.Open().SharedSigner(ctx, signing)
		must(t, err)
		urls = append(urls, signer.URL(http.MethodGet, "agent", store.Forever))
	}
	status, body := subject.send(t, http.MethodGet, urls[0], "")
	if body != "binary" || urls[0] != urls[1] {
		t.Fatalf("the first URL gives %d %q, and the second is the same: %t", status, body, urls[0] == urls[1])
	}
}

func objects(t *testing.T, r rig) {
	ctx := t.Context()
	const name = "a name?with#odd%characters-é"
	_, err := r.store.Get(ctx, r.container, name, 1)
	expectError(t, "Get of a missing object", err, store.ErrNotFound)
	must(t, r.store.Put(ctx, r.container, name, []byte("one")))
	first := r.expectBody(t, name, "one")
	must(t, r.store.Put(ctx, r.container, name, []byte("two")))
	second := r.expectBody(t, name, "two")
	info, err := r.store.Stat(ctx, r.container, name)
	must(t, err)
	if first.ETag == second.ETag || info.ETag != second.ETag || !info.Modified.Equal(second.Modified) {
		t.Errorf("two versions are %+v and %+v, and Stat gives %+v", first.Info, second.Info, info)
	}
	if info.Age.Abs() > time.Hour || time.Since(info.Modified).Abs() > time.Hour {
		t.Errorf("a new object is %+v", info)
	}
	_, err = r.store.Get(ctx, r.container, name, 2)
	expectError(t, "Get beyond the limit", err, store.ErrTooLarge)
	for range 2 {
		must(t, r.store.Delete(ctx, r.container, name))
	}
	_, err = r.store.Stat(ctx, r.container, name)
	expectError(t, "Stat of a deleted object", err, store.ErrNotFound)

	must(t, r.store.Put(ctx, r.container, "empty", nil))
	r.expectBody(t, "empty", "")
	must(t, r.store.PutTemporary(ctx, r.container, "temporary", []byte("{}"), time.Hour))
	r.expectBody(t, "temporary", "{}")
}

func create(t *testing.T, r rig) {
	outcomes := make([]error, 4)
	var writers sync.WaitGroup
	for i := range outcomes {
		writers.Go(func() { outcomes[i] = r.Open().Create(t.Context(), r.container, "name", fmt.Append(nil, i)) })
	}
	writers.Wait()
	winner := slices.Index(outcomes, nil)
	for i, err := range outcomes {
		if i != winner {
			expectError(t, "a second Create", err, store.ErrExists)
		}
	}
	r.expectBody(t, "name", fmt.Sprint(winner))
}

func upload(t *testing.T, r rig) {
	ctx := t.Context()
	content := bytes.Repeat([]byte("content "), 40_000)
	sum := md5.Sum(content)
	streamOf := func(sent []byte) store.Stream {
		open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(sent)), nil }
		return store.Stream{Size: int64(len(content)), MD5: sum[:], Open: open}
	}
	expectError(t, "other bytes", r.store.Upload(ctx, r.container, "file", streamOf(bytes.ToUpper(content))), store.ErrMismatch)
	expectError(t, "too few bytes", r.store.Upload(ctx, r.container, "file", streamOf(content[1:])), io.ErrUnexpectedEOF)
	_, err := r.store.Stat(ctx, r.container, "file")
	expectError(t, "Stat after failed uploads", err, store.ErrNotFound)
	must(t, r.store.Upload(ctx, r.container, "file", streamOf(content)))
	r.expectBody(t, "file", string(content))

	const odd = "a copy?é%41"
	size := int64(len(content))
	must(t, r.store.Copy(ctx, r.container, "file", odd, size))
	must(t, r.store.Delete(ctx, r.container, "file"))
	must(t, r.store.Copy(ctx, r.container, odd, "third", size))
	expectError(t, "Copy of a missing object", r.store.Copy(ctx, r.container, "file", "third", size), store.ErrNotFound)
	r.expectBody(t, "third", string(content))
}

func listings(t *testing.T, r rig) {
	ctx := t.Context()
	for _, name := range []string{"run-b", "other", "run-a"} {
		must(t, r.store.Put(ctx, r.container, name, nil))
	}
	for prefix, want := range map[string][]string{"": {"other", "run-a", "run-b"}, "run-": {"run-a", "run-b"}, "none": nil} {
		names, err := r.store.List(ctx, r.container, prefix)
		if err != nil || !slices.Equal(names, want) {
			t.Errorf("the prefix %q lists %q (%v), want %q", prefix, names, err, want)
		}
	}
	containers, err := r.store.ListContainers(ctx, r.container)
	if err != nil || !slices.Equal(containers, []string{r.container}) {
		t.Errorf("the containers are %q (%v)", containers, err)
	}
	age, err := r.store.ContainerAge(ctx, r.container)
	if err != nil || age.Abs() > time.Hour {
		t.Errorf("a new container is %s old (%v)", age, err)
	}
}

func urls(t *testing.T, r rig) {
	ctx := t.Context()
	expires := time.Now().Add(time.Hour)
	read, write := r.signer.URL(http.MethodGet, "document", expires), r.signer.URL(http.MethodPut, "status", expires)
	addresses, err := r.store.Addresses(ctx)
	if err != nil || !strings.HasPrefix(read, addresses.Machines+"/") || !addresses.AppearIn(read) {
		t.Errorf("a URL is not at %+v (%v)", addresses, err)
	}
	status, _ := r.send(t, http.MethodGet, read, "")
	if status != http.StatusNotFound {
		t.Errorf("a missing object gives status %d", status)
	}
	must(t, r.store.Put(ctx, r.container, "document", []byte("runs")))
	fresh := read + "&fresh=1"
	_, renews := r.store.Renewals()
	if renews {
		r.expectRefused(t, "an added parameter", http.MethodGet, strings.Replace(read, "?", "?fresh=1&", 1))
		fresh = read
	}
	status, body := r.send(t, http.MethodGet, fresh, "")
	if body != "runs" {
		t.Errorf("the machine reads %d %q", status, body)
	}
	r.send(t, http.MethodPut, write, "alive")
	r.expectBody(t, "status", "alive")

	other := newRig(t, r.Subject)
	r.expectRefused(t, "a write by a URL for GET", http.MethodPut, read)
	r.expectRefused(t, "a delete by a URL for PUT", http.MethodDelete, write)
	r.expectRefused(t, "a read by a URL for PUT", http.MethodGet, write)
	r.expectRefused(t, "another object", http.MethodGet, strings.Replace(read, "/document?", "/status?", 1))
	r.expectRefused(t, "another container", http.MethodGet, strings.Replace(read, r.container, other.container, 1))
	r.expectRefused(t, "an expired URL", http.MethodGet, r.signer.URL(http.MethodGet, "document", time.Now().Add(-time.Hour)))

	stored, err := json.Marshal(r.signing)
	must(t, err)
	var signing store.Signing
	must(t, json.Unmarshal(stored, &signing))
	later, err := r.Open().Signer(ctx, r.container, signing)
	must(t, err)
	again, _, err := r.Open().MakeContainer(ctx, r.container)
	must(t, err)
	if later.URL(http.MethodGet, "document", expires) != read || again.URL(http.MethodGet, "document", expires) != read {
		t.Error("another process signs differently")
	}
	check, err := r.Open().CheckURLs(ctx, r.container, signing, write)
	if err != nil || check != (store.URLCheck{}) {
		t.Errorf("URLs that work are found %+v (%v)", check, err)
	}
	signing.KeySHA256 = strings.Repeat("0", len(signing.KeySHA256))
	_, err = r.Open().Signer(ctx, r.container, signing)
	if renews {
		must(t, err)
	} else if _, isKeyError := errors.AsType[*store.KeyError](err); !isKeyError {
		t.Errorf("a key that the store lacks gives %v", err)
	}
}

func removal(t *testing.T, r rig) {
	ctx := t.Context()
	must(t, r.store.Put(ctx, r.container, "document", []byte("runs")))
	must(t, r.store.Put(ctx, r.container, "other", nil))
	exists, err := r.Open().HasContainer(ctx, r.container)
	if !exists {
		t.Fatalf("a new container is not found (%v)", err)
	}
	for range 2 {
		must(t, r.store.RemoveContainer(ctx, r.container, "document", "never written"))
	}
	read, write := r.signer.URL(http.MethodGet, "document", store.Forever), r.signer.URL(http.MethodPut, "status", store.Forever)
	if r.store.Revokes() {
		r.expectRefused(t, "a read after the removal", http.MethodGet, read)
		r.expectRefused(t, "a write after the removal", http.MethodPut, write)
	} else {
		r.expectOutlived(t, read, write)
	}
	_, err = r.store.Stat(ctx, r.container, "other")
	expectError(t, "Stat", err, store.ErrNotFound)
	_, err = r.store.List(ctx, r.container, "")
	expectError(t, "List", err, store.ErrNotFound)
	_, err = r.store.ContainerAge(ctx, r.container)
	expectError(t, "ContainerAge", err, store.ErrNotFound)
	expectError(t, "Put", r.store.Put(ctx, r.container, "document", nil), store.ErrNotFound)
	expectError(t, "Create", r.store.Create(ctx, r.container, "document", nil), store.ErrNotFound)
	must(t, r.store.Delete(ctx, r.container, "document"))
	exists, err = r.Open().HasContainer(ctx, r.container+"-never-made")
	if exists || err != nil {
		t.Errorf("a container that was never made is found: %t (%v)", exists, err)
	}
}

// expectOutlived is for URLs that outlive their container: they find nothing, and what they write goes again.
func (r rig) expectOutlived(t *testing.T, read, write string) {
	t.Helper()
	ctx := t.Context()
	if status, _ := r.send(t, http.MethodGet, read, ""); status != http.StatusNotFound {
		t.Errorf("a read after the removal gives status %d", status)
	}
	if status, _ := r.send(t, http.MethodPut, write, "alive"); status != http.StatusOK {
		t.Errorf("a write after the removal gives status %d", status)
	}
	exists, err := r.Open().HasContainer(ctx, r.container)
	listed, listErr := r.Open().ListContainers(ctx, r.container)
	if exists || len(listed) > 0 || err != nil || listErr != nil {
		t.Errorf("a write has brought the container back: %t (%v), %q (%v)", exists, err, listed, listErr)
	}
	must(t, r.Open().RemoveContainer(ctx, r.container+"-never-made"))
	_, err = r.store.Stat(ctx, r.container, "status")
	expectError(t, "Stat of that write after a later process has removed any container", err, store.ErrNotFound)
}
