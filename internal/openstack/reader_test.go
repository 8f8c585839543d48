package openstack

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

func TestOnlyTheReaderRoleAloneIsReadOnly(t *testing.T) {
	for names, want := range map[string]bool{"reader": true, "Reader": true, "": false, "reader member": false, "reader deployer": false, "auditor": false} {
		var roles []tokens.Role
		for name := range strings.FieldsSeq(names) {
			roles = append(roles, tokens.Role{Name: name})
		}
		if onlyReads(roles) != want {
			t.Errorf("the roles %q are read-only: %t", names, !want)
		}
	}
}

func TestWhichRefusalsARoleExplains(t *testing.T) {
	for name, c := range map[string]struct {
		service string
		err     error
		want    bool
	}{
		"Swift":                 {ObjectStore, &APIError{Status: http.StatusForbidden, fromSwift: true}, true},
		"RadosGW":               {ObjectStore, &APIError{Status: http.StatusUnauthorized, fromSwift: true}, true},
		"a proxy of the store":  {ObjectStore, &APIError{Status: http.StatusForbidden}, false},
		"a missing object":      {ObjectStore, &APIError{Status: http.StatusNotFound, fromSwift: true}, false},
		"Heat's policy":         {Orchestration, &APIError{Status: http.StatusForbidden}, true},
		"a token that is stale": {Orchestration, &APIError{Status: http.StatusUnauthorized}, false},
		"Keystone":              {Orchestration, &SignInError{&APIError{Status: http.StatusForbidden}}, false},
		"no error":              {ObjectStore, nil, false},
	} {
		if got := (Service{Type: c.service}).isRoleRefusal(c.err); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
