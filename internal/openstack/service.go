package openstack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

const (
	defaultMaxReplyBytes = 256 << 20
	// slowestUpload, in bytes a second, stretches the request timeout for large bodies.
	slowestUpload = 50_000
)

// Service is one API of a cloud.
type Service struct {
	Cloud *Cloud
	// Type is the catalog's name for it, and Name is the one people use.
	Type, Name string
	// NeededBy ends the error that says the service is missing, such as "heat_node needs it".
	NeededBy string
	// Version, such as "v1", is added to an endpoint that does not end in it.
	Version      string
	Microversion string
	// MaxBodyBytes, if set, refuses a larger request before it is sent.
	MaxBodyBytes int
}

// Request is one call. GET, HEAD, PUT and DELETE are repeated after a transient fault.
// POST and PATCH are repeated only if they are known not to have arrived, or as Repeatable and Landed allow.
type Request struct {
	Method string
	// Path holds the segments below the endpoint. They are escaped here.
	Path   []string
	Query  url.Values
	Header map[string]string
	// JSON is encoded as the body. Otherwise Body or Stream is sent as it is.
	JSON   any
	Body   []byte
	Stream *Stream
	// Into, if set, takes the decoded reply. Numbers in untyped places become json.Number.
	Into any
	// ReadReply, if set, takes a successful reply's body as it arrives, whatever its size. It is called for each try.
	ReadReply func(io.Reader) error
	// AlsoOK lists statuses that are no error, beside all of 2xx. Redirects are never followed.
	AlsoOK        []int
	MaxReplyBytes int64
	// ExtraTime is added to the request timeout, for work that takes the service long.
	ExtraTime time.Duration
	// Repeatable says that sending this POST or PATCH twice does no harm.
	Repeatable bool
	// Landed is asked, after a fault that leaves the outcome open, whether the request took effect.
	// If so, Do returns a Response with Lost set; if not, it sends the request again. It applies to any method.
	Landed func(ctx context.Context) (bool, error)
}

// Response is a reply, read whole.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// Lost means that the request took effect but its reply never came.
	Lost bool
}

// Endpoint returns the base URL that requests go to.
func (s Service) Endpoint(ctx context.Context) (string, error) {
	session, err := s.Cloud.session(ctx)
	if err != nil {
		return "", err
	}
	return s.endpoint(session)
}

// PublicEndpoint returns the base URL for machines, which may not reach an internal one. It follows an override,
// since that may name another store altogether.
func (s Service) PublicEndpoint(ctx context.Context) (string, error) {
	session, err := s.Cloud.session(ctx)
	if err != nil {
		return "", err
	}
	if public := session.token.endpoint(s.target(session), endpointFilter{session.filter(s.Type).regions, []string{"public"}}); public != "" {
		return public, nil
	}
	return s.endpoint(session)
}

// target is a URL, or a type in the catalog.
func (s Service) target(session *session) string {
	return cmp.Or(session.settings.EndpointOverrides[s.Type], s.Type)
}

func (s Service) endpoint(session *session) (string, error) {
	target := s.target(session)
	base := strings.TrimRight(target, "/")
	if !strings.Contains(target, "://") {
		filter := session.filter(s.Type)
		base = session.token.endpoint(target, filter)
		if base == "" {
			return "", &MissingServiceError{s, target, strings.Join(filter.interfaces, " or "), filter.regions[0], session.token.regionsOf(target)}
		}
	}
	base = strings.NewReplacer("%(project_id)s", session.scope.ProjectID, "%(tenant_id)s", session.scope.ProjectID).Replace(base)
	if s.Version != "" && !strings.HasSuffix(base, "/"+s.Version) {
		base += "/" + s.Version
	}
	return base, nil
}

// Do sends a request and repeats it as Request describes. A reply that is no success gives an *APIError.
func (s Service) Do(ctx context.Context, request Request) (Response, error) {
	if request.JSON != nil {
		body, err := wire.Marshal(request.JSON)
		if err != nil {
			return Response{}, fmt.Errorf("encoding a request to %s: %w", s.Name, err)
		}
		request.Body = body
	}
	if s.MaxBodyBytes > 0 && len(request.Body) > s.MaxBodyBytes {
		return Response{}, &TooLargeError{s.Name, len(request.Body), s.MaxBodyBytes}
	}
	response, err := s.doWithRetries(ctx, request)
	if err != nil || request.Into == nil || response.Lost || response.Status >= http.StatusMultipleChoices {
		return response, err
	}
	decoder := json.NewDecoder(bytes.NewReader(response.Body))
	decoder.UseNumber()
	if err := decoder.Decode(request.Into); err != nil {
		return response, fmt.Errorf("reading the reply of %s to %s %s: %w", s.Name, request.Method, strings.Join(request.Path, "/"), err)
	}
	return response, nil
}

func (s Service) send(ctx context.Context, session *session, request Request) (Response, error) {
	target, err := s.endpoint(session)
	if err != nil {
		return Response{}, err
	}
	for _, segment := range request.Path {
		if segment == "" || segment == "." || segment == ".." {
			return Response{}, fmt.Errorf("%q is not a name or id", segment)
		}
		target += "/" + url.PathEscape(segment)
	}
	if len(request.Query) > 0 {
		target += "?" + request.Query.Encode()
	}
	options := &gophercloud.RequestOpts{
		OkCodes:          append([]int{http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent}, request.AlsoOK...),
		MoreHeaders:      map[string]string{},
		KeepResponseBody: true,
	}
	if !s.Cloud.options.AllowCaching {
		options.MoreHeaders["Cache-Control"] = "no-cache"
	}
	if request.Body != nil {
		options.RawBody, options.MoreHeaders["Content-Type"] = bytes.NewReader(request.Body), "application/json"
	}
	maps.Copy(options.MoreHeaders, request.Header)

	if request.Stream == nil {
		ctx, cancel := context.WithTimeout(ctx, s.Cloud.options.RequestTimeout+request.ExtraTime+time.Duration(len(request.Body)/slowestUpload)*time.Second)
		defer cancel()
		return s.exchange(ctx, session, request, target, options)
	}
	body, ctx, cancel, err := request.Stream.start(ctx, s.Name, s.Cloud.options.RequestTimeout)
	if err != nil {
		return Response{}, err
	}
	defer cancel()
	options.RawBody = body
	response, err := s.exchange(ctx, session, request, target, options)
	if err != nil {
		return Response{}, body.explain(err)
	}
	return response, nil
}

func (s Service) exchange(ctx context.Context, session *session, request Request, target string, options *gophercloud.RequestOpts) (Response, error) {
	client := gophercloud.ServiceClient{ProviderClient: session.client, Type: s.Type, Microversion: s.Microversion}
	reply, err := client.Request(ctx, request.Method, target, options)
	if err != nil {
		return Response{}, translate(s.Name, err)
	}
	defer func() { _ = reply.Body.Close() }()
	if request.ReadReply != nil {
		return Response{Status: reply.StatusCode, Header: reply.Header}, s.readAsItArrives(reply.Body, request.ReadReply)
	}
	limit := cmp.Or(request.MaxReplyBytes, defaultMaxReplyBytes)
	body, err := bounded.ReadAll(reply.Body, limit)
	if errors.Is(err, bounded.ErrTooLarge) {
		return Response{}, fmt.Errorf("%w: more than %d bytes from %s", ErrReplyTooLarge, limit, s.Name)
	} else if err != nil {
		return Response{}, &ConnectionError{s.Name, err}
	}
	return Response{Status: reply.StatusCode, Header: reply.Header, Body: body}, nil
}
