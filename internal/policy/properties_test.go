package policy

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/jsonvalue"
	"github.com/terraformproviderheat/terraform-provider-heat/internal/openstack/senlin"
)

// sampleSchema has each form that Senlin's schemas use.
func sampleSchema(t *testing.T) Schema {
	t.Helper()
	var properties map[string]senlin.Property
	decoder := json.NewDecoder(strings.NewReader(`{
		"event":   {"type": "String", "required": true, "constraints": [{"type": "AllowedValues", "constraint": ["IN", "OUT"]}]},
		"label":   {"type": "String"},
		"count":   {"type": "Integer", "default": 1},
		"share":   {"type": "Number", "default": 0.5},
		"careful": {"type": "Boolean", "default": false},
		"monitor": {"type": "Map", "schema": {"delay": {"type": "Integer", "default": 10}}},
		"hooks":   {"type": "Map", "default": {}, "schema": {"timeout": {"type": "Integer", "default": 0}}},
		"params":  {"type": "Map"},
		"zones":   {"type": "List", "schema": {"*": {"type": "Map", "schema": {
			"name": {"type": "String", "required": true}, "weight": {"type": "Integer", "default": 100}}}}}
	}`))
	decoder.UseNumber()
	if err := decoder.Decode(&properties); err != nil {
		t.Fatal(err)
	}
	return newSchema("sample-1.0", properties)
}

// with returns valid properties that also have the given JSON fields.
func with(t *testing.T, fields string) map[string]any {
	t.Helper()
	value, err := jsonvalue.Decode([]byte(strings.TrimSuffix(`{"event": "IN",`+fields, ",") + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return value.(map[string]any)
}

func TestCheckNamesThePropertyAndHidesTheValue(t *testing.T) {
	for fields, want := range map[string]string{
		`"event": null`:               "properties.event is required",
		`"event": "secret"`:           "properties.event must be one of IN, OUT",
		`"cuont": 1`:                  `properties has the unknown key "cuont"; did you mean "count"?`,
		`"count": 1.5`:                "properties.count must be a whole number",
		`"count": true`:               "properties.count must be a whole number, not a bool",
		`"share": "secret"`:           "properties.share must be a number, not a string",
		`"share": "NaN"`:              "properties.share must be a number, not a string",
		`"share": "1e999"`:            "properties.share must be a number, not a string",
		`"share": "1,5"`:              "properties.share must be a number, not a string",
		`"careful": 2`:                "properties.careful must be true or false, not a number",
		`"label": ["secret"]`:         "properties.label must be a string, not a list",
		`"monitor": "secret"`:         "properties.monitor must be an object, not a string",
		`"hooks": {"timout": 1}`:      `properties.hooks has the unknown key "timout"; did you mean "timeout"?`,
		`"zones": {"name": "a"}`:      "properties.zones must be a list, not an object",
		`"zones": [null]`:             "properties.zones[0] must be an object, not null",
		`"zones": [{"name": "a"},{}]`: "properties.zones[1].name is required",
	} {
		if err := sampleSchema(t).Check(with(t, fields)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", fields, err, want)
		}
	}
}

func TestSame(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{``, `"count": 1, "share": 0.50, "careful": false, "label": null, "hooks": {}`, true},
		{`"count": 20, "careful": true, "label": 7`, `"count": "2e1", "careful": "Yes", "label": "7"`, true},
		{`"monitor": {}`, `"monitor": {"delay": 10.0}`, true},
		{`"zones": [{"name": "a"}]`, `"zones": [{"name": "a", "weight": 100}]`, true},
		{``, `"hooks": {"timeout": null}`, true},
		{``, `"count": 2`, false},
		{``, `"monitor": {}`, false},
		{``, `"hooks": {"timeout": 0}`, false},
		{`"label": "1"`, `"label": "1.0"`, false},
		{`"params": {"a": 1}`, `"params": {"a": "1"}`, false},
		{`"zones": [{"name": "a"}, {"name": "b"}]`, `"zones": [{"name": "b"}, {"name": "a"}]`, false},
		{`"count": "x"`, `"count": "y"`, false},
	} {
		if got := sampleSchema(t).Same(with(t, c.a), with(t, c.b)); got != c.same {
			t.Errorf("{%s} and {%s}: same = %v", c.a, c.b, got)
		}
	}
}

func TestSpecHoldsNoNullAndNoDefault(t *testing.T) {
	spec, err := sampleSchema(t).spec(with(t, `"count": "3", "label": null, "hooks": {}, "monitor": {}, "params": {"kept": null}`))
	const want = `{"properties":{"count":3,"event":"IN","monitor":{},"params":{"kept":null}},"type":"sample","version":"1.0"}`
	if got := string(jsonvalue.Canonical(spec)); err != nil || got != want {
		t.Fatalf("got %s, %v", got, err)
	}
}

func TestUnknownPartsWaitAndTheRestIsChecked(t *testing.T) {
	schema := sampleSchema(t)
	properties := map[string]any{"event": Unknown{}, "hooks": Unknown{}, "zones": []any{Unknown{}}}
	if err := schema.Check(properties); err != nil || schema.Same(properties, properties) {
		t.Fatalf("unknown parts must pass the check (%v) and equal nothing", err)
	}
	if properties["count"] = "many"; schema.Check(properties) == nil {
		t.Fatal("a wrong value beside unknown ones passed")
	}
}

func TestSpellingsOfANumberAreTheSame(t *testing.T) {
	schema := sampleSchema(t)
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int32().Draw(t, "n")
		form := rapid.SampledFrom([]string{"%d", "%d.0", "%d.", "%de0", "%d0E-1", "%+d", "%03d", " %d\n"}).Draw(t, "form")
		count := func(value any) any { return map[string]any{"event": "IN", "count": value} }
		spelt := count(fmt.Sprintf(form, n))
		if !schema.Same(spelt, count(json.Number(fmt.Sprint(n)))) || schema.Same(spelt, count(json.Number(fmt.Sprint(int64(n)+1)))) {
			t.Fatalf("%v is not read as %d", spelt, n)
		}
	})
}
