package openstack

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/gophercloud/gophercloud/v2"
)

// method is a way of signing in.
type method int

const (
	unstated method = iota
	byToken
	byApplicationCredential
	byPassword
	byClientCredentials
	byAccessToken
	unsupported
)

// statedMethod reads auth_type. Keystone's version 2 is gone, but its passwords and tokens are those of version 3.
func (s Settings) statedMethod() method {
	switch s.AuthType {
	case "":
		return unstated
	case "token", "v2token", "v3token":
		return byToken
	case "applicationcredential", "v3applicationcredential":
		return byApplicationCredential
	case "password", "v2password", "v3password":
		return byPassword
	case "v3oidcclientcredentials":
		return byClientCredentials
	case "v3oidcaccesstoken":
		return byAccessToken
	}
	return unsupported
}

// isExternal reports whether someone other than Keystone may check the credentials, so that Keystone must not see a password.
func (m method) isExternal() bool {
	return m == byClientCredentials || m == byAccessToken || m == unsupported
}

// has reports whether the settings hold credentials for a method. A token stands in for a method that is not supported.
func (s Settings) has(m method) bool {
	switch m {
	case byToken, unsupported:
		return s.Token != ""
	case byApplicationCredential:
		return s.Credential != Ref{}
	case byPassword:
		return s.Password != ""
	}
	return m != unstated
}

// dropRivalCredentials prepares two sources for merging. The weaker must not switch to another way of signing in, and
// so to another identity.
func dropRivalCredentials(strong, weak Settings) (Settings, Settings) {
	stated, weakStated := strong.statedMethod(), weak.statedMethod()
	if weakStated.isExternal() {
		weak.Password = ""
	}
	switch {
	case stated == unsupported && weakStated != byPassword && weakStated != unsupported && weak.has(weakStated):
		strong.AuthType = weak.AuthType
		return strong, weak
	case stated.isExternal(), strong.has(stated), weak.has(stated):
		return strong, weak
	}
	strong.AuthType = ""
	hasUser := strong.User != Ref{}
	switch {
	case strong.has(byToken), strong.has(byPassword):
		weak.Token, weak.Credential, weak.CredentialSecret = "", Ref{}, ""
	case strong.has(byApplicationCredential), strong.CredentialSecret != "":
		weak.Token = ""
	case hasUser:
		weak.Token, weak.Credential.ID = "", ""
		if weakStated == byClientCredentials || weakStated == byAccessToken {
			weak.AuthType = ""
		}
		return strong, weak
	default:
		return strong, weak
	}
	// A password without a user is for the weaker source's user, whom Keystone may not know.
	if !weakStated.isExternal() || strong.has(byToken) || strong.has(byApplicationCredential) || hasUser {
		weak.AuthType = ""
	}
	return strong, weak
}

// method is the stated one if it has credentials. Otherwise it is a token, else an application credential, else a password.
func (s Settings) method() method {
	stated := s.statedMethod()
	switch {
	case stated == unsupported && s.has(byToken):
		return byToken
	case stated.isExternal(), s.has(stated):
		return stated
	case s.has(byToken):
		return byToken
	case s.has(byApplicationCredential):
		return byApplicationCredential
	}
	return byPassword
}

// authOptions is the request to Keystone. For OpenID Connect it still lacks the token.
func (s Settings) authOptions() (*gophercloud.AuthOptions, error) {
	fallback := cmp.Or(s.Domain, s.DefaultDomain, Ref{ID: "default"})
	project := s.Project.preferID()
	options := &gophercloud.AuthOptions{Scope: &gophercloud.AuthScope{ProjectID: project.ID, ProjectName: project.Name}}
	if project.Name != "" {
		domain := cmp.Or(s.ProjectDomain, fallback).preferID()
		options.Scope.DomainID, options.Scope.DomainName = domain.ID, domain.Name
	} else if project.ID == "" {
		options.Scope.TrustID = s.trustID
	}
	chosen := s.method()
	switch chosen {
	case unsupported:
		return nil, fmt.Errorf("auth_type %q (from clouds.yaml or OS_AUTH_TYPE) is not supported; use password, token, v3applicationcredential, "+
			"v3oidcclientcredentials or v3oidcaccesstoken, or set OS_TOKEN to what `openstack token issue -f value -c id` prints", s.AuthType)
	case byClientCredentials, byAccessToken:
		if err := s.oidc.check(chosen); err != nil {
			return nil, fmt.Errorf("auth_type %q %w", s.AuthType, err)
		}
		return options, nil
	case byToken:
		options.TokenID = s.Token
		return options, nil
	default:
	}
	user := s.User.preferID()
	options.UserID, options.Username = user.ID, user.Name
	if user.Name != "" {
		domain := cmp.Or(s.UserDomain, fallback).preferID()
		options.DomainID, options.DomainName = domain.ID, domain.Name
	}
	switch {
	case chosen == byApplicationCredential && s.CredentialSecret == "":
		return nil, errors.New("the application credential has no secret: set application_credential_secret or OS_APPLICATION_CREDENTIAL_SECRET")
	case chosen == byApplicationCredential && s.Credential.ID == "" && user == Ref{}:
		return nil, errors.New("an application credential given by name needs its user: set user_name or user_id")
	case chosen == byApplicationCredential:
		options.ApplicationCredentialID, options.ApplicationCredentialName = s.Credential.ID, s.Credential.Name
		options.ApplicationCredentialSecret = s.CredentialSecret
	case s.Password == "" && user != Ref{}:
		return nil, fmt.Errorf("no credentials are configured for the user %q: set password or OS_PASSWORD, or remove the user to sign in another way", cmp.Or(user.ID, user.Name))
	case s.Password == "":
		return nil, errors.New("no credentials are configured: give a password, a token or an application credential, or an auth_type for OpenID Connect")
	case user == Ref{}:
		return nil, errors.New("the password has no user: set user_name or OS_USERNAME")
	default:
		options.Password = s.Password
	}
	return options, nil
}
