//go:build unix

package fileset

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExcludeLeavesOutWhatItMatches(t *testing.T) {
	root := makeTree(t, 0o022, ".git/HEAD=x", "lib/.git=x", "lib/a.log=x", "lib/keep.log=x", "tmp/pipe|", "tmp/out->../..", "cafe\u0301=x")
	for patterns, want := range map[string]string{
		`["/tmp/", "caf\u00e9"]`:                        "/a 755; /a/lib 755; /a/lib/a.log 644; /a/lib/keep.log 644",
		`["tmp\r\n*.log\r\n", null, "c*", "!keep.log"]`: "/a 755; /a/lib 755; /a/lib/keep.log 644",
		`["/*", "!.git"]`:                               "/a 755; /a/.git 755; /a/.git/HEAD 644",
		`["*"]`:                                         "/a 755",
	} {
		set, err := scanJSON(t, root, `{"/a": {"source": "SRC", "exclude": `+patterns+`}}`)
		must(t, err)
		if summary(set) != want {
			t.Errorf("%s gives %s, want %s", patterns, summary(set), want)
		}
	}
}

func TestWhatIsLeftOutChangesNoDigest(t *testing.T) {
	plain, err := scanJSON(t, makeTree(t, 0o022, "f=x"), `{"/a": {"source": "SRC"}}`)
	must(t, err)
	checkout, err := scanJSON(t, makeTree(t, 0o022, "f=x", ".git/HEAD=x", "a.log=x"), `{"/a": {"source": "SRC", "exclude": ["*.log"]}}`)
	must(t, err)
	if plain.Digest != checkout.Digest {
		t.Errorf("%s and %s", plain.Encoded, checkout.Encoded)
	}
}

func zipOf(t *testing.T, name string) string {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	_, err := writer.Create(name)
	must(t, errors.Join(err, writer.Close()))
	return archive.String()
}

func TestStateAndPrivateFilesAreRefusedUntilTheyAreMeant(t *testing.T) {
	root := makeTree(t, 0o022, "page=x", ".env=x", "keys/a=x", "team=x", "infra/terraform.tfstate=", "infra/terraform.tfstate.17.backup=",
		"infra/pulled.json={\n  \"version\": 4,\n  \"terraform_version\": \"1.8.0\"}", "infra/saved="+zipOf(t, "tfplan"),
		"other.zip="+zipOf(t, "tfplans"), `package.json={"version": 4}`, "vault.yml=$ANSIBLE_VAULT;1.1;AES256\n3761")
	for name, mode := range map[string]os.FileMode{"page": 0o644, ".env": 0o600, "vault.yml": 0o600, "keys": 0o700, "team": 0o640} {
		must(t, os.Chmod(filepath.Join(root, name), mode))
	}
	const states = "infra/pulled.json infra/saved infra/terraform.tfstate infra/terraform.tfstate.17.backup"
	for files, want := range map[string]string{
		`{"/a": {"source": "SRC"}}`:                               states + " .env keys/a team",
		`{"/a": {"source": "SRC", "mode": "0640"}}`:               states,
		`{"/a": {"source": "SRC", "exclude": ["infra", "keys"]}}`: ".env team",
		`{"/a": {"source": "SRC", "exclude": ["infra", "keys", "team"]}, "/a/.env": {"source": "SRC/.env", "mode": "0600"}}`: "",
		`{"/a": {"source": "SRC/keys"}}`:                                                         "",
		`{"/a": {"source": "SRC/.env"}, "/b": {"source": "SRC/infra/saved"}}`:                    ".env infra/saved",
		`{"/a": {"source": "SRC/team"}, "/b": {"source": "SRC/page"}}`:                           "team",
		`{"/a": {"source": "SRC/.env", "mode": "0644"}}`:                                         "",
		`{"/a": {"source": "SRC/.env", "substitute": {"x": "token"}}}`:                           "",
		`{"/a": {"source": "SRC", "exclude": ["infra"]}, "/b": {"source": "SRC/not-built-yet"}}`: ".env keys/a team",
		`{"/a": {"source": "SRC/infra/saved", "mode": "0600"}}`:                                  "",
	} {
		var named []string
		_, err := scanJSON(t, root, files)
		if err != nil {
			for _, rest := range strings.Split(err.Error(), `"`+root+"/")[1:] {
				name, _, _ := strings.Cut(rest, `"`)
				named = append(named, name)
			}
		}
		if strings.Join(named, " ") != want || (err == nil) != (want == "") {
			t.Errorf("%s: want %q, got %v", files, want, err)
		}
	}
}

func TestAUmaskMakesNoFilePrivate(t *testing.T) {
	for _, umask := range []os.FileMode{0o002, 0o027, 0o077} {
		root := makeTree(t, umask, "a=x", "run*=x", "d/b=x")
		_, err := scanJSON(t, root, `{"/a": {"source": "SRC"}, "/b": {"source": "SRC/a"}}`)
		must(t, err)
	}
}

func TestOneOpenFileBesideASourceDoesNotMakeItPrivate(t *testing.T) {
	root := makeTree(t, 0o077, "main.tf=x", "shop.conf=x", ".terraform.lock.hcl=x")
	must(t, os.Chmod(filepath.Join(root, ".terraform.lock.hcl"), 0o644))
	_, err := scanJSON(t, root, `{"/a": {"source": "SRC/shop.conf"}}`)
	must(t, err)
}
