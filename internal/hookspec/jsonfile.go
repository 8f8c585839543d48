package hookspec

import (
	"strings"

	"github.com/terraformproviderheat/terraform-provider-heat/internal/wire"
)

// JSONFile is one file of a config of group "json-file".
type JSONFile struct {
	Path  string
	Value any
}

// ParseJSONFiles reads a config whose get_input references are resolved. The files are in the order of their paths.
func ParseJSONFiles(config wire.Config) ([]JSONFile, error) {
	r := &reading{}
	files := readJSONFiles(r.root("config", config.Config))
	return files, r.err()
}

func readJSONFiles(body field) []JSONFile {
	if body.falsy() {
		return nil
	}
	var files []JSONFile
	paths, _ := body.keys()
	for _, path := range paths {
		if !strings.Contains(path, "/") || strings.HasSuffix(path, "/") || strings.Contains(path, "\x00") {
			body.refuse("has the key %q, but each key must be the path of a file, such as \"/etc/app/config.json\"", path)
		}
		files = append(files, JSONFile{path, body.get(path).value})
	}
	return files
}
