package openstack

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/gophercloud/gophercloud/v2"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/bounded"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/redact"
)

const (
	identityProvider  = "the identity provider"
	maxOIDCReplyBytes = 1 << 20
)

// oidcSettings are for OpenID Connect: an identity provider issues an access token, which Keystone exchanges for its own.
type oidcSettings struct {
	// identityProvider and protocol are Keystone's names.
	identityProvider, protocol    string
	accessToken                   string
	clientID, clientSecret, scope string
	tokenURL, discoveryURL        string
	// tokenField names the token in the identity provider's reply.
	tokenField string
}

func (o oidcSettings) over(weak oidcSettings) oidcSettings {
	if o.discoveryURL != "" {
		weak.tokenURL = "" // it would win, and be sent the secret
	}
	return oidcSettings{
		identityProvider: cmp.Or(o.identityProvider, weak.identityProvider), protocol: cmp.Or(o.protocol, weak.protocol),
		accessToken: cmp.Or(o.accessToken, weak.accessToken), tokenField: cmp.Or(o.tokenField, weak.tokenField),
		clientID: cmp.Or(o.clientID, weak.clientID), clientSecret: cmp.Or(o.clientSecret, weak.clientSecret), scope: cmp.Or(o.scope, weak.scope),
		tokenURL: cmp.Or(o.tokenURL, weak.tokenURL), discoveryURL: cmp.Or(o.discoveryURL, weak.discoveryURL),
	}
}

// check says what the method lacks. A client may have no secret, as a certificate can prove who it is.
func (o oidcSettings) check(m method) error {
	var missing []string
	need := func(name, value string) {
		if value == "" {
			missing = append(missing, fmt.Sprintf("%s (OS_%s)", name, strings.ToUpper(name)))
		}
	}
	need("identity_provider", o.identityProvider)
	need("protocol", o.protocol)
	address := cmp.Or(o.tokenURL, o.discoveryURL)
	if m == byAccessToken {
		need("access_token", o.accessToken)
	} else {
		need("client_id", o.clientID)
		need("discovery_endpoint", address)
	}
	switch {
	case len(missing) > 0:
		return fmt.Errorf("needs %s", strings.Join(missing, ", "))
	case m == byClientCredentials && !IsHTTPURL(address):
		return errors.New("needs an http:// or https:// URL with no user name in it as access_token_endpoint or discovery_endpoint")
	}
	return nil
}

// federatedToken returns a Keystone token that has no scope yet.
func (c *Cloud) federatedToken(ctx context.Context, s *session) (_ string, err error) {
	oidc := s.settings.oidc
	advice := "; an access token cannot renew itself, so it may have expired"
	if s.settings.method() == byClientCredentials {
		oidc.accessToken, err = c.accessToken(ctx, s)
		if err != nil {
			return "", err
		}
		advice = ""
	}
	header, _, err := c.exchange(ctx, s, oidcRequest{
		service: "Keystone", method: http.MethodPost, authorization: "Bearer " + oidc.accessToken, secrets: []string{oidc.accessToken},
		url: fmt.Sprintf("%sv3/OS-FEDERATION/identity_providers/%s/protocols/%s/auth", s.client.IdentityBase, url.PathEscape(oidc.identityProvider), url.PathEscape(oidc.protocol)),
	})
	issued := header.Get("X-Subject-Token")
	if err == nil && issued == "" {
		err = errors.New("the reply from Keystone holds no token")
	}
	if err != nil {
		if !HasStatus(err, http.StatusUnauthorized, http.StatusFound) {
			advice = ""
		}
		return "", fmt.Errorf("the access token was not accepted for identity_provider %q and protocol %q%s: %w", oidc.identityProvider, oidc.protocol, advice, err)
	}
	return issued, nil
}

