package stack

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/hot"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/heat"
)

const testTemplate = `heat_template_version: 2018-08-31
parameters:
  port: {type: number, default: 80}
  name: {type: string, default: ""}
  password: {type: string, hidden: true, default: ""}
  keys: {type: comma_delimited_list, hidden: true, default: ""}
`

type values = map[string]any

func define(environment string, parameters values) Definition {
	return Definition{Template: testTemplate, Environment: environment, Parameters: parameters}
}

func mustRemote(t *testing.T, environment string) remote {
	t.Helper()
	have, err := newRemote(heat.Stack{}, define(environment, nil))
	if err != nil {
		t.Fatal(err)
	}
	return have
}

func TestDecide(t *testing.T) {
	plain := Record{Definition: define("", values{"port": "81", "password": "a"}), Status: "CREATE_COMPLETE"}
	with := func(status heat.StackStatus, private Private) Record {
		return Record{Definition: define("", nil), Status: status, Private: private}
	}
	imported := with("CREATE_COMPLETE", Private{Unseen: []string{"password"}})
	bare := Spec{Definition: define("", nil), Wait: true}
	secret := func(name string) Spec {
		return Spec{Definition: define("", nil), Secrets: values{name: "a"}, SecretsVersion: "1"}
	}
	replaced := []string{"failed unseen", "create rolled back unseen", "half deleted"}
	for name, c := range map[string]struct {
		prior Record
		spec  Spec
		want  Step
	}{
		"moved to the environment":   {plain, Spec{Definition: define("parameters: {port: 81, password: a}", nil)}, Step{}},
		"hidden value dropped":       {plain, Spec{Definition: define("", values{"port": "81"})}, Step{}},
		"mask given":                 {plain, Spec{Definition: define("parameters: {port: 81, password: '******', keys: '******'}", nil)}, Step{}},
		"hidden value changed":       {plain, Spec{Definition: define("", values{"port": "81", "password": "b"})}, Step{Send: true, hiddenChanged: true}},
		"visible value dropped":      {plain, Spec{Definition: define("", values{"password": "a"})}, Step{Send: true}},
		"default spelt out":          {imported, Spec{Definition: define("", values{"port": json.Number("80")})}, Step{}},
		"first value after import":   {imported, Spec{Definition: define("", values{"password": "a"})}, Step{Trusted: []string{"password"}}},
		"first version":              {imported, secret("password"), Step{Trusted: []string{"password"}}},
		"secret that Heat lacks":     {imported, secret("keys"), Step{Send: true, hiddenChanged: true, secrets: []string{"keys"}}},
		"in progress":                {with("UPDATE_IN_PROGRESS", Private{}), bare, Step{Await: true}},
		"failed update":              {with("UPDATE_FAILED", Private{}), bare, Step{Send: true}},
		"failed check":               {with("CHECK_FAILED", Private{}), bare, Step{}},
		"failed unseen":              {with("CREATE_FAILED", Private{Creating: true}), bare, Step{Send: true}},
		"create rolled back unseen":  {with("ROLLBACK_COMPLETE", Private{Creating: true}), bare, Step{Send: true}},
		"update after unseen create": {with("UPDATE_FAILED", Private{Creating: true}), bare, Step{Send: true}},
		"untainted":                  {with("CREATE_FAILED", Private{}), bare, Step{Send: true}},
		"half deleted":               {with("DELETE_FAILED", Private{}), bare, Step{}},
		"imported broken":            {with("UPDATE_FAILED", Private{ImportedAs: "UPDATE_FAILED then"}), bare, Step{}},
	} {
		if got, err := Decide(c.prior, c.spec); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v, %v, want %+v", name, got, err, c.want)
		}
		if want := slices.Contains(replaced, name); c.prior.NeedsReplacing() != want {
			t.Errorf("%s: NeedsReplacing is not %t", name, want)
		}
	}
}

func TestUpdateRequest(t *testing.T) {
	have := mustRemote(t, `{parameters: {port: 1, name: a, password: shown-by-an-old-heat}, event_sinks: [{type: zaqar-queue}],
resource_registry: {"A::*": "B::*", resources: {web: {hooks: pre-create}}}}`)
	request := func(spec Spec) (heat.StackRequest, error) {
		want, err := parseSpec(spec)
		if err != nil {
			t.Fatal(err)
		}
		return updateRequest(spec, want, have, providerTags{}, nil)
	}
	patch, err := request(Spec{Definition: define("{parameters: {password: '******'}, event_sinks: [{type: zaqar-queue}]}", values{"name": true}), Secrets: values{"keys": "k"}})
	got := string(jsonvalue.Canonical([]any{patch.Full, patch.Parameters, patch.ClearParameters, patch.Environment}))
	if want := `[false,{"name":"true"},["port"],{"resource_registry":{"A::*":null,"resources":{"web":{"hooks":null}}}}]`; err != nil || got != want {
		t.Errorf("%v\n got %s\nwant %s", err, got, want)
	}
	if _, err := request(Spec{Definition: define("", nil)}); err == nil || !strings.Contains(err.Error(), "changing event_sinks takes a full update, which would reset these hidden parameters: password.") {
		t.Errorf("without the hidden value: %v", err)
	}
	if put, err := request(Spec{Definition: define("", nil), Secrets: values{"password": "a"}}); err != nil || !put.Full || put.Parameters["password"] != "a" {
		t.Errorf("with the hidden value: %+v, %v", put, err)
	}
}

