package node

import (
	"errors"
	"testing"
)

func TestPlainHTTPIsRefusedWhereItWouldBeTheWeakLink(t *testing.T) {
	const secure, plain = "https://keystone.test/v3", "http://keystone.test/v3"
	for _, c := range []struct {
		store, keystone string
		refused         bool
	}{
		{"https://store.test/v1/a", secure, false},
		{"http://store.test/v1/a", secure, true},
		{"HTTP://store.test/v1/a", secure, true},
		{"http://store.test/v1/a", plain, false},
		{"http://127.0.0.2:8080/v1/a", secure, false},
		{"http://[::1]:8080/v1/a", secure, false},
		{"http://LocalHost/v1/a", secure, false},
		{"http://localhost.store.test/v1/a", secure, true},
		{"http://127.0.0.1.store.test/v1/a", secure, true},
		{"http://localhost@store.test/v1/a", secure, true},
		{"http://192.0.2.1/v1/a", secure, true},
	} {
		err := checkTransport(c.store, c.keystone)
		if _, refused := errors.AsType[*PlainHTTPError](err); refused != c.refused {
			t.Errorf("%s with %s gives %v", c.store, c.keystone, err)
		}
	}
}
