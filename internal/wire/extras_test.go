package wire

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"
)

func withExtras(extras, script string) Config {
	return Config{Config: Quote(script), Options: map[string]json.RawMessage{OptionExtras: json.RawMessage(extras)}}
}

// Deployments' digests cover this JSON.
func TestExtrasHaveOneSpelling(t *testing.T) {
	for want, extras := range map[string]Extras{
		`{}`: {},
		`{"files":"f","run_as":"u","working_dir":"/w","check":"c","check_seconds":7,"any_outputs":true}`: {
			Files: "f", RunAs: "u", WorkingDir: "/w", Check: "c", CheckSeconds: 7, AnyOutputs: true,
		},
		`{"files":"f","purge":true,"links":true}`: {Files: "f", Purge: true, Links: true},
	} {
		got, _ := Marshal(extras)
		if read, err := ReadExtras(withExtras(want, "")); string(got) != want || err != nil || read != extras {
			t.Errorf("written as %s, and read as %+v, %v", got, read, err)
		}
	}
}

func TestExtrasOfANewerRelease(t *testing.T) {
	for _, extras := range []string{`{"run_as":"app","umask":"077"}`, `{"run_as":["app"]}`} {
		if _, err := ReadExtras(withExtras(extras, "")); !errors.Is(err, ErrNewerExtras) {
			t.Errorf("%s: %v", extras, err)
		}
	}
}

func TestARunNeedsOnlyWhatItUses(t *testing.T) {
	for _, test := range []struct {
		run  Config
		want []Feature
	}{
		{Config{}, nil},
		{withExtras(`{"files":"f","purge":true,"links":true}`, ""), []Feature{FeatureFiles, FeaturePurge, FeatureLinks}},
		{withExtras(`{"files":"f","working_dir":"/w"}`, ""), []Feature{FeatureFiles, FeatureWorkingDir}},
		{withExtras(`{"run_as":"u","check":"c"}`, ""), []Feature{FeatureRunAs, FeatureCheck}},
		{withExtras(`{"any_outputs":true}`, `date >"$heat_outputs_path.now"`), nil},
		{withExtras(`{"any_outputs":true}`, `date >"$heat_outputs_path.$name"`), []Feature{FeatureAnyOutputs}},
		{Config{Delivery: Delivery{OneOff: true}}, []Feature{FeatureOneOff}},
	} {
		if got := Needs(test.run); !slices.Equal(got, test.want) {
			t.Errorf("%s needs %v, want %v", Encode(test.run), got, test.want)
		}
	}
}
