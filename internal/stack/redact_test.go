package stack

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack"
)

func TestRedaction(t *testing.T) {
	want, _ := parse(define("parameters: {password: \"two\\nlines\", name: public}", nil))
	got := newRedactor(want, values{"keys": "first,x"}).text(`'two\nlines' and "two` + "\n" + `lines" and ['first', 'x'] in public, exit 1`)
	if want := `'******' and "******" and ['******', ******] in public, exit 1`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestRedactionOfASecretThatWasCutShort(t *testing.T) {
	secret := "database-" + strings.Repeat("0123456789", 30)
	redact := newRedactor(content{}, values{"password": secret})
	for text, want := range map[string]string{
		"bad value '" + secret[:5] + " [cut]; again": "bad value '****** [cut]; again",
		"invalid literal: '" + secret[:199]:          "invalid literal: '******",
		"no such database":                           "no such database",
		"the database-server is dow [cut]":           "the database-server is dow [cut]",
	} {
		if got := redact.text(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRedactionOfAWrappedError(t *testing.T) {
	reply := &openstack.APIError{Service: "Heat", Status: 500, Message: "cannot use swordfish"}
	err := newRedactor(content{}, values{"password": "swordfish"}).err(fmt.Errorf("%w (%w)", reply, context.Canceled))
	if want := "Heat answered 500: cannot use ****** (context canceled)"; err.Error() != want || !errors.Is(err, context.Canceled) || !openstack.HasStatus(err, 500) {
		t.Errorf("got %q", err)
	}
}

func TestRedactorKnowsWhatItCannotMask(t *testing.T) {
	have := mustRemote(t, "{parameters: {password: a, name: b}, parameter_defaults: {keys: c}}").content
	for environment, want := range map[string]bool{
		"{parameters: {password: a}, parameter_defaults: {keys: c}}":        true,
		"{parameters: {password: '******'}, parameter_defaults: {keys: c}}": false,
		"parameters: {password: a}":                                         false,
	} {
		if got := !(Record{Definition: define(environment, nil)}).redactor().forStack(have.hiddenNames()).incomplete; got != want {
			t.Errorf("%s: got %t", environment, got)
		}
	}
}

func TestWhatCannotBeMaskedIsWithheld(t *testing.T) {
	record := Record{Definition: define("", values{"keys": "old-key"}), Private: Private{Hidden: []string{"password"}}}
	want, _ := parse(define("", values{"keys": "new-key"}))
	incomplete, seeing := record.redactorFor(want, nil), record.redactorFor(want, values{"password": "swordfish"})
	const rest = "****** (the rest is not shown, as it may quote a hidden parameter)"
	for _, c := range [][2]string{
		{incomplete.reason("no flavor swordfish"), withheld},
		{Record{Definition: define("", nil), Private: Private{Secrets: []string{"password"}}}.redactor().reason("no flavor swordfish"), withheld},
		{incomplete.reason("Timed out"), "Timed out"},
		{seeing.reason("no flavor swordfish, old-key or new-key in 'nova'"), "no flavor ******, ****** or ****** in 'nova'"},
		{incomplete.refusal(`'port' can't be "new-key"`), `'port' can't be "******"`},
		{incomplete.refusal(`'port': value 'swordfish': no flavor (swordfish)`), "'port': value " + rest},
		{incomplete.refusal(`value "pass"`), "value " + rest},
		{incomplete.refusal(`value "port`), "value " + rest},
		{seeing.refusal(`no zone 'nova'`), "no zone 'nova'"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
