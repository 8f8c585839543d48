package wire

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestExitCodesAreReadAsHeatReadsThem(t *testing.T) {
	for body, want := range map[string]int{
		`{}`: 0, `{"deploy_status_code":null}`: 0, `{"deploy_status_code":"0"}`: 0, `{"deploy_status_code":false}`: 0,
		`{"deploy_status_code":"6"}`: 6, `{"deploy_status_code":-9}`: -9, `{"deploy_status_code":"boom"}`: 1,
	} {
		var result Result
		if err := json.Unmarshal([]byte(body), &result); err != nil || result.ExitCode != want {
			t.Errorf("%s gives %d, %v; want %d", body, result.ExitCode, err, want)
		}
	}
}

func TestAnOutputCannotForgeTheResult(t *testing.T) {
	sent := Result{Stdout: "out", ExitCode: 2, Outputs: map[string]json.RawMessage{
		"deploy_status_code": []byte("0"), "deploy_install_id": Quote("forged"), "url": Quote("u"),
	}}
	encoded, _ := Marshal(sent)
	var got Result
	if err := json.Unmarshal(encoded, &got); err != nil || !reflect.DeepEqual(got, Result{Stdout: "out", ExitCode: 2, Outputs: map[string]json.RawMessage{"url": Quote("u")}}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestFitMeasuresAfterEscapingAndKeepsTheEnds(t *testing.T) {
	for _, filler := range []string{"a", "\x01", "é", "🙂\"", "\xff"} {
		long := strings.Repeat(filler, MaxResultBytes)
		for _, stderr := range []string{"short end", long + "end"} {
			fitted := Result{Stdout: long + "end", Stderr: stderr, ExitCode: 3}.Fit()
			encoded, _ := Marshal(fitted)
			if len(encoded) > MaxResultBytes || len(encoded) < MaxResultBytes*9/10 || fitted.ExitCode != 3 ||
				!strings.HasPrefix(fitted.Stdout, CutNotice) || !strings.HasSuffix(fitted.Stdout, "end") || !strings.HasSuffix(fitted.Stderr, "end") ||
				utf8.ValidString(filler) != utf8.ValidString(fitted.Stdout) || stderr == "short end" && fitted.Stderr != stderr {
				t.Errorf("filler %q: %d bytes, stdout %.40q, stderr %.40q", filler, len(encoded), fitted.Stdout, fitted.Stderr)
			}
		}
	}
}

func TestOutputsThatDoNotFitFailTheRun(t *testing.T) {
	fitted := Result{Outputs: map[string]json.RawMessage{"big": Quote(strings.Repeat("x", MaxResultBytes))}}.Fit()
	if fitted.ExitCode == 0 || len(fitted.Outputs) > 0 || !strings.Contains(fitted.Reason, "the outputs take") {
		t.Errorf("exit code %d, %d outputs, reason %q", fitted.ExitCode, len(fitted.Outputs), fitted.Reason)
	}
}

func TestSecretsOpenOnlyWithTheirKeyAndInTheirRun(t *testing.T) {
	key, _ := ecdh.X25519().GenerateKey(rand.Reader)
	otherKey, _ := ecdh.X25519().GenerateKey(rand.Reader)
	run := func(script, object, sealed string) Config {
		return Config{Group: GroupScript, Config: Quote(script), Inputs: []Input{TextInput(InputSignalID, "http://s/c/"+object+"?sig"), TextInput(InputSealed, sealed)}}
	}
	sealed, err := Seal(EncodePublicKey(key.PublicKey()), run("use", "r1", ""), map[string]json.RawMessage{"password": Quote("hunter2")})
	if err != nil {
		t.Fatal(err)
	}
	if secrets, err := Open(key, run("use", "r1", sealed)); err != nil || Text(secrets["password"]) != "hunter2" {
		t.Errorf("got %s, %v", secrets, err)
	}
	_, wrongKey := Open(otherKey, run("use", "r1", sealed))
	_, wrongScript := Open(key, run("print", "r1", sealed))
	_, wrongRun := Open(key, run("use", "r2", sealed))
	if wrongKey == nil || wrongScript == nil || wrongRun == nil {
		t.Errorf("errors: %v, %v, %v", wrongKey, wrongScript, wrongRun)
	}
}