// accessToken uses the client credentials grant. x/oauth2 is not used: it escapes the client's id and secret, and the
// openstack command does not.
func (c *Cloud) accessToken(ctx context.Context, s *session) (_ string, err error) {
	oidc := s.settings.oidc
	if oidc.tokenURL == "" {
		oidc.tokenURL, err = c.discoverTokenURL(ctx, s)
		if err != nil {
			return "", fmt.Errorf("reading discovery_endpoint: %w", err)
		}
	}
	request := oidcRequest{
		service: identityProvider, method: http.MethodPost, url: oidc.tokenURL,
		form: url.Values{"grant_type": {"client_credentials"}, "scope": {cmp.Or(oidc.scope, "openid profile")}},
	}
	if oidc.clientSecret == "" {
		request.form.Set("client_id", oidc.clientID)
	} else {
		basic := base64.StdEncoding.EncodeToString([]byte(oidc.clientID + ":" + oidc.clientSecret))
		request.authorization, request.secrets = "Basic "+basic, []string{basic, oidc.clientSecret}
	}
	_, body, err := c.exchange(ctx, s, request)
	if err != nil && oidc.clientSecret == "" {
		return "", fmt.Errorf("getting an access token for the client %q, which has no client_secret (OS_CLIENT_SECRET): %w", oidc.clientID, err)
	} else if err != nil {
		return "", fmt.Errorf("getting an access token for the client %q: %w", oidc.clientID, err)
	}
	field := cmp.Or(oidc.tokenField, "access_token")
	issued := jsonText(body, field)
	if issued == "" {
		return "", fmt.Errorf("the reply from %s holds no %q; check access_token_type and the endpoint", identityProvider, field)
	}
	return issued, nil
}

func (c *Cloud) discoverTokenURL(ctx context.Context, s *session) (string, error) {
	source := s.settings.oidc.discoveryURL
	_, body, err := c.exchange(ctx, s, oidcRequest{service: identityProvider, method: http.MethodGet, url: source})
	found := jsonText(body, "token_endpoint")
	isTLS := func(address string) bool { return strings.HasPrefix(strings.ToLower(address), "https:") }
	switch {
	case err != nil:
		return "", err
	case !IsHTTPURL(found):
		return "", errors.New("it names no token_endpoint; its URL usually ends in /.well-known/openid-configuration")
	case isTLS(source) && !isTLS(found):
		return "", errors.New("its token_endpoint is not https://, so the secret would be sent in the clear; set access_token_endpoint")
	}
	return found, nil
}

// jsonText returns a string from a JSON object, or "".
func jsonText(body []byte, field string) string {
	var object map[string]json.RawMessage
	_ = json.Unmarshal(body, &object)
	return codeIn(object[field])
}

type oidcRequest struct {
	service, method, url, authorization string
	form                                url.Values
	// secrets are hidden in a refusal, which may quote the request.
	secrets []string
}

// exchange sends a request that carries no Keystone token.
func (c *Cloud) exchange(ctx context.Context, s *session, request oidcRequest) (header http.Header, body []byte, err error) {
	options := gophercloud.RequestOpts{OkCodes: []int{http.StatusOK, http.StatusCreated}, KeepResponseBody: true, MoreHeaders: map[string]string{}}
	if request.authorization != "" {
		options.MoreHeaders["Authorization"] = request.authorization
	}
	err = c.attempt(ctx, request.service, func(ctx context.Context) error {
		if request.form != nil {
			options.RawBody, options.MoreHeaders["Content-Type"] = strings.NewReader(request.form.Encode()), "application/x-www-form-urlencoded"
		}
		reply, err := s.client.Request(ctx, request.method, request.url, &options)
		if refusal, ok := errors.AsType[gophercloud.ErrUnexpectedResponseCode](err); ok {
			return readableRefusal(refusal, redact.Sensitive(request.secrets))
		} else if err != nil {
			return err
		}
		defer func() { _ = reply.Body.Close() }()
		header = reply.Header
		body, err = bounded.ReadAll(reply.Body, maxOIDCReplyBytes)
		return err
	})
	return header, body, err
}

// readableRefusal turns OAuth's form of an error into plain text, and hides the secrets.
func readableRefusal(refusal gophercloud.ErrUnexpectedResponseCode, secrets redact.Replacer) error {
	text := string(refusal.Body)
	if code := jsonText(refusal.Body, "error"); code != "" {
		text = strings.TrimSuffix(code+": "+jsonText(refusal.Body, "error_description"), ": ")
	}
	refusal.Body = []byte(secrets.Text(text))
	page, _, _ := strings.Cut(refusal.ResponseHeader.Get("Location"), "?")
	refusal.ResponseHeader.Set("Location", secrets.Text(page))
	return refusal
}
