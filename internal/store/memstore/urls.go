package memstore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/store"
)

// Address starts every signed URL. No name server knows it: the URLs work only through Client or ServeHTTP.
const Address = "https://store.invalid"

type signer struct{ container, key string }

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func (s signer) signature(method, object string, expires int64) string {
	return digest(fmt.Sprintf("%q %q %q %d %q", method, s.container, object, expires, s.key))
}

func (s signer) URL(method, object string, expires time.Time) string {
	return fmt.Sprintf("%s/%s/%s?signature=%s&expires=%d",
		Address, url.PathEscape(s.container), url.PathEscape(object), s.signature(method, object, expires.Unix()), expires.Unix())
}

func (s *Store) key(container string) (string, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.containers[container] == nil {
		return "", notFound(container)
	}
	return s.containers[container].key, nil
}

func keyLost(container string) *store.KeyError {
	return &store.KeyError{Cause: "the key of container " + container + " was removed"}
}

func (s *Store) Signer(_ context.Context, container string, signing store.Signing) (store.Signer, error) {
	key, err := s.key(container)
	if store.IsNotFound(err) || digest(key) != signing.KeySHA256 {
		return nil, keyLost(container)
	}
	return signer{container, key}, nil
}

func (s *Store) SharedSigner(ctx context.Context, _ store.Signing) (store.Signer, error) {
	if _, err := s.OpenShared(ctx); err != nil {
		return nil, err
	}
	key, err := s.key(Shared)
	return signer{Shared, key}, err
}

func (s *Store) CheckURLs(_ context.Context, container string, signing store.Signing, _ string) (store.URLCheck, error) {
	key, err := s.key(container)
	if err != nil || digest(key) == signing.KeySHA256 {
		return store.URLCheck{}, err
	}
	return store.URLCheck{Fault: keyLost(container), MayBeRevoked: key == ""}, nil
}

func (s *Store) Addresses(context.Context) (store.Addresses, error) {
	return store.Addresses{Machines: Address, Own: Address, Public: Address}, nil
}

// Client returns an HTTP client that takes signed URLs straight to the store, so that a test can play a machine.
func (s *Store) Client() *http.Client { return &http.Client{Transport: transport{s}} }

type transport struct{ handler http.Handler }

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if request.Body == nil {
		request.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	t.handler.ServeHTTP(recorder, request)
	return recorder.Result(), request.Body.Close()
}

// ServeHTTP answers signed URLs, whatever their host.
func (s *Store) ServeHTTP(reply http.ResponseWriter, request *http.Request) {
	container, name, _ := strings.Cut(strings.TrimPrefix(request.URL.Path, "/"), "/")
	if !s.allows(request, container, name) {
		reply.WriteHeader(http.StatusUnauthorized)
		return
	}
	if request.Method == http.MethodPut {
		reply.WriteHeader(s.receive(request, container, name))
		return
	}
	const anySize = 1 << 62
	found, err := s.Get(request.Context(), container, name, anySize)
	if err != nil {
		reply.WriteHeader(http.StatusNotFound)
		return
	}
	reply.Header().Set("Etag", strconv.Quote(found.ETag))
	http.ServeContent(reply, request, "", found.Modified, bytes.NewReader(found.Body))
}

func (s *Store) receive(request *http.Request, container, name string) (status int) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		return http.StatusBadRequest
	}
	if err := s.Put(request.Context(), container, name, body); err != nil {
		return http.StatusServiceUnavailable
	}
	return http.StatusCreated
}

func (s *Store) allows(request *http.Request, container, name string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	in := s.containers[container]
	query := request.URL.Query()
	expires, err := strconv.ParseInt(query.Get("expires"), 10, 64)
	if err != nil || in == nil || in.key == "" || expires < s.now().Unix() {
		return false
	}
	method := request.Method
	if method == http.MethodHead {
		method = http.MethodGet
	}
	return query.Get("signature") == signer{container, in.key}.signature(method, name, expires)
}

func (*Store) Name() string                     { return "" }
func (*Store) Revokes() bool                    { return true }
func (*Store) Renewals() (store.Renewals, bool) { return nil, false }