func TestDriftGoesWhereTheValueWasGiven(t *testing.T) {
	known := Record{Definition: define("parameters: {port: 1, password: a} # ours", values{"name": "a"}), Private: Private{Aliases: []string{"OS::Old"}}}
	same, err := known.withDrift(mustRemote(t, "{parameters: {port: '1', name: a, password: '******'}, resource_registry: {OS::Old: OS::New}}"))
	if err != nil || !reflect.DeepEqual(same.Definition, known.Definition) {
		t.Errorf("no drift: %+v, %v", same, err)
	}
	drifted, err := known.withDrift(mustRemote(t, "parameters: {port: 2, name: b, keys: shown-by-an-old-heat}"))
	if want := define(`{"parameters":{"port":2}}`, values{"name": "b"}); err != nil || !reflect.DeepEqual(drifted.Definition, want) {
		t.Errorf("drift: %+v, %v", drifted, err)
	}
}

func TestDriftNeverPutsASecretInState(t *testing.T) {
	shown := Definition{Template: strings.ReplaceAll(testTemplate, "hidden: true", "hidden: false")}
	record := Record{Definition: shown, Private: Private{Secrets: []string{"password"}}}
	shown.Environment = "parameters: {password: swordfish, name: b}"
	have, _ := newRemote(heat.Stack{}, shown)
	if got, err := record.withDrift(have); err != nil || !reflect.DeepEqual(got.Parameters, values{"name": "b"}) {
		t.Errorf("%v, %v", got.Parameters, err)
	}
}

func TestEndingsAreKeptOnlyForAnotherToolsStack(t *testing.T) {
	const template = testTemplate + "description: |\n  text\n"
	for claim, wantsSend := range map[string]bool{"": false, "ours": true} {
		have, _ := newRemote(heat.Stack{Tags: []string{claimPrefix + claim, updatePrefix + "a.b"}}, Definition{Template: strings.TrimSpace(template)})
		older := have.record()
		older.Endings = nil // as 0.2.0 stored it
		older, _ = older.withDrift(have)
		for _, record := range []Record{have.record(), older} {
			if step, err := Decide(record, Spec{Definition: Definition{Template: template}}); err != nil || step.Send != wantsSend {
				t.Errorf("claim %q: %+v, %v", claim, step, err)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	for want, spec := range map[string]Spec{
		`no parameter "prot"; did you mean "port"?`: {Definition: define("parameters: {prot: 1}", nil)},
		`parameters_wo has "name", which Heat`:      {Definition: define("", nil), Secrets: values{"name": "a"}},
		`"password" is in both`:                     {Definition: define("", values{"password": "a"}), Secrets: values{"password": "a"}},
		`Heat's mask for "password"`:                {Definition: define("", nil), Secrets: values{"password": mask}},
		`type string, and cannot take an object`:    {Definition: define("", values{"name": values{}})},
		`of 32 MiB together`:                        {Definition: define("", values{"name": strings.Repeat("a", hot.MaxTreeSize)})},
		`cannot take a list like this one`:          {Definition: define("", values{"keys": []any{[]any{}}})},
	} {
		if err := Check(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// Stacks keep their tags, and state its private part, across releases.
func TestStoredFormats(t *testing.T) {
	const tags = "a,terraform-heat:owner=prod/net,terraform-heat:claim=c,terraform-heat:update=d.t"
	own, found := splitTags(append(strings.Split(tags, ","), "", "terraform-heat:later=1"))
	if !slices.Equal(own, []string{"a"}) || found != (providerTags{ownerTagValue("prod/net"), "c", "d.t"}) || found.joinTags(own) != tags {
		t.Errorf("%q, %+v", own, found)
	}
	if got := ownerTagValue("a,b"); got != "sha256:1eb7c54d52831bbfe8942af0b1c56b74" {
		t.Errorf("owner tag: %s", got)
	}
	if tag := updatePrefix + hiddenDigest(Private{}, content{}, "") + "." + newToken(); CheckTagText(tag) != nil {
		t.Errorf("Heat cannot store %q", tag)
	}
	const stored = `{"key":"k","serial":2,"creating":true,"secrets":["a"],"unconfirmed":["b"],"aliases":["c"],"hidden":["f"],"unseen":["d"],"keep_environment":true,"imported_as":"e","endings":[]}`
	var private Private
	err := json.Unmarshal([]byte(stored), &private)
	if again, _ := json.Marshal(private); err != nil || string(again) != stored {
		t.Errorf("private: %s, %v", again, err)
	}
}
