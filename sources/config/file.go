package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// FileName is the config's name in the working folder and in the user's config folder.
const FileName = "tapdeck.yaml"

// maxBytes is the longest config.
const maxBytes = 1 << 20

// ErrNoConfig means that no config was named and none was found.
var ErrNoConfig = errors.New("there is no " + FileName + " here or in your config folder; run `tapdeck init`, or try `tapdeck demo`")

// Find returns the config to use: the one named, or the first that exists in the usual places.
func Find(named string) (string, error) {
	if named != "" {
		return named, nil
	}
	places := []string{FileName}
	if folder, err := os.UserConfigDir(); err == nil {
		places = append(places, filepath.Join(folder, "tapdeck", FileName))
	}
	for _, path := range places {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path, nil
		}
	}
	return "", ErrNoConfig
}

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		defer func() { _ = file.Close() }()
		data, err = io.ReadAll(io.LimitReader(file, maxBytes+1))
	}
	if err != nil {
		return nil, &Error{Path: path, Mistakes: []string{fmt.Sprintf("cannot be read (%v)", errors.Unwrap(err))}}
	}
	return data, nil
}

// document is a config as a tree of text: maps, lists, strings and nils.
type document struct {
	values map[string]any
	// topKeys and sourceOrder are in the order of the file.
	topKeys, sourceOrder []string
}

func decode(data []byte) (*document, error) {
	if len(data) > maxBytes {
		return nil, fmt.Errorf("is past the limit of %d MB", maxBytes>>20)
	}
	doc := &document{}
	v := viper.NewWithOptions(viper.WithDecoderRegistry(doc))
	v.SetConfigType("yaml")
	if err := v.ReadConfig(bytes.NewReader(data)); err != nil {
		return nil, fmt.Errorf("is not valid YAML (%s)%s", withoutValues(strings.TrimPrefix(errors.Unwrap(err).Error(), "yaml: "), data), likelyCause(data))
	}
	// AllSettings would drop empty entries and split keys at dots.
	for _, key := range doc.topKeys {
		doc.values[key] = v.Get(key)
	}
	return doc, nil
}

// likelyCause names what pasting leaves in a file and YAML's own errors do not.
func likelyCause(data []byte) string {
	for n, line := range strings.Split(string(data), "\n") {
		line = strings.TrimLeft(line, " ")
		switch {
		case strings.HasPrefix(line, "\t"):
			return fmt.Sprintf("; line %d is indented with a tab, where YAML needs spaces", n+1)
		case strings.HasPrefix(line, "```"):
			return fmt.Sprintf("; remove the ``` in line %d", n+1)
		case strings.Contains(line, "\u00a0"):
			return fmt.Sprintf("; line %d has a no-break space, where YAML needs a plain one", n+1)
		case quotedWindowsPath.MatchString(line):
			return fmt.Sprintf("; put the path in line %d in single quotes, where a backslash is just a backslash", n+1)
		}
	}
	return ""
}

var quotedWindowsPath = regexp.MustCompile(`^[^#]*"([A-Za-z]:|[.~])\\[^\\]`)

// Decoder and Decode give viper a YAML codec that leaves every scalar as it was
// typed, so that 0123 stays 0123 and a bare date equals a quoted one.
func (d *document) Decoder(string) (viper.Decoder, error) { return d, nil }

func (d *document) Decode(data []byte, into map[string]any) error {
	var root yaml.Node
	if err := yaml.Unmarshal(data, &root); err != nil {
		return err
	}
	d.values = map[string]any{}
	if len(root.Content) == 0 || root.Content[0].Tag == "!!null" {
		return nil
	}
	top := root.Content[0]
	if top.Kind != yaml.MappingNode {
		return errors.New("it should hold keys, such as sources")
	}
	if err := checkSecrets(top, data); err != nil {
		return err
	}
	keepAsText(top, nil)
	for pair := range slices.Chunk(top.Content, 2) {
		d.topKeys = append(d.topKeys, pair[0].Value)
		for i := 0; pair[0].Value == "sources" && i < len(pair[1].Content); i += 2 {
			d.sourceOrder = append(d.sourceOrder, pair[1].Content[i].Value)
		}
	}
	err := top.Decode(&into)
	sealVerbatim(into, nil)
	return err
}

// keepAsText also lower-cases keys, so that the decoder reports two that differ only in case.
func keepAsText(node *yaml.Node, path []string) {
	if isVerbatim(path) {
		keepVerbatim(node, path[len(path)-1] == bodyKey)
		return
	}
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" && node.Tag != "!!merge" {
		node.Tag = "!!str"
	}
	for i, child := range node.Content {
		switch {
		case node.Kind != yaml.MappingNode:
			keepAsText(child, nil)
		case i%2 == 0:
			child.Value = strings.ToLower(child.Value)
			keepAsText(child, nil)
		default:
			keepAsText(child, append(slices.Clip(path), node.Content[i-1].Value))
		}
	}
}
